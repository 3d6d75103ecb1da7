"""Levels of agreement: the tests that two values can meet."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import SpecError


@dataclass(frozen=True)
class Level:
    """A test of two values. Equal values meet every test."""

    test: ClassVar[str]
    reads: ClassVar[str | None] = None
    """How values are cleaned for this test: "name", "words", "number" or "date"."""

    @property
    def by_rarity(self) -> bool:
        """Whether reaching it on a rare value weighs more, as being equal does."""
        return self.reads == "name"

    def to_spec(self) -> str | dict[str, Any]:
        return self.test

    def __str__(self) -> str:
        return self.test.replace("_", " ")


@dataclass(frozen=True)
class Threshold(Level):
    threshold: float
    most: ClassVar[float] = 1.0
    wording: ClassVar[str]

    def __post_init__(self) -> None:
        validate.number(f"The threshold of {self.test}", self.threshold, 0, self.most)

    def to_spec(self) -> dict[str, float]:
        return {self.test: float(self.threshold)}

    def __str__(self) -> str:
        return self.wording.format(self.threshold)


class Equal(Level):
    """The cleaned values are the same."""

    test = "equal"


class Jaro(Threshold):
    """Jaro similarity is at least the threshold."""

    test, reads, wording = "jaro", "name", "Jaro ≥ {:g}"


class JaroWinkler(Threshold):
    """Jaro-Winkler similarity is at least the threshold."""

    test, reads, wording = "jaro_winkler", "name", "Jaro-Winkler ≥ {:g}"


class Levenshtein(Threshold):
    """At most this many characters are inserted, deleted or replaced."""

    test, reads, most, wording = "levenshtein", "name", 1000, "edits ≤ {:g}"


class DamerauLevenshtein(Threshold):
    """As `Levenshtein`, and swapping two neighbours is one edit."""

    test, reads, most, wording = "damerau_levenshtein", "name", 1000, "edits or swaps ≤ {:g}"


class Jaccard(Threshold):
    """At least this share of the distinct characters of either value are in both."""

    test, reads, wording = "jaccard", "name", "Jaccard ≥ {:g}"


class Cosine(Threshold):
    """The cosine between rarity-weighted word trigrams is at least the threshold."""

    test, reads, wording = "cosine", "words", "cosine ≥ {:g}"

    @property
    def by_rarity(self) -> bool:
        return self.threshold > 0.5


class Within(Threshold):
    """Two numbers differ by at most this much, or two dates by at most this many days."""

    test, reads, most, wording = "within", "number", 1e300, "within {:g}"


class WithinShare(Threshold):
    """Two numbers differ by at most this share of the larger."""

    test, reads, wording = "within_share", "number", "within {:.1%}"


class Difference(Threshold):
    """As `Within`, with no allowance for rounding: 1.1 - 1.0 is above 0.1, as it is in SQL."""

    test, reads, most, wording = "difference", "number", 1e300, "difference ≤ {:g}"


class PercentageDifference(Threshold):
    """The gap between two numbers, over the greater of them with its sign, is below the threshold."""

    test, reads, wording = "percentage_difference", "number", "difference < {:.1%}"


class DateSlip(Level):
    """One digit is wrong, two neighbouring digits are swapped, or the day and the month are."""

    test, reads = "date_slip", "date"


class DateParts(Level):
    """Two of the year, the month and the day agree."""

    test, reads = "date_parts", "date"


@dataclass(frozen=True)
class Part(Level):
    """A test of one piece of each cleaned value: `Part("^[^@]+", JaroWinkler(0.9))`.

    The piece is the first match of a regular expression, or the `template` filled with its groups.
    """

    pattern: str
    level: Level = field(default_factory=Equal)
    template: str = "${0}"
    test = "part"

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", parse_level(self.level))
        if isinstance(self.level, Part) or self.level.reads not in (None, "name"):
            raise SpecError(f"A part is tested for equality or spelling, not by {self.level.test}.")
        validate.text("The pattern of a part", self.pattern)
        validate.text("The template of a part", self.template)
        try:
            self.of(pl.Series([""]))
        except pl.exceptions.PolarsError as error:
            raise SpecError(f"{self.pattern!r} is not a regular expression.") from error

    def of(self, values: pl.Series) -> pl.Series:
        """The piece of each value, empty where it has none."""
        if self.template == "${0}":
            return values.str.extract(self.pattern, 0).fill_null("")
        pieces = values.str.replace(f"(?s)^.*?(?:{self.pattern}).*$", self.template)
        return pieces.set(~values.str.contains(self.pattern), "")

    def to_spec(self) -> dict[str, Any]:
        return {"part": self.pattern, "level": self.level.to_spec(), "template": self.template}

    def __str__(self) -> str:
        return f"{self.level} in {self.pattern}" if self.template == "${0}" else str(self.level)


@dataclass(frozen=True)
class KindLevel(Level):
    """A level that a kind of comparison brings with it."""

    name: str
    kernel_test: str = "tagged"
    threshold: float = 0.0
    tags: str | None = None
    """A relation in `records/tags.py` that the two values must also have."""
    rare_weighs_more: bool = False
    partial: bool = False
    """Whether one value is a part of the other, as a year is of a date."""
    test = "kind"

    @property
    def by_rarity(self) -> bool:
        return self.rare_weighs_more or self.partial

    def __str__(self) -> str:
        return self.name


BETWEEN_ITEMS, NULL_ITEM = "\u241f", "\u2400"
"""A list is held as text: its length, a colon and its items."""
ISO_TIMES = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f%#z", "%+")


def _items(text: pl.Expr) -> pl.Expr:
    length = text.str.extract(r"^(\d+):").cast(pl.UInt32, strict=False)
    return text.str.extract(r"(?s):(.*)").str.split(BETWEEN_ITEMS).list.head(length)


def _seconds(text: pl.Expr, format: str | None = None) -> pl.Expr:
    formats = [format] if format else ISO_TIMES
    times = [text.str.strip_chars().str.to_datetime(x, time_unit="us", strict=False) for x in formats]
    if "%y" in formats[0]:
        # polars starts the last century at 70, and SQL at 69.
        times = [pl.when(x.dt.year() == 2069).then(x.dt.offset_by("-100y")).otherwise(x) for x in times]
    return pl.coalesce(x.dt.epoch("us") for x in times) / 1e6


STEPS: dict[str, Callable[..., pl.Expr]] = {
    "lower": lambda x: x.str.to_lowercase(),
    "upper": lambda x: x.str.to_uppercase(),
    "trim": lambda x: x.str.strip_chars(" "),
    "slice": lambda x, start, length=None: x.str.slice(int(start), length and int(length)),
    "extract": lambda x, regex, group: pl.when(x.is_not_null()).then(
        x.str.extract(str(regex), int(group)).fill_null("")
    ),
    "matching": lambda x, regex: pl.when(x.str.contains(str(regex))).then(x),
    "only": lambda x, value: pl.when(x == pl.lit(value)).then(x),
    "except": lambda x, value: pl.when(x != pl.lit(value)).then(x),
    "number": lambda x: x.str.strip_chars().cast(pl.Float64, strict=False),
    "seconds": _seconds,
    "days": lambda x: (x / 86_400).floor(),
    "midnight": lambda x: x * 86_400,
    "items": _items,
    "known": lambda x: x.list.eval(pl.element().replace(NULL_ITEM, None)),
    "item": lambda x, at: x.list.get(int(at), null_on_oob=True),
}
"""How a clause can work on a value before it tests it."""
JOINS = ("all", "any", "not")
OF_TWO = (
    "equal", "jaro", "jaro_winkler", "spark_jaro", "spark_jaro_winkler", "levenshtein", "damerau_levenshtein",
    "jaccard", "hamming", "shared_items", "cosine", "difference", "percentage_difference",
)  # fmt: skip
PLACES = {"present": 1, "kilometres": 4} | dict.fromkeys(OF_TWO, 2)
"""The tests of a clause, and how many values each reads."""


@dataclass(frozen=True)
class Clause:
    """A test of values from two records, or "all", "any" or "not" of other clauses.

    A test of a missing value fails. A test of spelling holds for two lists if it does for any two items.
    """

    test: str
    clauses: Sequence["Clause"] = ()
    places: Sequence[int] = ()
    """Of each value: twice the number of its column, plus one if it is in the second record."""
    steps: Sequence[Sequence[Any]] = ()
    """Each a name in `STEPS` and its arguments."""
    threshold: float = 0.0

    def __post_init__(self) -> None:
        validate.choice("The test of a clause", self.test, [*JOINS, *PLACES])
        validate.number("The threshold of a clause", self.threshold, -1e300, 1e300)
        object.__setattr__(self, "clauses", tuple(map(_clause, self.clauses)))
        object.__setattr__(self, "places", tuple(validate.whole("A place", x) for x in self.places))
        object.__setattr__(self, "steps", tuple(map(tuple, self.steps)))
        if len(self.places) != PLACES.get(self.test, 0) or bool(self.clauses) != (self.test in JOINS):
            raise SpecError(f"A clause that tests {self.test} has the wrong places or clauses.")
        try:
            self.of(pl.Series(["1"]))
        except (pl.exceptions.PolarsError, LookupError, TypeError, ValueError, OverflowError) as error:
            raise SpecError(f"A value cannot be put through the steps {self.steps}.") from error

    def of(self, values: pl.Series) -> pl.Series:
        """What the test reads of each value."""
        frame = values.to_frame("value")
        for name, *arguments in self.steps:
            frame = frame.select(value=STEPS[name](pl.first(), *arguments))
        return frame.to_series()

    @property
    def leaves(self) -> list["Clause"]:
        return [leaf for each in self.clauses for leaf in each.leaves] or [self]


def _clause(given: Any) -> Clause:
    return given if isinstance(given, Clause) else Clause(**given)


@dataclass(frozen=True)
class Frequency:
    """Multiplies a level's likelihood ratio by (u / share) ** power, for the commoner value's share."""

    column: int
    u: float
    power: float = 1.0
    least_share: float = 0.0

    def __post_init__(self) -> None:
        validate.whole("The column of a frequency", self.column)
        validate.number("The u of a frequency", self.u, 0, 1e6)
        validate.number("The power of a frequency", self.power, 0, 1e6)
        validate.share("The least share of a frequency", self.least_share)


@dataclass(frozen=True)
class Condition(Level):
    """A level of `Conditions`. Unlike other levels, it is not met just because two values are equal."""

    name: str
    when: Clause
    frequency: Frequency | None = None
    test = "condition"

    def __post_init__(self) -> None:
        validate.text("The name of a level", self.name)
        object.__setattr__(self, "when", _clause(self.when))
        if not isinstance(self.frequency, Frequency | None):
            object.__setattr__(self, "frequency", Frequency(**self.frequency))

    def to_spec(self) -> dict[str, Any]:
        return asdict(self, dict_factory=lambda pairs: {name: x for name, x in pairs if x not in ((), None)})

    def __str__(self) -> str:
        return self.name


PLAIN = {level.test: level for level in (Equal, DateSlip, DateParts)}
WITH_THRESHOLD = {level.test: level for level in Threshold.__subclasses__()}


def parse_level(spec: Any) -> Level:
    """A level from itself, its name, or a table such as `{"jaro_winkler": 0.9}`."""
    if isinstance(spec, Level):
        return spec
    if isinstance(spec, str):
        return PLAIN[validate.choice("A level without a threshold", spec, PLAIN)]()
    if "part" in (table := validate.table("A level", spec)):
        validate.known_options("A part", table, ["part", "level", "template"])
        return Part(table.pop("part"), **table)
    if len(table) != 1:
        raise SpecError(f"A level is one test and its threshold, such as jaro_winkler = 0.9, not {spec!r}.")
    ((test, threshold),) = table.items()
    return WITH_THRESHOLD[validate.choice("A level with a threshold", test, WITH_THRESHOLD)](threshold)
