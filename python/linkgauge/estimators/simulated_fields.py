"""The distribution of a pair's comparison outcomes and of its weight, for the simulation."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers, Mask
from linkgauge.base.errors import LimitError, SpecError
from linkgauge.spec.chances import Chances

VALUE_GROUPS = 64
"""Values of nearly the same frequency are drawn as one outcome."""
JOINT_OUTCOMES = 2**16
PARTIAL_SUMS = 16_384
CUT_OFFS = 4096


@dataclass(frozen=True, eq=False)
class SimulatedField:
    m: Sequence[float]
    """For a match, the chance of each level and then of "different". The rest of 1 is missing."""
    u: Sequence[float]
    """The same for a non-match."""
    frequencies: npt.ArrayLike | None = None
    """The shares or counts of the field's values, for frequency-based weights."""
    agreeing: int = 1
    """How many of the top levels agree in a key. A blocking rule takes the first alone."""

    def __post_init__(self) -> None:
        for name in "mu":
            chances = tuple(
                validate.share(f"Each of {name}", x) for x in validate.items(name, getattr(self, name))
            )
            if sum(chances) > 1 + 1e-6:
                raise SpecError(f"{name} must add up to at most 1, not {sum(chances):g}.")
            object.__setattr__(self, name, chances)
        if not len(self.m) == len(self.u) >= 2:
            raise SpecError("m and u must each give the chance of every level and then of disagreement.")
        validate.whole("agreeing", self.agreeing, 1, len(self.m) - 1)
        if self.frequencies is not None:
            counts = validate.array("frequencies", self.frequencies, float)
            if counts.ndim != 1 or (counts < 0).any() or not 0 < counts.sum() < math.inf:
                raise SpecError("frequencies must be a list of shares, none negative and not all zero.")
            object.__setattr__(self, "frequencies", counts / counts.sum())

    def chances(self) -> tuple[Floats, Floats]:
        """m and u, each with the chance of "missing" last."""
        m, u = (np.array([*each, max(1 - sum(each), 0.0)]) for each in (self.m, self.u))
        return m / m.sum(), u / u.sum()

    def values(self) -> tuple[Floats, Floats, Floats]:
        """Per value, its share of the matches and of the non-matches that agree, and its added weight."""
        m = np.ones(1) if self.frequencies is None else np.asarray(self.frequencies, float)
        return m, m * m / (m @ m), np.log((m @ m) / np.where(m > 0, m, m @ m))


@dataclass(frozen=True)
class Ladder:
    """Distinct weights, heaviest first, and their chances for a match and for a non-match."""

    weight: Floats
    m: Floats
    u: Floats

    def plus(self, other: "Ladder") -> "Ladder":
        """The sums of two independent weights, in no order until they are merged."""
        sums = np.add.outer(self.weight, other.weight).ravel()
        return Ladder(sums, np.outer(self.m, other.m).ravel(), np.outer(self.u, other.u).ravel())

    def merged(self, most: int) -> "Ladder":
        """Equal weights as one rung, and near ones too if there would be more than about `most`."""
        possible = self.m + self.u > 0
        weight, m, u = self.weight[possible], self.m[possible], self.u[possible]
        distinct, rung = np.unique(-weight.round(9), return_inverse=True)
        if len(distinct) > most:
            # With a power of two as the step, no rung lies across a round cut-off.
            step = 2.0 ** math.ceil(math.log2(np.ptp(weight) / most))
            rung = np.unique(np.floor(-weight / step), return_inverse=True)[1]
        mass = np.maximum(m + u, 1e-200)
        mean = np.bincount(rung, weight * mass) / np.bincount(rung, mass)
        return Ladder(mean, *(np.bincount(rung, each).astype(float) for each in (m, u)))


@dataclass(frozen=True)
class Variable:
    """The outcomes of one field, or the joint outcomes of nested fields."""

    m: Floats
    u: Floats
    levels: Mapping[str, Integers]
    standard: Mapping[str, Floats]
    rarity: Mapping[str, Floats]

    def weights(self, labels: Sequence[str], frequencies: bool) -> Floats:
        own = [x for x in labels if x in self.levels]
        return sum((self.standard[x] + frequencies * self.rarity[x] for x in own), np.zeros(len(self.m)))

    def equal_on(self, labels: Sequence[str]) -> Mask:
        meets = np.ones(len(self.m), bool)
        for label in self.levels.keys() & set(labels):
            meets &= self.levels[label] == 0
        return meets


