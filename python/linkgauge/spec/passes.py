"""Passes: the steps of a linking procedure. They run in order, and linked records leave the pool."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from linkgauge.base import validate
from linkgauge.base.errors import SpecError

ASSIGNMENTS = ("greedy", "optimal")


def rule_name(rule: Sequence[str]) -> str:
    return " + ".join(rule) or "all pairs"


@dataclass(frozen=True)
class KeyPass:
    """Links two records if they agree on every part of a key, and neither agrees with any other record.

    Rivals are looked for in the whole files, linked or not. A part is a column or a label of `compare`.
    Agreeing is being equal, or within the tolerance where the comparison has `within`.
    """

    key: Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", validate.names("key", self.key))
        if not self.key:
            raise SpecError("A key must name at least one column.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.key)

    def to_spec(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        return f"key {' + '.join(self.key)}"


@dataclass(frozen=True, kw_only=True)
class WeightPass:
    """Links, one to one, the blocked pairs whose weight over `fields` is above `min_weight`."""

    block: Sequence[Sequence[str]] = ((),)
    fields: Sequence[str] | None = None
    """Labels of `compare`. Left out, all that are not in every blocking rule."""
    min_weight: float = 0.0
    assign: str = "greedy"
    """"greedy" takes the heaviest pair first; "optimal" takes the pairs with the greatest total weight."""
    frequencies: bool = True
    """False for standard weights, in which every value counts the same."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "block", validate.rules("block", self.block))
        if self.fields is not None:
            object.__setattr__(self, "fields", validate.names("fields", self.fields))
            if not self.fields:
                raise SpecError("fields must name at least one field.")
        object.__setattr__(self, "min_weight", validate.number("min_weight", self.min_weight))
        validate.choice("assign", self.assign, ASSIGNMENTS)
        validate.flag("frequencies", self.frequencies)
        if self.fields:
            self.weighed(self.fields)

    @property
    def names(self) -> tuple[str, ...]:
        return (*(name for rule in self.block for name in rule), *(self.fields or ()))

    def weighed(self, labels: Sequence[str]) -> list[str]:
        """Which of the labels of `compare` count in this pass's weight."""
        for name in self.fields or ():
            validate.choice("Each of a pass's fields", name, labels)
        weighed = [x for x in self.fields or labels if not all(x in rule for rule in self.block)]
        if not weighed:
            raise SpecError(
                f"The pass '{self}' blocks on all its fields, so nothing is left to weigh. "
                "Add a field, or use a key pass."
            )
        return weighed

    def to_spec(self) -> dict[str, Any]:
        return {name: value for name, value in dataclasses.asdict(self).items() if value is not None}

    def __str__(self) -> str:
        rules = " or ".join(map(rule_name, self.block))
        return f"weight above {self.min_weight:g} in {rules}"


Pass: TypeAlias = KeyPass | WeightPass


def parse_passes(name: str, given: Any) -> tuple[Pass, ...]:
    """Passes from themselves or from tables of their options."""
    passes = []
    for number, each in enumerate(validate.items(name, given), 1):
        if not isinstance(each, KeyPass | WeightPass):
            options = validate.table(f"Pass {number}", each)
            either = [x.name for cls in (KeyPass, WeightPass) for x in dataclasses.fields(cls)]
            validate.known_options(f"Pass {number}", options, either)
            cls = KeyPass if "key" in options else WeightPass
            validate.known_options(f"Pass {number}", options, [x.name for x in dataclasses.fields(cls)])
            each = cls(**options)
        passes.append(each)
    if not passes:
        raise SpecError(f"{name} must hold at least one pass.")
    return tuple(passes)


def last_weight_pass(passes: Sequence[Pass]) -> tuple[int, WeightPass] | None:
    """The pass whose cut-off a simulation can move, and its place."""
    return next(((p, x) for p, x in reversed(list(enumerate(passes))) if isinstance(x, WeightPass)), None)
