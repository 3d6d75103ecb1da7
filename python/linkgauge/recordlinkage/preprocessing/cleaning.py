"""Cleaning of text. Patterns are Python's, whichever way pandas stores the text."""

import re
import unicodedata
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from linkgauge.base import validate
from linkgauge.recordlinkage.text import map_text, without_accents

_SYMBOLS = r"[^ \-\_A-Za-z0-9]+"
_BRACKETED = re.compile(r"\[.*?\]|\(.*?\)|\{.*?\}")
_NOT_DIALLED = bytes(set(range(128)) - set(b"+0123456789"))
_SPACES = re.compile(r"\s{2,}")


def clean(
    s: pd.Series,
    lowercase: bool = True,
    replace_by_none: Any = _SYMBOLS,
    replace_by_whitespace: Any = r"[\-\_]",
    strip_accents: str | Callable[[str], str] | None = None,
    remove_brackets: bool = True,
    encoding: str = "utf-8",
    decode_error: str = "strict",
) -> pd.Series:
    """Lower-cases text and drops bracketed parts, symbols and spare spaces.

    The default `replace_by_none` spares the letters and digits of every script; any other pattern is applied
    as it is. `strip_accents` is "unicode", "ascii" (which drops what has no ASCII form) or a function.
    """
    if s.empty:
        return s
    steps: list[Callable[[str], str]] = [str.lower] if lowercase is True else []
    if strip_accents:
        steps.append(_accent_stripper(strip_accents))
        s = s.astype(object) if getattr(s.dtype, "na_value", None) is pd.NA else s
    if remove_brackets is True:
        steps.append(partial(_BRACKETED.sub, ""))
    if replace_by_none:
        spare = replace_by_none == _SYMBOLS
        steps.append(partial(re.compile(replace_by_none).sub, _letters_of if spare else ""))
    if replace_by_whitespace:
        steps.append(partial(re.compile(replace_by_whitespace).sub, " "))

    def cleaned(text: str) -> str:
        for step in steps:
            text = step(text)
        return _SPACES.sub(" ", text).strip()

    return map_text(s, lambda texts: list(map(cleaned, texts)), encoding, decode_error)


def phonenumbers(s: pd.Series) -> pd.Series:
    """Keeps only digits and plus signs."""

    def dialled(texts: list[str]) -> list[str]:
        return [text.encode("ascii", "ignore").translate(None, _NOT_DIALLED).decode() for text in texts]

    return map_text(s if s.dtype == object else s.astype(object), dialled)


def value_occurence(s: pd.Series) -> pd.Series:
    """For each row, how many rows have its value. Missing values count as one value."""
    codes = s.factorize()[0] + 1
    return pd.Series(np.bincount(codes)[codes], index=s.index, name=s.name)


def _letters_of(match: re.Match[str]) -> str:
    """Letters, digits and combining marks, which are the vowels of many scripts."""
    found = match.group()
    if found.isascii():
        return ""
    return "".join(c for c in found if unicodedata.category(c).startswith(("L", "M", "Nd")))


def _accent_stripper(choice: str | Callable[[str], str]) -> Callable[[str], str]:
    if callable(choice):
        return choice
    if validate.choice("strip_accents", choice, ["unicode", "ascii"]) == "unicode":
        return without_accents
    return lambda text: without_accents(text).encode("ascii", "ignore").decode()
