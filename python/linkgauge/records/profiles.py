"""What a column holds, judged from its header and a sample of its values."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.base.limits import VALUE_LENGTH
from linkgauge.records.cleaning import clean_full_name
from linkgauge.records.meanings import Meaning, header_words, meaning_of
from linkgauge.records.placeholders import UNKNOWN
from linkgauge.records.vocabulary import SEX_OF, STREET_WORDS, given_names, legal_form_pattern
from linkgauge.tables.dates import likely, normalise_dates
from linkgauge.tables.operands import LOOKS_LIKE_DATE
from linkgauge.tables.values import as_text, clean_exact, clean_name, clean_words, is_list, parse_numbers

SAMPLED_ROWS = 5_000
DATE_FORMATS = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d")
MEASURE_WORDS = {"age", "height", "weight", "income", "salary", "amount", "price"}
AXES = {"y": "latitude", "x": "longitude"}
"""Headers that mean this only if the values look like degrees."""
NUMBER, DIGIT, SEVERAL_WORDS = r"^[-+]?[\d.,]+$", r"\d", r"\S[ ,.]+\S"
POSTCODE = r"^(?:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} ?[a-z]{2}|\d{5}-\d{4})$"
PHONE = r"^(?:\+\d|\(\d|0\d+[ -])[\d ()./-]{6,}$"
LONG_CODE = r"^[a-z]{0,4}[ -]?\d[\d ./-]{5,}[a-z\d]$"
KINDS_WITHIN = {
    "name": ("first_name", "surname", "full_name", "organisation", "address", "email"),
    "text": ("first_name", "surname", "full_name", "organisation", "address", "email"),
    "date": ("birth_date",),
    "exact": ("sex", "postcode", "email", "phone", "identifier"),
    "number": ("location",),
}
"""What each plain kind can turn out to be."""


@dataclass(eq=False)
class Profile:
    name: str
    text: pl.Series
    """A sample, with the elements of lists as values."""
    meaning: Meaning | None
    """As the header says, or as the other columns show."""

    @classmethod
    def of(cls, name: str, samples: Iterable[pl.Series], meaning: Meaning | None = None) -> Self:
        text = (as_text(x.explode() if is_list(x) else x).alias("text") for x in samples)
        profile = cls(name, pl.concat(text), meaning or meaning_of(name))
        if not profile.meaning and name.lower() in AXES and profile.holds("location"):
            profile.meaning = meaning_of(AXES[name.lower()])
        return profile

    @cached_property
    def values(self) -> pl.Series:
        values = clean_exact(self.text.str.head(VALUE_LENGTH)).drop_nulls()
        return values.filter(~values.str.contains(f"^(?:{UNKNOWN})$"))

    def means(self, *names: str) -> bool:
        return self.meaning is not None and self.meaning.name in names

    @property
    def some_name(self) -> bool:
        """Whether the header says that it is a name, and leaves the values to show of what kind."""
        return self.meaning is not None and not self.meaning.kind and self.meaning.name.endswith("name")

    def share(self, pattern: str) -> float:
        return int(self.values.str.contains(pattern).sum()) / max(len(self.values), 1)

    @cached_property
    def chance_of_equality(self) -> float:
        counts = self.values.unique_counts().to_numpy().astype(float)
        return float(counts @ (counts - 1)) / max(len(self.values) * (len(self.values) - 1), 1)

    @cached_property
    def dates(self) -> pl.Series | None:
        """As YYYYMMDD, if it holds dates. Their order is a guess where the values do not show it."""
        digits = r"|^\d{7,8}$" + r"|^\d{5}$" * (self.means("birth date") or self.means("death date"))
        if self.share(LOOKS_LIKE_DATE + digits) < (0.2 if self.means("birth date") else 0.6):
            return None
        counted = self.values.value_counts().sort("text")
        for format in (None, *DATE_FORMATS):
            with suppress(InputError):
                dates = normalise_dates(
                    counted["text"], counted["count"].to_numpy(), format=format, where="", partial=True
                )
                if 2 * int((likely(dates) | dates.str.ends_with("??")).sum()) > len(dates):
                    return dates
        return None

    @cached_property
    def plain_kind(self) -> str:
        """The plain kind that suits its values."""
        kind = self.meaning.kind if self.meaning else None
        if self.dates is not None and kind not in KINDS_WITHIN["exact"]:
            return "date"
        if any(map(self.holds, KINDS_WITHIN["exact"])):
            return "exact"
        if self.share(NUMBER) > 0.9:
            measured = self._named_as_measure or self.share(r"[.,]\d") > 0.5
            with suppress(InputError):
                parse_numbers(self.values.unique(), where="")
                return "number" if measured or kind == "location" or self.means("birth year") else "exact"
            return "exact"
        if self.share(r"\p{L}") < 0.5:
            return "exact"
        if self.share(r"\S \S+ \S") > 0.4:
            return "text"
        varied = self.values.n_unique() > min(100, len(self.values) / 2)
        return "name" if kind or self.means("name") or (varied and self.share(DIGIT) < 0.5) else "exact"

    def kind_within(self, plain: str) -> str:
        """The kind that knows most about it, of those that a plain one can stand for."""
        return next(filter(self.holds, KINDS_WITHIN[plain]), plain)

    def holds(self, kind: str) -> bool:
        """A header counts if the values allow it. Without one, the values must show the kind clearly."""
        if not len(self.values):
            return False
        if self.meaning and not self.some_name:
            return self.meaning.kind == kind and self._allows(kind)
        return self._allows(kind) and self._shows(kind)

    def _allows(self, kind: str) -> bool:
        match kind:
            case "first_name" | "surname" | "full_name":
                return self.share(DIGIT) < 0.5
            case "sex":
                return self.values.n_unique() <= 12
            case "address":
                return self.share(r"\d.*\p{L}|\p{L}.*\d") > 0.3
            case "email":
                return self.share("@") > 0.5
            case "phone" | "identifier":
                return self.share(DIGIT) > 0.5 and self.chance_of_equality < 0.1
            case _:
                return True

    def _shows(self, kind: str) -> bool:
        named, several = self.some_name, partial(self.share, SEVERAL_WORDS)
        match kind:
            case "first_name":
                return min(self.share_of_given_names(0), self.share_of_given_names(-1)) > 0.4
            case "full_name":
                given = max(self.share_of_given_names(0), self.share_of_given_names(-1))
                initials = self.share(r"(?:^|[ .])\p{L}[ .]")
                personal = given > (0.2 if named else 0.3) or (named and initials > 0.3)
                return (
                    several() > 0.7
                    and self.share(r"(?:\S+ ){4}") < 0.15
                    and self.share(DIGIT) < 0.1
                    and personal
                )
            case "organisation":
                forms = clean_words(self.values).str.extract(legal_form_pattern(), 0)
                return (forms.str.len_chars() > 3).sum() > 0.15 * len(forms)
            case "address":
                streets = "|".join(
                    x for short, long in STREET_WORDS.items() for x in (short, *long.split()) if len(x) > 1
                )
                return (
                    self.share(
                        rf"^\d+\w? *,? .*\b(?:{streets})\b|(?:str|weg|straat|\b(?:via|calle|rua))\b.* \d"
                    )
                    > 0.3
                )
            case "birth_date":
                years = (
                    pl.Series(self.dates, dtype=pl.String)
                    .str.head(4)
                    .cast(pl.Int32, strict=False)
                    .drop_nulls()
                )
                return len(years) > 0 and bool(np.ptp(np.quantile(years.to_numpy(), [0.25, 0.75])) >= 15)
            case "sex":
                words = clean_name(self.values)
                sexes = words.filter(words.str.contains(r"\p{L}")).replace_strict(SEX_OF, default=None)
                return sexes.is_in(["m", "f"]).sum() > 0.9 * len(words) and sexes.drop_nulls().n_unique() > 1
            case "postcode":
                return self.share(POSTCODE) > 0.7
            case "phone":
                return self.share(PHONE) > 0.5
            case "identifier":
                coded = self.share(LONG_CODE) > 0.9 and self.share(r"^\d+\.\d+$") < 0.5
                return coded and self.chance_of_equality < 2e-4 and self.dates is None
            case "location":
                return self.share(r"^-?(?:1[0-7]\d|\d\d?)[.,]\d{3,}$") > 0.8 and not self._named_as_measure
            case _:
                return kind == "email"

    def share_of_given_names(self, word: int) -> float:
        words = self._name_words.list.get(word, null_on_oob=True)
        return int(words.is_in(given_names().implode()).sum()) / max(len(words), 1)

    @property
    def _named_as_measure(self) -> bool:
        return not MEASURE_WORDS.isdisjoint(header_words(self.name))

    @cached_property
    def _name_words(self) -> pl.Series:
        return clean_full_name(self.values).str.extract_all(r"\S\S+")
