"""What a column seems to hold, judged from its name and its values."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.base.limits import VALUE_LENGTH
from linkgauge.tables.dates import likely, normalise_dates
from linkgauge.tables.derive import LOOKS_LIKE_DATE
from linkgauge.tables.values import as_text, clean_exact, parse_numbers

SAMPLE_ROWS = 20_000
# Patterns for a whole column name, in lower case and without punctuation.
MEANINGS = {
    "given name": "(first|given|fore|christian|f)names?|first|given|vorname|prenom",
    "surname": "(last|family|sur|l)name|last|nachname",
    "birth date": "dob|dateofbirth|birthdate|birthday|born",
    "birth year": "yob|yearofbirth|birthyear",
    "sex": "sex|gender",
    "postcode": "post(al)?code|zip(code)?|plz",
    "town": "town|city",
    "address": "(street)?address|addr|street(name)?",
    "phone": "(tele)?phone(number|no)?|tel|mobile",
    "email": "email(address)?",
}
ID_WORDS = {"id", "uid", "uuid", "guid", "key", "index", "row", "rownum", "rowid", "recid", "cluster"}
MEASURE_WORDS = {"age", "height", "weight", "income", "salary", "amount", "price"}
TEXT_WORDS = {"address", "street", "company", "firm", "employer"}
DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d")
MISSING_CODE = (
    r"^(unknown|unk|missing|refused|n/a|not (known|stated|recorded)|[-?.]+|x{3,}|-9+|-1|9{3,}|0{4,}"
    r"|(1800|1900)-?01-?01|0?1.0?1.(1800|1900)|9999-?\d\d-?\d\d|0000-00-00)$"
)
# These are surnames too, so only a heap of them is suspect.
MISSING_IF_COMMON = r"^(na|nan|null|none|99)$"


@dataclass
class Profile:
    name: str
    column: pl.Series

    @cached_property
    def text(self) -> pl.Series:
        return as_text(self.column).alias("text")

    @cached_property
    def sample(self) -> pl.Series:
        """Cleaned values from all through the file."""
        return clean_exact(self.text.gather_every(len(self.text) // SAMPLE_ROWS + 1)).drop_nulls()

    @cached_property
    def values(self) -> pl.Series:
        return self.sample.filter(~self.sample.is_in(self.missing_codes))

    @cached_property
    def words(self) -> list[str]:
        return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", self.name).casefold())

    @cached_property
    def meaning(self) -> str:
        """What columns of the same meaning have in common, whatever they are called."""
        bare = "".join(self.words) or self.name
        return next((meaning for meaning, names in MEANINGS.items() if re.fullmatch(names, bare)), bare)

    @cached_property
    def missing_codes(self) -> list[str]:
        counted = self.sample.value_counts()
        text, rows = pl.col("text"), pl.col("count")
        heap = rows > 5 * rows.median()
        # A code that reads as a number may well be a real one.
        suspect = text.str.contains(MISSING_CODE) & (heap | ~text.str.contains(r"^-?\d+$"))
        common = text.str.contains(MISSING_IF_COMMON) & heap & (rows > 0.005 * rows.sum())
        return sorted(counted.filter(suspect | common)["text"])

    @cached_property
    def unique(self) -> bool:
        filled = (self.text.str.strip_chars() != "").sum()
        return filled == self.text.n_unique() == len(self.text)

    @cached_property
    def named_as_id(self) -> bool:
        return not ID_WORDS.isdisjoint(self.words) or self.words[:1] == ["unnamed"]

    @cached_property
    def identifies(self) -> bool:
        """Whether it numbers rows or units. Such a column can agree across files for no real reason."""
        if self.named_as_id:
            return True
        if self.meaning in MEANINGS or self.dated or MEASURE_WORDS & set(self.words):
            return False
        codes = self._share(r"^[^\s@.]*\d[^\s@.]*$") > 0.9
        return codes and self.values.n_unique() > 0.95 * len(self.values)

    @cached_property
    def dated(self) -> bool:
        if self._share(LOOKS_LIKE_DATE) < 0.7 and self._share(r"^\d{7,8}$") < 0.7:
            return False
        readings = (self._dates(format, self.values) for format in DATE_FORMATS)
        return any(dates is not None and int(likely(dates).sum()) > 0.6 * len(dates) for dates in readings)

    @cached_property
    def date_format(self) -> str | None:
        """The format that the values show, or None if they leave it open."""
        if (dates := self._dates(None, self.text.drop_nulls())) is None:
            return None
        read = {format: self._dates(format, self.text.drop_nulls()) for format in DATE_FORMATS}
        agreeing = {format: (x == dates).sum() for format, x in read.items() if x is not None}
        return max(agreeing, key=agreeing.__getitem__, default=None)

    @cached_property
    def problem(self) -> str | None:
        """Why the column should not be compared as it stands."""
        if self.values.n_unique() < 2:
            return "it has one value at most"
        if (self.text.str.len_chars() > VALUE_LENGTH).any():
            return "its values are too long"
        if self.identifies:
            return "it looks like an id; compare it only if it is a real identifier, recorded twice"
        if self.dated and self.date_format is None:
            return "the values do not show the order of day, month and year; check the format"
        return None

    @cached_property
    def kind(self) -> str:
        if self.dated:
            return "date"
        if self.meaning in ("postcode", "phone", "email", "sex"):
            return "exact"
        if self._share(r"^[-+]?[\d.,]+$") > 0.9:
            measured = MEASURE_WORDS & set(self.words) or self._share(r"[.,]") > 0.5
            return "number" if measured and self._parses_as_numbers() else "exact"
        if self._share(r"\p{L}{2}") < 0.5:
            return "exact"
        if self.meaning in ("given name", "surname"):
            return "name"
        if self._share(r"\S \S+ \S") > 0.4 or (TEXT_WORDS & set(self.words) and self._share(" ") > 0.5):
            return "text"
        varied = self.values.n_unique() > min(100, len(self.values) / 2)
        return "name" if (varied or "name" in self.words) and self._share(r"\d") < 0.5 else "exact"

    def _share(self, pattern: str) -> float:
        return int(self.values.str.contains(pattern).sum()) / max(len(self.values), 1)

    def _dates(self, format: str | None, text: pl.Series) -> pl.Series | None:
        counted = text.value_counts().sort("text")
        try:
            return normalise_dates(counted["text"], np.asarray(counted["count"]), format=format, where="")
        except InputError:
            return None

    def _parses_as_numbers(self) -> bool:
        try:
            parse_numbers(self.text.unique(), where="")
        except InputError:
            return False
        return True
