"""Comparisons: how one field of two records is cleaned and sorted into levels of agreement."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.spec.levels import (
    Cosine,
    DateParts,
    DateSlip,
    Equal,
    JaroWinkler,
    KindLevel,
    Level,
    Within,
    WithinShare,
    parse_level,
)

MOST_LEVELS = 30
ROLES = ("own", "family", "context", "unknown")
PARTIAL_DATE = KindLevel("same as far as known", tags="date_prefix", partial=True)
SAME_CODE = KindLevel("same model number", tags="model_number")


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The options that every comparison has.

    A pair gets the first level whose test it meets, or else "different". If either value is absent, the
    outcome is "missing".
    """

    kind: ClassVar[str]
    columns: Sequence[str] | None = None
    """The field's column, if it is not the label, then any others in which its value may turn up."""
    frequencies: bool = True
    """Whether agreeing on a rare value weighs more than agreeing on a common one."""
    m: Sequence[float] | None = None
    """Pins the chance of each level, then of "different", for a match. What is left of 1 is "missing"."""
    u: Sequence[float] | None = None
    """The same for a non-match."""
    role: str = "unknown"
    """What the field tells: who a unit is ("own"), its kin ("family") or its surroundings ("context")."""
    placeholders: bool = False
    """Whether to look for values that stand for unknown, and count them as missing."""

    def __post_init__(self) -> None:
        for option in fields(self):
            if isinstance(option.default, bool):
                validate.flag(option.name, getattr(self, option.name))
        validate.choice("role", self.role, ROLES)
        if self.columns is not None:
            object.__setattr__(self, "columns", validate.names("columns", self.columns))
            if not self.columns:
                raise SpecError("columns must name at least one column.")
        for name in ("m", "u"):
            if (given := getattr(self, name)) is not None:
                chances = tuple(validate.share(f"Each of {name}", x) for x in validate.items(name, given))
                object.__setattr__(self, name, chances)
        if not 1 <= len(self.tests) <= MOST_LEVELS:
            raise SpecError(f"A comparison has from 1 to {MOST_LEVELS} levels, not {len(self.tests)}.")
        self._check_chances("m", self.m)
        self._check_chances("u", self.u)

    def _check_chances(self, name: str, chances: Sequence[float] | None) -> None:
        if chances is None:
            return
        if len(chances) != len(self.outcomes):
            raise SpecError(f"{name} needs one probability for each of: {', '.join(self.outcomes)}.")
        if not 0 < sum(chances) <= 1 + 1e-6:
            raise SpecError(f"{name} adds up to {sum(chances):g}. It must be above 0 and at most 1.")

    @property
    def tests(self) -> tuple[Level, ...]:
        raise NotImplementedError

    @property
    def outcomes(self) -> list[str]:
        """The names of the levels, ending with "different"."""
        return [*map(str, self.tests), "different"]

    @property
    def reads(self) -> str:
        """How the values are cleaned: "exact", "name", "words", "number" or "date"."""
        wanted = {test.reads for test in self.tests}
        return next((way for way in ("date", "number", "words", "name") if way in wanted), "exact")

    @property
    def close(self) -> int:
        """How many levels mean the same value, written another way. The rest mean only a likeness."""
        return len(self.tests) // 2 + 1

    @property
    def pinned(self) -> bool:
        return bool(self.m or self.u)

    @property
    def loosest_agreement(self) -> int | None:
        """The last level that agrees in a key, if there is a tolerance."""
        return next(
            (at for at, test in enumerate(self.tests) if isinstance(test, Within | WithinShare)), None
        )

    def format_of(self, file: int) -> str | None:
        """How a file writes its dates, if that is given."""
        return None

    def to_spec(self) -> dict[str, Any]:
        """The table that `parse_comparison` reads back."""
        spec: dict[str, Any] = {"kind": self.kind}
        for option in fields(self):
            value = getattr(self, option.name)
            if isinstance(value, tuple):
                value = [item.to_spec() if isinstance(item, Level) else item for item in value]
            if value != option.default:
                spec[option.name] = value
        return spec


@dataclass(frozen=True, kw_only=True)
class Exact(Comparison):
    """Equal or different, whatever the case and spacing."""

    kind = "exact"
    recode: bool = False
    """Whether to translate a few codes that two files write differently, as their likely matches show."""
    translated: bool = False
    """Whether the codes are known to differ. A fit sets it, since a model holds no translation."""

    @property
    def tests(self) -> tuple[Level, ...]:
        return (Equal(),)


