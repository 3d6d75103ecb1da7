"""What the user asks of a plan: sizes, fields and strategies, checked once."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Floats
from linkgauge.base.errors import SpecError, nearest
from linkgauge.base.limits import SIMULATED_ROWS
from linkgauge.estimators.key_ranking import KeyChances
from linkgauge.estimators.simulated_fields import SimulatedField
from linkgauge.spec.compare import parse_comparison
from linkgauge.spec.comparisons import Comparison
from linkgauge.spec.options import DEFAULT_SEED, check_cut, plain
from linkgauge.spec.passes import Pass, WeightPass, parse_passes

DESCRIPTION = ("categories", "frequencies", "error_rate", "missing_rate")
MAIN = "main"
"""The name of the strategy that the plan's own `block` or `passes` give."""


class PlanOptions(TypedDict, total=False):
    """The keywords of `plan`. docs/planning.md describes them."""

    rows_a: int
    rows_b: int
    overlap: float | None
    compare: Mapping[str, Comparison | Mapping[str, Any]]
    nested: Mapping[str, str | Sequence[str]] | None
    block: Sequence[Sequence[str]] | None
    passes: Sequence[Pass | Mapping[str, Any]] | None
    strategies: Mapping[str, Mapping[str, Any]] | None
    min_weight: float | None
    min_precision: float | None
    replicates: int | None
    seed: int | None
    threads: int | None


@dataclass(frozen=True)
class PlanCut:
    min_weight: float | None = None
    min_precision: float | None = None

    def __post_init__(self) -> None:
        check_cut(self, min_weight=(-1e3, 1e3), min_precision=(0, 1))


@dataclass(frozen=True)
class PlannedField:
    simulated: SimulatedField
    present: tuple[float, float]
    """The shares of A and of B that have a value."""

    @property
    def key_chances(self) -> KeyChances:
        m, u = (min(sum(x[: self.simulated.agreeing]), 1) for x in (self.simulated.m, self.simulated.u))
        return KeyChances(m, u, *self.present)


@dataclass(frozen=True)
class Strategy:
    passes: tuple[Pass, ...]
    has_cut_offs: bool
    """False if only blocking rules were given, so that the cut-off is still to be chosen."""


@dataclass(frozen=True)
class PlanSpec:
    rows_a: int
    rows_b: int
    overlap: float
    fields: dict[str, PlannedField]
    nested: dict[str, tuple[str, ...]]
    strategies: dict[str, Strategy]
    cut: PlanCut
    replicates: int
    seed: int
    threads: int
    settings: dict[str, Any]

    @property
    def simulated(self) -> dict[str, SimulatedField]:
        return {label: field.simulated for label, field in self.fields.items()}


def parse_plan(options: Mapping[str, Any]) -> PlanSpec:
    validate.known_options("plan", options, PlanOptions.__annotations__)
    defaults = {"overlap": 1.0, "replicates": 10, "seed": DEFAULT_SEED}
    given: dict[str, Any] = defaults | {name: value for name, value in options.items() if value is not None}
    if absent := [name for name in ("rows_a", "rows_b", "compare") if name not in given]:
        raise SpecError(f"A plan must give {' and '.join(absent)}.")
    fields = {label: _field(label, x) for label, x in validate.table("compare", given["compare"]).items()}
    if not fields:
        raise SpecError("compare must name at least one field.")
    nested = {
        fine: validate.names(f"nested.{fine}", coarse)
        for fine, coarse in validate.table("nested", given.get("nested", {})).items()
    }
    strategies = _strategies(given)
    named = [name for each in strategies.values() for step in each.passes for name in step.names]
    for name in [*named, *nested, *(name for coarse in nested.values() for name in coarse)]:
        if name not in fields:
            raise SpecError(f"compare does not describe {name!r}.{nearest(name, fields)}")
    given["compare"] = {label: _without_values(each) for label, each in given["compare"].items()}
    return PlanSpec(
        rows_a=validate.whole("rows_a", given["rows_a"], 1, SIMULATED_ROWS),
        rows_b=validate.whole("rows_b", given["rows_b"], 1, SIMULATED_ROWS),
        overlap=validate.share("overlap", given["overlap"]),
        fields=fields,
        nested=nested,
        strategies=strategies,
        cut=PlanCut(given.get("min_weight"), given.get("min_precision")),
        replicates=validate.whole("replicates", given["replicates"], 1, 10_000),
        seed=validate.whole("seed", given["seed"]),
        threads=validate.whole("threads", given["threads"], 1, 1024) if "threads" in given else 0,
        settings={"verb": "plan", "version": _core.__version__} | plain(given),
    )


