"""Simulates one strategy of a plan."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np

from linkgauge.assess.planning.forecasts import Forecast
from linkgauge.assess.planning.spec import PlanSpec, Strategy
from linkgauge.base.limits import SIMULATED_PAIRS
from linkgauge.estimators.key_ranking import KeyChances
from linkgauge.estimators.simulated_fields import chance_of_rule, ladder_of, variables_of
from linkgauge.estimators.simulation import needs_no_pairs, simulate
from linkgauge.spec.passes import KeyPass, WeightPass, last_weight_pass

NO_CUT_OFF = -1e3
RIVALS_PER_RECORD = 5


def forecast(spec: PlanSpec, strategy: Strategy) -> Forecast:
    passes = list(strategy.passes)
    if last := last_weight_pass(passes):
        place, step = last
        lowest = step.min_weight if strategy.has_cut_offs else _lowest_cut_off(spec, step)
        if spec.cut.min_weight is not None:
            lowest = min(lowest, spec.cut.min_weight)
        passes[place] = dataclasses.replace(step, min_weight=lowest)
    simulation = simulate(
        spec.simulated,
        passes,
        rows_a=spec.rows_a,
        rows_b=spec.rows_b,
        overlap=spec.overlap,
        replicates=spec.replicates,
        seed=spec.seed,
        nested=spec.nested,
    )
    closed_forms = [_key_precision(spec, x.key) if isinstance(x, KeyPass) else None for x in passes]
    return Forecast(simulation, strategy.has_cut_offs, closed_forms)


def _lowest_cut_off(spec: PlanSpec, step: WeightPass) -> float:
    """Where the curve ends. Several rules need their pairs drawn, so it ends where those grow too many."""
    if needs_no_pairs([step]):
        return NO_CUT_OFF
    nesting = [(fine, coarse) for fine, outer in spec.nested.items() for coarse in outer]
    variables = variables_of(spec.simulated, nesting)
    weights = [each.weights(step.weighed(list(spec.fields)), step.frequencies) for each in variables]
    allowed = min(RIVALS_PER_RECORD * spec.rows_a, SIMULATED_PAIRS / 4) / len(step.block)
    lowest = NO_CUT_OFF
    for rule in step.block:
        ladder = ladder_of(variables, weights, rule, NO_CUT_OFF)
        pairs = ladder.u.cumsum() * chance_of_rule(variables, rule)[1] * spec.rows_a * spec.rows_b
        too_many = ladder.weight[pairs > allowed]
        lowest = max(lowest, float(np.max(too_many + 1e-6, initial=NO_CUT_OFF)))
    return lowest


def _key_precision(spec: PlanSpec, key: Sequence[str]) -> float | None:
    """Of the links that the key would make if it came first."""
    implied: set[str] = set()
    finer = set(key)
    while finer := {coarse for fine in finer for coarse in spec.nested.get(fine, ())} - implied:
        implied |= finer
    whole = KeyChances.of_key([spec.fields[name].key_chances for name in key if name not in implied])
    precision = whole.precision(spec.rows_a, spec.rows_b, min(spec.overlap, spec.rows_b / spec.rows_a))
    return None if math.isnan(precision) else precision
