"""Comparisons that know what their field is. Each has its cleaning in `records/cleaning.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from linkgauge.base.errors import SpecError
from linkgauge.spec.comparisons import Comparison, Date, Exact, Name, Number
from linkgauge.spec.levels import Clause, Condition, Equal, KindLevel, Level, Within

SWAPPED = KindLevel("names swapped", "swapped")
OTHER_FORM = KindLevel("other form", tags="name_form", rare_weighs_more=True)
SLIP = KindLevel("one slip", "slip")
COMPATIBLE = KindLevel("same as far as known", "compatible_words")
TWO_WORDS = KindLevel("two words", "shared_words", 2)
ONE_WORD = KindLevel("one word", "shared_words", 1)
AGES_APART = 731
"""Days. Birth dates further apart are not one date, roughly remembered."""


@dataclass(frozen=True, kw_only=True)
class PersonalName(Name):
    forms: ClassVar[tuple[Level, ...]]
    placeholders: bool = True
    swap: str | None = None
    """The label of the name with which it may have changed places. Left out, it is found."""

    @property
    def tests(self) -> tuple[Level, ...]:
        equal, *near = super().tests
        return (equal, *[SWAPPED] * bool(self.swap), *self.forms, *near)

    @property
    def close(self) -> int:
        return len(self.tests) - len(self.thresholds) // 2


@dataclass(frozen=True, kw_only=True)
class FirstName(PersonalName):
    """Knows nicknames, initials, several forenames, and a swap with the surname."""

    kind = "first_name"
    role: str = "own"
    forms = (
        KindLevel("nickname or other form", tags="nickname", rare_weighs_more=True),
        KindLevel("one of several", tags="forename", rare_weighs_more=True),
        KindLevel("initial", tags="initial", partial=True),
    )


@dataclass(frozen=True, kw_only=True)
class Surname(PersonalName):
    """Knows double names and particles. Give a former surname in `columns`."""

    kind = "surname"
    role: str = "family"
    forms = (OTHER_FORM, KindLevel("half of a double name", tags="surname_part", rare_weighs_more=True))


@dataclass(frozen=True, kw_only=True)
class BirthDate(Date):
    """Knows a year or a month alone, default dates such as 1 January, and how far apart two ages are."""

    kind = "birth_date"
    role: str = "own"
    placeholders: bool = True
    partial: bool = True

    @property
    def tests(self) -> tuple[Level, ...]:
        return (*super().tests, KindLevel("within two years", "within", AGES_APART))


@dataclass(frozen=True, kw_only=True)
class Sex(Exact):
    """Knows the usual codings, also when the files differ."""

    kind = "sex"
    role: str = "own"
    placeholders: bool = True
    recode: bool = True


@dataclass(frozen=True, kw_only=True)
class Fixed(Comparison):
    """A kind whose levels take no options."""

    same: ClassVar[tuple[Level, ...]]
    """The levels that mean the same value, written another way."""
    alike: ClassVar[tuple[Level, ...]] = ()
    in_words: ClassVar[bool] = False
    role: str = "context"
    placeholders: bool = True

    @property
    def tests(self) -> tuple[Level, ...]:
        return (Equal(), *self.same, *self.alike)

    @property
    def close(self) -> int:
        return 1 + len(self.same)

    @property
    def reads(self) -> str:
        return "words" if self.in_words else "exact"


@dataclass(frozen=True, kw_only=True)
class FullName(Fixed):
    """A whole name in any order, with initials and titles. A shared surname is only a likeness."""

    kind, in_words = "full_name", True
    role: str = "own"
    same = (
        KindLevel("same words", "same_words", rare_weighs_more=True),
        OTHER_FORM,
        KindLevel("similar words", "similar_words", rare_weighs_more=True),
        COMPATIBLE,
    )
    alike = (TWO_WORDS, ONE_WORD)


@dataclass(frozen=True, kw_only=True)
class Organisation(Fixed):
    """Ignores legal forms. One other word or number is enough to tell sister firms apart."""

    kind, in_words = "organisation", True
    role: str = "own"
    same = (
        OTHER_FORM,
        KindLevel("similar words", "all_words", rare_weighs_more=True),
        KindLevel("more words", "similar_words"),
    )
    alike = (COMPATIBLE, KindLevel("a rare word", tags="rare_word"), ONE_WORD)


@dataclass(frozen=True, kw_only=True)
class Identifier(Fixed):
    """A number that one unit holds, whatever its spacing. Two different ones are strong evidence against."""

    kind, same = "identifier", (SLIP,)
    role: str = "own"


@dataclass(frozen=True, kw_only=True)
class Address(Fixed):
    """Knows abbreviations, and the house number apart from the flat, the street and the town."""

    kind, in_words = "address", True
    same = (
        KindLevel("same number and street", tags="building", rare_weighs_more=True),
        KindLevel("same number, similar street", tags="similar_building"),
    )
    alike = (KindLevel("same street", tags="street"),)


@dataclass(frozen=True, kw_only=True)
class Postcode(Fixed):
    """Ignores spacing, and knows a district or a five-digit ZIP code alone."""

    kind, alike = "postcode", (SLIP,)
    same = (KindLevel("same as far as known", tags="wider_postcode", partial=True),)


@dataclass(frozen=True, kw_only=True)
class Phone(Fixed):
    """Ignores formats and country codes, and knows a number without its area code."""

    kind, same = "phone", (KindLevel("same as far as known", tags="suffix", partial=True), SLIP)


@dataclass(frozen=True, kw_only=True)
class Email(Fixed):
    """Ignores display names and tags, and knows one user at two hosts."""

    kind, same, alike = "email", (SLIP,), (KindLevel("same user", tags="user"),)


@dataclass(frozen=True, kw_only=True)
class Location(Number):
    """Two `columns`: latitude and longitude, or metres on a grid. `within` is in metres."""

    kind = "location"
    role: str = "context"
    placeholders: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.columns or ()) > 2:
            raise SpecError("A location has two columns, latitude and then longitude.")

    @property
    def tests(self) -> tuple[Level, ...]:
        return tuple(
            KindLevel(f"within {x.threshold:g} m", "distance", x.threshold) if isinstance(x, Within) else x
            for x in super().tests
        )

    @property
    def reads(self) -> str:
        return "place"


@dataclass(frozen=True, kw_only=True)
class Conditions(Comparison):
    """Levels that test one or more `columns` as they are written, as SQL does. A Splink model has these."""

    kind = "conditions"
    levels: Sequence[Condition] = ()
    missing: Sequence[Condition] = ()
    """A pair that meets one of these, or has a record with none of the columns, counts as missing."""

    def __post_init__(self) -> None:
        try:
            for name in ("levels", "missing"):
                read = (x if isinstance(x, Condition) else Condition(**x) for x in getattr(self, name))
                object.__setattr__(self, name, tuple(read))
        except (TypeError, RecursionError) as error:
            raise SpecError("Each of levels and missing needs a `name`, and a clause in `when`.") from error
        super().__post_init__()
        used = [place // 2 for leaf in self.leaves for place in leaf.places]
        used += [x.frequency.column for x in self.levels if x.frequency]
        if not (self.m and self.u and max(used) < len(self.columns or ())):
            raise SpecError("Conditions need m, u, and in `columns` each column that they read.")

    @property
    def leaves(self) -> list[Clause]:
        return [leaf for each in (*self.missing, *self.levels) for leaf in each.when.leaves]

    @property
    def tests(self) -> tuple[Level, ...]:
        """Plain equality is named as such, since blocking and passes can rely on it."""
        equal = self.levels and self.levels[0].when == Clause("equal", places=(0, 1))
        return (Equal(), *self.levels[1:]) if equal else tuple(self.levels)
