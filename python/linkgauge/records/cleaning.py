"""How each kind cleans the distinct values of a column. Null means missing, in and out."""

from collections.abc import Callable

import polars as pl

from linkgauge.records.vocabulary import (
    DISTRICT,
    SEX_OF,
    STREET_WORDS,
    TITLES,
    calling_code_pattern,
    legal_form_pattern,
)
from linkgauge.spec.comparisons import Comparison
from linkgauge.tables.values import clean_exact, clean_name, clean_words

TITLE = f"^(?:(?:{'|'.join(TITLES)}) )+"
ABBREVIATIONS = {word: short for short, words in STREET_WORDS.items() for word in words.split()}
NOT_IN_CODES = r"[^\p{L}\p{N}]"
TELLING_CODES = {"h", "m", "1", "2"}
"""Which of these a column of sex holds says how to read it."""


def cleaned(text: pl.Series, comparison: Comparison) -> pl.Series:
    return CLEANERS[comparison.kind if comparison.kind in CLEANERS else comparison.reads](text).replace(
        "", None
    )


def clean_personal_name(text: pl.Series) -> pl.Series:
    return clean_name(_initials_apart(text).str.replace_all("[,/]", " "))


def clean_first_name(text: pl.Series) -> pl.Series:
    return clean_personal_name(text).str.replace(TITLE, "")


def clean_full_name(text: pl.Series) -> pl.Series:
    """With the surname last, if a comma shows which it is."""
    text = text.str.replace(r"(?i),\s*(jr|sr|ii|iii)\b", " $1").str.replace(r"^([^,]+),([^,]+)$", "$2 $1")
    return clean_words(_initials_apart(text)).str.replace(TITLE, "")


def _initials_apart(text: pl.Series) -> pl.Series:
    return text.str.replace_all(".", ". ", literal=True)


def clean_organisation(text: pl.Series) -> pl.Series:
    words = clean_words(text.str.replace_all("[&+]", " and "))
    return words.str.replace(legal_form_pattern(), "").str.strip_prefix("the ")


def clean_address(text: pl.Series) -> pl.Series:
    words = clean_words(text.str.replace_all(r"\.(\w)", ". $1")).str.replace_all(
        r"(\w)str(?:asse)?\b", "$1 st"
    )
    return words.str.split(" ").list.eval(pl.element().replace(ABBREVIATIONS)).list.join(" ")


def clean_code(text: pl.Series) -> pl.Series:
    return clean_exact(text).str.replace_all(NOT_IN_CODES, "")


def clean_identifier(text: pl.Series) -> pl.Series:
    """Without the leading zeros that a spreadsheet drops."""
    return clean_code(text).str.replace(r"^0+(\d+)$", "$1")


def clean_postcode(text: pl.Series) -> pl.Series:
    """A British sector keeps its space, or AB1 2 would be the district AB12."""
    spaced = clean_exact(text)
    return spaced.zip_with(spaced.str.contains(f"^{DISTRICT} \\d$"), clean_code(text))


def clean_phone(text: pl.Series) -> pl.Series:
    """The national number, without the digit that is dialled before it at home."""
    digits = clean_exact(text).str.replace(r"(\d)\s*(?:x|ext|#).*$", "$1").str.replace_all(r"[^\d+]", "")
    if digits.str.contains(r"^(?:\+|00)").any():
        digits = digits.str.replace(rf"^(?:\+|00)(?:{calling_code_pattern()})", "")
    return digits.str.replace(r"^\+?0*(?:1(\d{10})$)?", "$1")


def clean_email(text: pl.Series) -> pl.Series:
    address = clean_exact(text).str.replace(r"^.*<(.+@.+)>.*$|^mailto:", "$1").str.replace_all(" ", "")
    return address.str.replace(r"\+[^@]*@", "@").str.replace(r"@googlemail\.com$", "@gmail.com")


def clean_sex(text: pl.Series) -> pl.Series:
    words = clean_name(text).str.replace_all(" ", "")
    held = set(words)
    # These codings give another meaning to a common code. Likely matches correct a wrong guess.
    own = {"h": "m", "m": "f"} if {"h", "m"} <= held else {"h": "m"}
    own |= {"0": "f"} if "1" in held and "2" not in held else {"0": ""}
    return words.replace(SEX_OF | {"9": "", "u": ""} | own)


CLEANERS: dict[str, Callable[[pl.Series], pl.Series]] = {
    # Values stay as written, but for the .0 that a whole number gains in some files.
    "conditions": lambda text: text.str.replace(r"^(-?[0-9]+)\.0$", "${1}"),
    "exact": clean_exact,
    "name": clean_name,
    "words": clean_words,
    "first_name": clean_first_name,
    "surname": clean_personal_name,
    "full_name": clean_full_name,
    "organisation": clean_organisation,
    "address": clean_address,
    "identifier": clean_identifier,
    "postcode": clean_postcode,
    "phone": clean_phone,
    "email": clean_email,
    "sex": clean_sex,
}
"""By kind, and else by how the kind reads."""
