"""What the model takes on trust, because files without labels cannot show it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from linkgauge.base import validate
from linkgauge.base.errors import SpecError


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """The first four count matches that differ in some way, for each match that differs in nothing.

    docs/methods.md says how each is used. The intervals come from refitting with stricter and more lenient
    values.
    """

    errors: float = 0.02
    """How many differ in any one lasting field, where related records hide the true number."""
    unwitnessed: float = 0.06
    """The most that differ in an own field, if the other own fields cannot tell who the unit is."""
    witnessed: float = 0.5
    """The most that differ in a lasting field, if they can."""
    unknown: float = 0.17
    """The most that differ in a coded field of unknown role, if the own fields cannot tell."""
    moves: float = 0.3
    """How many differ in context, where namesakes hide the true number."""
    together: float = 2.0
    """How many times likelier each further difference may be than it is alone."""
    lookalikes: float = 0.01
    """How many non-matches pass for each match whose likeness rests on one field."""
    coincidence: float = 1.0
    """How many times as often non-matches are alike as the model finds."""
    blank: float = 0.1
    """How likely a record with too little to single it out is to have a match, beside any other record."""
    missed: float = 1.0
    """How many times as many matches are missed as the model finds."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if validate.number(f"The assumption {name}", value, 0, 1000) == 0:
                raise SpecError(f"The assumption {name} must be above 0.")

    def to_spec(self) -> dict[str, float]:
        return dict(vars(self))

    def rivals(self) -> tuple["Assumptions", "Assumptions"]:
        """A strict and a lenient set, which explain the same data about as well."""
        strict, lenient = (
            Assumptions(**{name: min(x * DOUBT[name][way], 1000) for name, x in vars(self).items()})
            for way in range(2)
        )
        return strict, lenient


DOUBT = {
    "errors": (1 / 3, 3),
    "unwitnessed": (1 / 3, 4),
    "witnessed": (1, 1),
    "unknown": (1 / 2, 12),
    "moves": (1 / 3.5, 3.5),
    "together": (2 / 3, 2),
    "lookalikes": (15, 1 / 15),
    "coincidence": (2.25, 1 / 4),
    "blank": (1 / 10, 5),
    "missed": (1 / 3, 1.2),
}
"""What the strict and the lenient rival multiply each value by."""


def parse_assumptions(name: str, given: Any) -> Assumptions:
    if isinstance(given, Assumptions):
        return given
    values: Mapping[str, Any] = validate.table(name, given)
    validate.known_options(name, values, [field.name for field in dataclasses.fields(Assumptions)])
    return Assumptions(**values)
