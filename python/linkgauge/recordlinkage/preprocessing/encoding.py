"""Phonetic codes, as the jellyfish package spells them."""

import numpy as np
import pandas as pd

from linkgauge.base import _core, validate
from linkgauge.recordlinkage.text import as_frame, map_text

phonetic_algorithms = ["soundex", "nysiis", "metaphone", "match_rating"]

_ALIASES = {
    "nyssis": "nysiis",
    **dict.fromkeys(
        ["match rating", "matchrating", "match_rating_codex", "matchratingcodex"], "match_rating"
    ),
}


def phonetic(
    s: pd.Series, method: str, concat: bool = True, encoding: str = "utf-8", decode_error: str = "strict"
) -> pd.Series:
    """Each name's code by one of `phonetic_algorithms`. `concat` drops spaces, hyphens and underscores."""
    algorithm = validate.choice("method", _ALIASES.get(method, method), phonetic_algorithms)

    def encode(names: list[str]) -> list[str]:
        return _core.sound_codes(as_frame(names), algorithm, bool(concat))

    return map_text(s, encode, encoding, decode_error, missing=np.nan).infer_objects()
