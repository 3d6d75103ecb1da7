"""Chooses a job's links: by the model, by passes, or as given. One model judges them all."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.base.errors import SpecError
from linkgauge.base.threads import using_threads
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.job import Job
from linkgauge.linkage.linkage import Linkage, inputs_of
from linkgauge.linkage.pass_table import PassTally
from linkgauge.linkage.passes import run_passes
from linkgauge.model.fit import Fit
from linkgauge.pairs.scorer import Compared
from linkgauge.spec.options import Cut, plain
from linkgauge.spec.passes import Pass, parse_passes

JUST_BELOW_ONE = 1 - 1e-9
"""Keeps rounding from making a link certain, or from lifting an even tie to the default cut-off."""


def by_model(job: Job) -> Linkage:
    fit = job.fit
    return _linkage(job, _ranked(fit, fit.candidates, fit.probability, fit.assigned), Cut(0.5))


def by_passes(job: Job) -> Linkage:
    tally = PassTally(job)
    ranked = _with_candidates(job.fit, *run_passes(job, job.spec.passes, tally.add))
    return _linkage(job, ranked, Cut(0.0), passes=tally.table(ranked))


def by_other_passes(job: Job, passes: Sequence[Pass | Mapping[str, Any]]) -> Linkage:
    steps = parse_passes("passes", passes)
    if not all(job.spec.exclusive):
        raise SpecError("Passes link two files one to one, so they need such a job.")
    settings = job.spec.settings | {"passes": plain(steps)}
    with using_threads(job.spec.threads):
        return by_passes(
            Job(dataclasses.replace(job.spec, passes=steps, cut=Cut(), settings=settings), job.fit)
        )


def as_given(job: Job, links: pl.DataFrame) -> Linkage:
    """`links` has the input rows `a` and `b`, and may have `pass_number`."""
    a, b = job.records.at_input_rows(links)
    numbers = links["pass_number"].fill_null(1).to_numpy() if "pass_number" in links else np.ones(len(a), int)
    return _linkage(job, _with_candidates(job.fit, np.minimum(a, b), np.maximum(a, b), numbers), Cut(0.0))


def _linkage(job: Job, ranked: pl.DataFrame, default_cut: Cut, **tables: pl.DataFrame) -> Linkage:
    spec, fit = job.spec, job.fit
    cut = default_cut if spec.cut == Cut() else spec.cut
    warnings = (*fit.warnings, *(_ties(ranked) if any(spec.exclusive) else []))
    return Linkage(
        fit.model,
        ranked,
        job.records.ids,
        fit.gauge,
        cut,
        warnings,
        spec.settings,
        {},
        tables,
        job,
        inputs_of(job.records),
    )


def _ranked(
    fit: Fit, pairs: Compared, probability: Floats, chosen: Integers, pass_number: Integers | int = 1
) -> pl.DataFrame:
    """The `chosen` pairs, which are sorted best first, and then the rest."""
    rest = np.delete(np.arange(len(pairs)), chosen)
    order = np.concatenate([chosen, rest[np.argsort(-probability[rest], kind="stable")]])
    records, scorer = fit.pairs.records, fit.scorer
    if records.compared < len(records.fields):
        scorer = scorer.only(range(records.compared))
        pairs = scorer.compare(pairs.a, pairs.b)
    input_rows = np.concatenate([file.order for file in records.files])
    columns = {
        "a": input_rows[pairs.a],
        "b": input_rows[pairs.b],
        "weight": scorer.weights(pairs),
        "probability": probability * JUST_BELOW_ONE,
        "pass_number": np.full(len(pairs), pass_number, np.int32),
        "pattern": pairs.patterns[:, : records.compared].take(pairs.pattern, axis=0),
    }
    return pl.DataFrame(columns)[order].with_columns(assigned=pl.int_range(pl.len()) < len(chosen))


def _with_candidates(fit: Fit, a: Rows, b: Rows, pass_number: Integers) -> pl.DataFrame:
    """These links, whatever made them, then the candidates that they leave out, which are in no pass."""
    known = pl.DataFrame({"a": fit.candidates.a, "b": fit.candidates.b, "probability": fit.probability})
    links = pl.DataFrame({"a": a, "b": b, "pass_number": pass_number})
    table = links.join(known, on=["a", "b"], how="full", coalesce=True).sort("a", "b")
    pairs = fit.scorer.compare(table["a"].to_numpy(), table["b"].to_numpy())
    probability = table["probability"].to_numpy(writable=True)
    if (unknown := np.isnan(probability)).any():
        probability[unknown] = fit.judge(pairs[unknown])
    chosen = table["pass_number"].is_not_null().arg_true().to_numpy()
    chosen = chosen[np.argsort(-probability[chosen], kind="stable")]
    ranked = _ranked(fit, pairs, probability, chosen, table["pass_number"].fill_null(0).to_numpy())
    return ranked.with_columns(pass_number=pl.when("assigned").then("pass_number"))


def _ties(pairs: pl.DataFrame) -> list[QualityWarning]:
    even = pairs.filter(pl.col("probability").is_between(0.05, 0.5)).with_columns(
        pl.col("probability").round(6)
    )
    tied = sum(
        even.group_by(side, "probability")
        .len()
        .filter(pl.col("len") > 1, pl.col("len") * pl.col("probability") > 0.9)
        .height
        for side in "ab"
    )
    text = f"Records tied between equally good partners: {tied:,}. The candidates list them."
    return [QualityWarning("ties", text)] if tied else []
