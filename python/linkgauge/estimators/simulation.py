"""Precision by simulation: section 4 of Chipperfield, Hansen and Rossiter."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import LimitError, SpecError, nearest
from linkgauge.base.limits import SIMULATED_FIELDS, SIMULATED_PAIRS, SIMULATED_ROWS
from linkgauge.estimators.replicates import Simulation
from linkgauge.estimators.simulated_fields import (
    Ladder,
    SimulatedField,
    Variable,
    chance_of_rule,
    ladder_of,
    variables_of,
)
from linkgauge.spec.passes import KeyPass, Pass, WeightPass, parse_passes

Nesting: TypeAlias = Mapping[str, str | Sequence[str]] | Sequence[Sequence[str]]
Blocks: TypeAlias = tuple[npt.NDArray[np.uint64], npt.NDArray[np.uint64], Floats]
"""Per block, its records in A and in B, and the share of its non-matches that are compared."""

HOPELESS_RIVALS = 30
"""A key under which a pair expects this many rivals is unique with a chance below 1e-13."""
STRATA = 32


def simulate(
    fields: Mapping[str, SimulatedField],
    passes: Sequence[Pass],
    *,
    rows_a: int,
    rows_b: int,
    overlap: float = 1.0,
    replicates: int = 10,
    seed: int = 1,
    block_sizes: tuple[npt.ArrayLike, npt.ArrayLike] | None = None,
    nested: Nesting | None = None,
) -> Simulation:
    """Draw the comparisons of two files from m and u, link them with the passes, and count the right links.

    `overlap` is the share of A that has a match in B. `block_sizes` gives each block's records in A and in B,
    for one greedy pass with one blocking rule. `nested` maps a field to the coarser ones that are equal
    whenever it is, as in `{"mesh_block": "area"}`, or lists chains from fine to coarse.
    """
    steps = parse_passes("passes", passes)
    fields = validate.table("fields", fields)
    rows_a = validate.whole("rows_a", rows_a, 1, SIMULATED_ROWS)
    rows_b = validate.whole("rows_b", rows_b, 1, SIMULATED_ROWS)
    replicates, seed = validate.whole("replicates", replicates, 1, 10_000), validate.whole("seed", seed)
    matches = round(validate.share("overlap", overlap) * rows_a)
    if matches > rows_b:
        raise SpecError(
            f"B has too few records for {matches:,} matches. Set overlap to at most {rows_b / rows_a:g}."
        )
    nesting = _nesting(nested)
    _check_fields(
        fields, [name for step in steps for name in step.names] + [x for pair in nesting for x in pair]
    )
    variables = variables_of(fields, nesting)
    last = next((step for step in reversed(steps) if isinstance(step, WeightPass)), None)
    ladder = Ladder(*np.zeros((3, 0)))
    if last:
        shared = [name for name in last.block[0] if all(name in rule for rule in last.block)]
        ladder = ladder_of(variables, _weights(variables, last, fields), shared, last.min_weight)
    if last and needs_no_pairs(steps):
        inside, u = chance_of_rule(variables, last.block[0])
        if block_sizes is None:
            blocks = _strata([fields[name] for name in last.block[0]], u, rows_a, rows_b)
        else:
            blocks = _given_blocks(block_sizes, rows_a, rows_b)
        flat = _core.simulate_ranks((ladder.m, ladder.u), blocks, (matches, inside), replicates, seed)
        by_weight = flat.astype(np.int64).reshape(replicates, len(ladder.m), 2)
        return Simulation(steps, matches, by_weight.sum(axis=1, keepdims=True), ladder.weight, by_weight)
    if block_sizes is not None:
        raise SpecError("block_sizes applies only to one greedy weight pass with one blocking rule.")
    tallies = _draw_and_link(fields, variables, steps, (rows_a, rows_b, matches), ladder, replicates, seed)
    by_pass, by_rung = np.split(tallies, [len(steps)], axis=1)
    return Simulation(steps, matches, by_pass, ladder.weight, by_rung[:, : len(ladder.m)])


def needs_no_pairs(passes: Sequence[Pass]) -> bool:
    """Whether the passes are one greedy pass with one rule, whose cost follows the records alone."""
    step = passes[0]
    return (
        len(passes) == 1 and isinstance(step, WeightPass) and step.assign == "greedy" and len(step.block) == 1
    )


def _nesting(nested: Nesting | None) -> list[tuple[str, str]]:
    if isinstance(nested, Mapping):
        return [
            (fine, coarse) for fine, outer in nested.items() for coarse in validate.names("nested", outer)
        ]
    chains = [validate.names("nested", chain) for chain in validate.items("nested", nested or ())]
    return [(chain[i], chain[i + 1]) for chain in chains for i in range(len(chain) - 1)]


def _check_fields(fields: Mapping[str, SimulatedField], named: Sequence[str]) -> None:
    if not fields or not all(isinstance(field, SimulatedField) for field in fields.values()):
        raise SpecError("fields must map at least one name to a SimulatedField.")
    if len(fields) > SIMULATED_FIELDS:
        raise LimitError(f"A simulation takes at most {SIMULATED_FIELDS} fields. Leave some out.")
    for name in named:
        if name not in fields:
            raise SpecError(f"There are no m and u for {name!r}.{nearest(name, fields)}")


def _weights(
    variables: Sequence[Variable], step: WeightPass, fields: Mapping[str, SimulatedField]
) -> list[Floats]:
    labels = step.weighed(list(fields))
    return [variable.weights(labels, step.frequencies) for variable in variables]


def _given_blocks(sizes: tuple[npt.ArrayLike, npt.ArrayLike], rows_a: int, rows_b: int) -> Blocks:
    both = validate.array("block_sizes", sizes, float)
    if both.ndim != 2 or len(both) != 2 or not ((both >= 0) & (both == both.round())).all():
        raise SpecError("block_sizes must be two lists of counts of one length, for A and for B.")
    if (both.sum(axis=1) > (rows_a, rows_b)).any():
        raise SpecError("block_sizes must not add up to more than rows_a and rows_b.")
    a, b = np.ascontiguousarray(both, np.uint64)
    return a, b, np.ones(len(a))


def _strata(blocked_on: Sequence[SimulatedField], u: float, rows_a: int, rows_b: int) -> Blocks:
    """Blocks of about one size as one stratum, in which a non-match shares a block by chance."""
    strata = Ladder(np.zeros(1), np.ones(1), np.ones(1))
    for field in blocked_on:
        of_records, of_pairs, rarity = field.values()
        values = Ladder(rarity, of_records, of_pairs).merged(STRATA)
        strata = strata.plus(values).merged(STRATA)
    ends = strata.m.cumsum()
    a, b = (
        np.diff((ends / ends[-1] * rows).round(), prepend=0).astype(np.uint64) for rows in (rows_a, rows_b)
    )
    return a, b, np.clip(u * strata.u / strata.m**2, 1e-300, 1)


def _draw_and_link(
    fields: Mapping[str, SimulatedField],
    variables: Sequence[Variable],
    steps: Sequence[Pass],
    files: tuple[int, int, int],
    ladder: Ladder,
    replicates: int,
    seed: int,
) -> Integers:
    # A field has two flags: one for being equal, as blocks need, and the next for agreeing in a key.
    equal = {label: 1 << 2 * place for place, label in enumerate(fields)}

    def flags(variable: Variable) -> list[int]:
        return [
            sum(
                equal[x] * (int(level[o] == 0) + 2 * int(level[o] < fields[x].agreeing))
                for x, level in variable.levels.items()
            )
            for o in range(len(variable.m))
        ]

    drawn = [(x.m.tolist(), x.u.tolist(), flags(x)) for x in variables]
    passes: list[tuple[list[int], tuple[list[list[float]], float, bool] | None]] = []
    for step in steps:
        if isinstance(step, KeyPass):
            rivals = chance_of_rule(variables, step.key)[1] * (files[0] + files[1] - 2)
            passes.append(([] if rivals > HOPELESS_RIVALS else [sum(2 * equal[x] for x in step.key)], None))
        else:
            weights = [each.tolist() for each in _weights(variables, step, fields)]
            rules = [sum(equal[x] for x in rule) for rule in step.block]
            passes.append((rules, (weights, step.min_weight, step.assign == "optimal")))
    floors = ((ladder.weight[1:] + ladder.weight[:-1]) / 2).tolist()
    flat = _core.simulate_passes(drawn, passes, files, floors, SIMULATED_PAIRS, replicates, seed)
    return flat.astype(np.int64).reshape(replicates, -1, 2)
