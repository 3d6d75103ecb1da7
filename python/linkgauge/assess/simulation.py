"""The simulation of a job that has been run: its parameters come from the model and the files."""

import dataclasses
import math

import numpy as np
import polars as pl

from linkgauge.base.arrays import Integers
from linkgauge.base.errors import SpecError
from linkgauge.estimators.replicates import Simulation
from linkgauge.estimators.simulated_fields import SimulatedField
from linkgauge.estimators.simulation import needs_no_pairs, simulate
from linkgauge.linkage.job import Job
from linkgauge.linkage.linkage import Linkage
from linkgauge.model.fit import Fit
from linkgauge.records.field import Field
from linkgauge.records.records import Records
from linkgauge.spec.chances import Chances
from linkgauge.spec.options import Rule
from linkgauge.spec.passes import Pass, WeightPass

BELOW_EVEN = 3.0
"""For a job without passes, how far the curve goes below the weight that makes a match as likely as not."""


def simulate_job(linkage: Linkage, replicates: int = 10) -> Simulation:
    job = linkage.job
    records, spec, rules = job.records, job.spec, list(map(job.records.labels_in, job.fit.pairs.rules))
    if not all(spec.exclusive):
        raise SpecError("The simulation covers only the 1:1 linkage of two files.")
    rows_a, rows_b = map(len, records.files)
    if not rows_a or not rows_b:
        raise SpecError("The simulation needs records in both files.")
    matches = min(linkage.gauge.matches.estimate or 0.0, rows_a, rows_b)
    labels = list(job.records.compare)
    named = [name for step in spec.passes for name in step.names] or [x for rule in rules for x in rule]
    fields = {name: _simulated(job, name) for name in dict.fromkeys([*labels, *named])}
    # A column and the label that compares it are one field under two names.
    own = {name: records.field(name).label for name in fields}
    aliases = {name: label for name, label in own.items() if name != label and label in fields}
    passes: list[Pass] = [
        dataclasses.replace(step, fields=step.fields or labels) if isinstance(step, WeightPass) else step
        for step in spec.passes
    ]
    even = None
    if not passes:
        blocked = [fields[x] for x in fields if all(x in rule for rule in rules)]
        known = sum(Chances(tuple(x.m), tuple(x.u)).weights[0] for x in blocked)
        even = math.log(rows_a * rows_b / max(matches, 1)) - float(known)
        passes = [WeightPass(block=rules, fields=labels, min_weight=even - BELOW_EVEN)]
    first = passes[0]
    by_blocks = isinstance(first, WeightPass) and needs_no_pairs(passes) and first.block[0]
    simulation = simulate(
        fields,
        passes,
        rows_a=rows_a,
        rows_b=rows_b,
        overlap=matches / rows_a,
        replicates=replicates,
        seed=spec.seed,
        block_sizes=_block_sizes(records, tuple(by_blocks)) if by_blocks else None,
        nested=aliases,
    )
    return simulation if even is None else simulation.at(even)


def _simulated(job: Job, name: str) -> SimulatedField:
    fit, records = job.fit, job.records
    place, field = records.field_of(name), records.field(name)
    modelled = place < len(records.fields)
    chances = fit.scorer.chances[place] if modelled else _measured(fit, field)
    m, u = np.array(chances.m), np.array(chances.u)
    if min(m.sum(), u.sum()) > 1 - 1e-6:
        # These are given that both values are present. The same share for both makes "missing" weigh 0.
        present = np.prod(field.counts[:, 1:].sum(axis=1) / field.counts.sum(axis=1))
        m, u = m / m.sum() * present, u / u.sum() * present
    by_value = modelled and fit.scorer.rarities[place].any()
    loosest = job.spec.loosest_agreement(name) or 0
    return SimulatedField(
        m.tolist(), u.tolist(), field.counts[:, 1:].sum(axis=0) if by_value else None, loosest + 1
    )


def _measured(fit: Fit, field: Field) -> Chances:
    """For a column outside the model: m among the probable pairs, and u among all the others."""
    codes = fit.pairs.records.codes[:, field.columns[0]]
    a, b = codes[fit.candidates.a], codes[fit.candidates.b]
    probability = fit.probability * ((a > 0) & (b > 0))
    matches, equal_matches = float(probability.sum()), float(probability[a == b].sum())
    in_a, in_b = field.counts[:, 1:].astype(float)
    u = float(np.clip((in_a @ in_b - equal_matches) / max(in_a.sum() * in_b.sum() - matches, 1), 0, 1))
    m = min(equal_matches / matches, 1.0) if matches else u
    return Chances((m, 1 - m), (u, 1 - u))


def _block_sizes(records: Records, rule: Rule) -> tuple[Integers, Integers]:
    keys = pl.DataFrame({str(column): records.codes[:, column] for column in records.columns_of(rule)})
    sizes = (
        keys.with_columns(in_a=pl.int_range(pl.len()) < len(records.files[0]))
        .filter(pl.min_horizontal(keys.columns) > 0)
        .group_by(keys.columns)
        .agg(a=pl.col("in_a").sum(), b=(~pl.col("in_a")).sum())
        .sort("a", "b")
    )
    return sizes["a"].to_numpy(), sizes["b"].to_numpy()
