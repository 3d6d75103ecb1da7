"""Similarities of two equally long Series of text, from 0 to 1, and NaN where there is none."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base import _core
from linkgauge.base.arrays import Floats
from linkgauge.base.errors import InputError, SpecError
from linkgauge.recordlinkage.columns import Column
from linkgauge.recordlinkage.text import as_frame, as_list, without_accents


def jaro_similarity(s1: Any, s2: Any) -> pd.Series:
    return pd.Series(_score(s1, s2, "jaro"), copy=False)


def jarowinkler_similarity(s1: Any, s2: Any) -> pd.Series:
    return pd.Series(_score(s1, s2, "jaro_winkler"), copy=False)


def levenshtein_similarity(s1: Any, s2: Any) -> pd.Series:
    """One minus the edits per letter of the longer string."""
    return pd.Series(_score(s1, s2, "levenshtein"), copy=False)


def damerau_levenshtein_similarity(s1: Any, s2: Any) -> pd.Series:
    """As `levenshtein_similarity`, with a swap of neighbours as one edit."""
    return pd.Series(_score(s1, s2, "damerau_levenshtein"), copy=False)


def qgram_similarity(s1: Any, s2: Any, include_wb: bool = True, ngram: tuple[int, int] = (2, 2)) -> Floats:
    """The shared n-grams as a share of the longer string's. Case and accents are ignored."""
    return _score_grams(s1, s2, "qgram", include_wb, ngram)


def cosine_similarity(s1: Any, s2: Any, include_wb: bool = True, ngram: tuple[int, int] = (2, 2)) -> Floats:
    """The cosine between counts of n-grams. Case and accents are ignored."""
    return _score_grams(s1, s2, "cosine", include_wb, ngram)


def smith_waterman_similarity(
    s1: Any,
    s2: Any,
    match: float = 5,
    mismatch: float = -5,
    gap_start: float = -5,
    gap_continue: float = -1,
    norm: str = "mean",
) -> pd.Series:
    """The best local alignment's score, relative to the "min", "max" or "mean" length."""
    if match < max(mismatch, gap_start, gap_continue):
        raise AssertionError(f"match is {match}, so a mismatch or a gap would score higher. Raise it.")
    method = "smith_waterman_" + _known(norm, ["mean", "min", "max"])
    return pd.Series(_score(s1, s2, method, [match, mismatch, gap_start, gap_continue]), copy=False)


def longest_common_substring_similarity(s1: Any, s2: Any, norm: str = "dice", min_len: int = 2) -> pd.Series:
    """The letters in shared pieces of `min_len` or more, as a "dice", "jaccard" or "overlap" coefficient."""
    method = "lcs_" + _known(norm, ["dice", "jaccard", "overlap"])
    return pd.Series(_score(s1, s2, method, [min_len]), copy=False)


METHODS: dict[str, Callable[[Any, Any], Any]] = {
    "jaro": jaro_similarity,
    **dict.fromkeys(["jarowinkler", "jaro_winkler", "jw"], jarowinkler_similarity),
    "levenshtein": levenshtein_similarity,
    **dict.fromkeys(["damerau_levenshtein", "dameraulevenshtein", "dl"], damerau_levenshtein_similarity),
    **dict.fromkeys(["qgram", "q_gram"], qgram_similarity),
    "cosine": cosine_similarity,
    **dict.fromkeys(["smith_waterman", "smithwaterman", "sw"], smith_waterman_similarity),
    **dict.fromkeys(["lcs", "longest_common_substring"], longest_common_substring_similarity),
}


def _known(norm: str, norms: list[str]) -> str:
    if norm in norms:
        return norm
    warnings.warn(f"norm {norm!r} is read as {norms[0]!r}. Choose from {norms}.", stacklevel=3)
    return norms[0]


def _score_grams(s1: Any, s2: Any, method: str, by_word: bool, ngram: tuple[int, int]) -> Floats:
    if not 1 <= ngram[0] <= ngram[1]:
        raise SpecError(f"ngram is {ngram}. Give the least and the greatest size, from 1.")
    return _score(s1, s2, method, [by_word is True, *ngram], _folded)


def _folded(text: str | None) -> str:
    return "" if text is None else without_accents(text.lower())


def _score(
    s1: Any,
    s2: Any,
    method: str,
    options: Sequence[float] = (),
    prepare: Callable[[str | None], str] | None = None,
) -> Floats:
    left, right = (side if isinstance(side, Column) else Column.of(side) for side in (s1, s2))
    if len(left.rows) != len(right.rows):
        raise InputError(f"s1 has {len(left.rows)} values and s2 has {len(right.rows)}. Give one per pair.")
    texts = as_list(left.values) + as_list(right.values)
    frame = as_frame(texts if prepare is None else list(map(prepare, texts)))
    rows = left.rows.astype(np.int64, copy=False), right.rows.astype(np.int64, copy=False)
    return _core.similarities(frame, len(left.values), *rows, method, options)