def _strategies(given: Mapping[str, Any]) -> dict[str, Strategy]:
    named = validate.table("strategies", given.get("strategies", {}))
    own = {name: given[name] for name in ("block", "passes") if name in given}
    if own and MAIN in named:
        raise SpecError(f"The plan's own block or passes are the strategy {MAIN!r}. Rename the other.")
    strategies = {}
    for name, each in (({MAIN: own} if own or not named else {}) | named).items():
        options = validate.table(f"Strategy {name!r}", each)
        validate.known_options(f"Strategy {name!r}", options, ["block", "passes"])
        if len(options) > 1:
            raise SpecError(f"Give strategy {name!r} block or passes, not both. A pass has its own block.")
        if "passes" in options:
            strategies[name] = Strategy(parse_passes("passes", options["passes"]), has_cut_offs=True)
        else:
            strategies[name] = Strategy((WeightPass(block=options.get("block", ())),), has_cut_offs=False)
    return strategies


def _field(label: str, given: Any) -> PlannedField:
    if isinstance(given, Mapping) and not given.keys() & {"m", "u"}:
        try:
            return _described(given)
        except SpecError as error:
            raise SpecError(f"compare.{label}: {error}") from error
    if isinstance(given, Mapping) and any(not isinstance(given.get(x, True), bool) for x in DESCRIPTION):
        raise SpecError(f"compare.{label}: give m and u, or a description such as categories, not both.")
    comparison = parse_comparison(label, given)
    if comparison.m is None or comparison.u is None:
        raise SpecError(f"compare.{label}: a plan needs both m and u, or categories and error_rate.")
    field = SimulatedField(comparison.m, comparison.u, agreeing=(comparison.loosest_agreement or 0) + 1)
    # m does not say which file lacks a value, so each is taken to lack it equally often.
    present = math.sqrt(min(sum(comparison.m), 1))
    return PlannedField(field, (present, present))


def _described(given: Mapping[str, Any]) -> PlannedField:
    validate.known_options("A field", validate.table("A field", given), [*DESCRIPTION, "m", "u"])
    if ("categories" in given) == ("frequencies" in given) or "error_rate" not in given:
        raise SpecError("give error_rate with either categories or frequencies, or else give m and u.")
    shares = _shares(given["frequencies"]) if "frequencies" in given else None
    if shares is None:
        chance = 1 / validate.whole("categories", given["categories"], 2)
    else:
        chance = float(shares @ shares)
    error = validate.share("error_rate", given["error_rate"])
    if 1 - error < chance:
        raise SpecError(f"an error_rate above {1 - chance:.3g} makes matches agree less than strangers do.")
    missing = given.get("missing_rate", 0)
    rates = missing if isinstance(missing, list | tuple) else [missing, missing]
    if len(rates) != 2:
        raise SpecError("missing_rate is one share, or a list of two: for file A and for file B.")
    in_a, in_b = (1 - validate.share("missing_rate", rate) for rate in rates)
    m, u = ((in_a * in_b * agree, in_a * in_b * (1 - agree)) for agree in (1 - error, chance))
    return PlannedField(SimulatedField(m, u, shares), (in_a, in_b))


def _shares(frequencies: Any) -> Floats:
    listed = list(frequencies.values()) if isinstance(frequencies, Mapping) else frequencies
    counts = validate.array("frequencies", listed, float)
    if counts.ndim != 1 or not np.isfinite(counts).all() or (counts < 0).any() or (counts > 0).sum() < 2:
        raise SpecError("frequencies must list the counts or shares of at least two values, none negative.")
    return counts / counts.sum()


def _without_values(field: Any) -> Any:
    """A field's options with frequencies as bare shares, since saved settings hold no field values."""
    if isinstance(field, Mapping) and "frequencies" in field and "m" not in field:
        return {**field, "frequencies": _shares(field["frequencies"]).tolist()}
    return field