@dataclass(frozen=True, kw_only=True)
class Graded(Comparison):
    """Equal, then a level for each threshold of one similarity."""

    similarity: ClassVar[type[JaroWinkler | Cosine]]
    thresholds: Sequence[float] = ()

    def __post_init__(self) -> None:
        given = [validate.share("Each threshold", x) for x in validate.items("thresholds", self.thresholds)]
        object.__setattr__(self, "thresholds", tuple(sorted(set(given), reverse=True)))
        super().__post_init__()

    @property
    def tests(self) -> tuple[Level, ...]:
        return (Equal(), *map(self.similarity, self.thresholds))

    @property
    def reads(self) -> str:
        return str(self.similarity.reads)


@dataclass(frozen=True, kw_only=True)
class Name(Graded):
    """Short strings with typing errors, by Jaro-Winkler similarity."""

    kind, similarity = "name", JaroWinkler
    thresholds: Sequence[float] = (0.9, 0.8)


@dataclass(frozen=True, kw_only=True)
class Text(Graded):
    """Titles, addresses and firm names, in which word order and extra words matter little."""

    kind, similarity = "text", Cosine
    thresholds: Sequence[float] = (0.8, 0.6, 0.4, 0.2)
    model_numbers: bool = False
    """Adds a level for sharing a rare word of letters and digits."""

    @property
    def tests(self) -> tuple[Level, ...]:
        equal, *near = super().tests
        return (equal, *[SAME_CODE] * self.model_numbers, *near)


@dataclass(frozen=True, kw_only=True)
class Formatted(Comparison):
    """A comparison that may read dates."""

    format: str | Sequence[str] | None = None
    """A strftime pattern such as "%d/%m/%Y", or one for each file. Left out, it is read from the values."""

    def __post_init__(self) -> None:
        if self.format is not None and not isinstance(self.format, str):
            formats = tuple(validate.text("format", each) for each in validate.items("format", self.format))
            if len(formats) != 2:
                raise SpecError("format is one pattern, or a list of two: for file A and for file B.")
            object.__setattr__(self, "format", formats)
        super().__post_init__()

    def format_of(self, file: int) -> str | None:
        return self.format if self.format is None or isinstance(self.format, str) else self.format[file]


@dataclass(frozen=True, kw_only=True)
class Date(Formatted):
    """Equal, one slip apart, different in one part, or different."""

    kind = "date"
    within: float | None = None
    """Adds a level for dates at most this many days apart."""
    partial: bool = False
    """Adds a level for a year or a month, and a date in it."""

    @property
    def tests(self) -> tuple[Level, ...]:
        near = [] if self.within is None else [Within(self.within)]
        return (Equal(), *near, *[PARTIAL_DATE] * self.partial, DateSlip(), DateParts())


@dataclass(frozen=True, kw_only=True)
class Number(Comparison):
    """Equal, near or different.

    `within` is one tolerance or several. Left out, they fit the gaps between likely matches.
    With `m` or `u` given as [agree, disagree], agreeing means being within the one tolerance.
    """

    kind = "number"
    within: float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.within is not None:
            given = self.within if isinstance(self.within, list | tuple) else [self.within]
            object.__setattr__(
                self, "within", tuple(sorted({validate.number("within", x, 0) for x in given}))
            )
        super().__post_init__()

    @property
    def tests(self) -> tuple[Level, ...]:
        near = tuple(Within(x) for x in self.within if x) if isinstance(self.within, tuple) else ()
        return near if len(near) == 1 and len(self.m or self.u or ()) == 2 else (Equal(), *near)

    @property
    def reads(self) -> str:
        return "number"


@dataclass(frozen=True)
class Levels(Formatted):
    """Explicit levels, strictest first: `Levels([Equal(), Levenshtein(1), JaroWinkler(0.85)])`."""

    kind = "levels"
    levels: Sequence[Level | str | Mapping[str, Any]]
    clean: str | None = None
    """How to read values: "exact", "name" or "words" or "date". Left out, the levels decide."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", tuple(map(parse_level, validate.items("levels", self.levels))))
        super().__post_init__()
        if self.clean is not None:
            numeric = super().reads in ("date", "number") or self.format
            validate.choice("clean", self.clean, ["date"] if numeric else ["exact", "name", "words", "date"])

    @property
    def tests(self) -> tuple[Level, ...]:
        return tuple(map(parse_level, self.levels))

    @property
    def reads(self) -> str:
        return self.clean or ("date" if self.format else super().reads)


def partial_levels(comparison: Comparison) -> list[int]:
    return [at for at, level in enumerate(comparison.tests) if isinstance(level, KindLevel) and level.partial]