def variables_of(fields: Mapping[str, SimulatedField], nested: Sequence[tuple[str, str]]) -> list[Variable]:
    """Independent variables that cover the fields. `nested` holds (finer, coarser) pairs."""
    variables: list[Variable] = []
    waiting = dict(fields)
    while waiting:
        label = next((x for x in waiting if not any(f in waiting for f, c in nested if c == x)), None)
        if label is None:
            raise SpecError(f"nested goes round in a circle among {list(waiting)}.")
        variable = _variable(label, waiting.pop(label))
        finer = [f for f, c in nested if c == label and f in fields]
        inner = [x for x in variables if x.levels.keys() & set(finer)]
        variables = [x for x in variables if not x.levels.keys() & set(finer)]
        variables.append(_around(inner, finer, variable, label) if inner else variable)
    return variables


def _variable(label: str, field: SimulatedField) -> Variable:
    m, u = field.chances()
    value_m, value_u, rarity = field.values()
    values = Ladder(rarity, value_m, value_u).merged(VALUE_GROUPS)
    levels = np.concatenate([np.zeros(len(values.m), int), np.arange(1, len(m))])
    return Variable(
        np.append(m[0] * values.m, m[1:]),
        np.append(u[0] * values.u, u[1:]),
        {label: levels},
        {label: Chances(tuple(field.m), tuple(field.u)).weights[levels]},
        {label: np.append(values.weight, np.zeros(len(m) - 1))},
    )


def _around(inner: Sequence[Variable], finer: Sequence[str], outer: Variable, label: str) -> Variable:
    """The outer field is equal whenever a finer one is. Otherwise it has the rest of its chances."""
    parts = [*inner, outer]
    shape = [len(part.m) for part in parts]
    if math.prod(shape) > JOINT_OUTCOMES:
        raise LimitError(
            f"The fields nested in {label!r} have too many outcomes. Leave out their frequencies."
        )
    places = np.indices(shape).reshape(len(parts), -1)
    columns: list[dict[str, Any]] = [
        {
            x: column[at]
            for part, at in zip(parts, places, strict=True)
            for x, column in getattr(part, name).items()
        }
        for name in ("levels", "standard", "rarity")
    ]
    forced = np.any([columns[0][x] == 0 for x in finer], axis=0)
    equal, chances = outer.levels[label] == 0, []
    for name in "mu":
        own = getattr(outer, name)
        within = np.prod([getattr(part, name)[at] for part, at in zip(inner, places, strict=False)], axis=0)
        taken = within[forced].sum() / len(own)
        if taken > own[equal].sum() + 1e-9:
            raise SpecError(
                f"{label!r} must agree at least as often as {list(finer)}, nested in it. Check {name}."
            )
        if_forced = own * equal / max(own[equal].sum(), 1e-300)
        otherwise = np.maximum(own - taken * if_forced, 0) / max(1 - taken, 1e-300)
        chances.append(within * np.where(forced, if_forced[places[-1]], otherwise[places[-1]]))
    return Variable(chances[0], chances[1], *columns)


def chance_of_rule(variables: Sequence[Variable], rule: Sequence[str]) -> tuple[float, float]:
    """That a match, and that a non-match, is equal on every field of a blocking rule."""
    meets = [(x, x.equal_on(rule)) for x in variables]
    m, u = np.prod([(x.m[equal].sum(), x.u[equal].sum()) for x, equal in meets], axis=0).clip(0, 1).tolist()
    return m, u


def ladder_of(
    variables: Sequence[Variable], weights: Sequence[Floats], rule: Sequence[str], min_weight: float
) -> Ladder:
    """The weights above a cut-off, among the pairs that meet a rule. Patterns are never enumerated."""
    total = Ladder(np.zeros(1), np.ones(1), np.ones(1))
    for variable, weight in zip(variables, weights, strict=True):
        meets = variable.equal_on(rule)
        m, u = (x[meets] / (x[meets].sum() or 1) for x in (variable.m, variable.u))
        part = Ladder(weight[meets], m, u).merged(4 * VALUE_GROUPS)
        total = total.plus(part).merged(PARTIAL_SUMS)
    above = total.weight > min_weight
    return Ladder(total.weight[above], total.m[above], total.u[above]).merged(CUT_OFFS)
