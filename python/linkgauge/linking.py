"""Linking two files."""

import math
from typing import Unpack

import numpy as np
import polars as pl

from linkgauge import _core
from linkgauge.arrays import Floats
from linkgauge.errors import SpecError
from linkgauge.job import Job, keep_pairs, open_job, using_threads
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.joint import fit_joint
from linkgauge.model.matching import Evidence, Matching, match, starting_agreement
from linkgauge.model.parameters import Model
from linkgauge.model.relatives import allow_for_relatives, pairs_within
from linkgauge.model.scorer import Kept
from linkgauge.progress import progress_bar
from linkgauge.quality import Estimate, Gauge, match_bounds
from linkgauge.results import Result
from linkgauge.spec import Cut, LinkOptions, parse_spec
from linkgauge.tables.inspect import field_warnings
from linkgauge.tables.read import Source

LEAST_CANDIDATE = 1e-4
"""Less likely pairs are left out of the result."""
JUST_BELOW_ONE = 1 - 1e-9
"""Keeps rounding from making a link certain, or from lifting an even tie to the default cut-off."""


def link(a: Source, b: Source, **options: Unpack[LinkOptions]) -> Result:
    """Find the records of two files that are the same unit, and estimate how good the links are.

    `a` and `b` are paths, or pandas, polars or Arrow tables. The main keywords are:

    - `compare`: label to comparison, such as `{"surname": "name", "height": Number(within=2)}`.
    - `block`: rules, each a list of columns. A pair is looked at if it agrees on all columns of any rule.
    - `id`: the column that names each record. Left out, row numbers do.
    - `min_probability` or `min_precision`: where to cut. The default is probability above 0.5.

    docs/reference.md has the rest.
    """
    spec = parse_spec("link", ["a", "b"], options)
    with using_threads(spec.threads):
        job = open_job([a, b], spec)
        evidence = _evidence(job, keep_pairs(job))
        model, matching = _fit(job, evidence)
        gauge, doubts = _gauge(job, evidence, matching)
        pairs = _ranked_pairs(job, model, evidence.kept, matching.probability)
    warnings = (*field_warnings(job.encoded), *doubts, *_ties(pairs))
    ids = tuple(file.ids for file in job.encoded.files)
    return Result(model, pairs, ids, gauge, Cut(0.5) if spec.cut == Cut() else spec.cut, warnings)


def _evidence(job: Job, kept: Kept) -> Evidence:
    spec, (a, b) = job.spec, job.encoded.files
    known = None if spec.overlap is None else spec.overlap * len(a)
    if known and spec.exclusive[1] and known > len(b) + 0.5:
        raise SpecError(
            f"An overlap of {spec.overlap:g} is {known:,.0f} matches, but {b.name} has {len(b):,} records."
        )
    offset = kept.rarity
    # A hand-written model says that fields are independent.
    if len(kept) and (spec.model is None or spec.model.fitted):
        joint = fit_joint(job.encoded, spec.seed)
        within = [pairs_within(job.sieve, joint, file) for file in (0, 1) if spec.exclusive[1 - file]]
        offset = allow_for_relatives(kept, joint.offsets(kept), within, job.sieve, joint, job.sample)
    if job.condition and len(kept) and job.condition.columns.isdisjoint(x.name for x in job.encoded.fields):
        # Every match meets the condition, so meeting it is evidence, as far as random pairs do not.
        met = job.condition.holds(job.sample.a, job.sample.b)
        offset = offset - np.float32(math.log((met.sum() + 1) / (len(met) + 1)))
    return Evidence(kept, offset, job.sieve, job.sample, (len(a), len(b)), spec.exclusive, known, spec.seed)


def _fit(job: Job, evidence: Evidence) -> tuple[Model, Matching]:
    """Fit a model unless the job has one, then apply it: so a saved model gives the same result again."""
    scorer, model, most = job.sieve.scorer, job.spec.model, evidence.most_matches
    if not len(evidence.kept):
        start = starting_agreement(scorer)
        return model or to_model(scorer, start, job.rules, 0.5), Matching(start, 0.0, np.zeros(0), True)
    with progress_bar("Fitting", None, "rounds", job.spec.progress) as report:
        if model is None:
            fitted = match(evidence, starting_agreement(scorer), most / 2, learn=True, report=report)
            model = to_model(scorer, fitted.agreement, job.rules, fitted.matches / most)
        matches = most * min(model.match_share or 0.5, 1)
        return model, match(evidence, to_agreement(model, scorer), matches, learn=False, report=report)


def _gauge(job: Job, evidence: Evidence, matching: Matching) -> tuple[Gauge, list[str]]:
    most, known = evidence.most_matches, evidence.known_matches
    if empty := [file.name for file in job.encoded.files if not len(file)]:
        return Gauge(Estimate(0.0, 0.0, 0.0)), [f"{empty[0]} has no records."]
    sure = float(matching.probability[matching.probability > 0.5].sum(dtype=float))
    doubts = []
    if not len(evidence.kept):
        doubts.append("No pair is both in a block and alike enough to be a match.")
    elif job.spec.model is None and min(evidence.sizes) < 20:
        doubts.append("There are too few records to fit a model, so the quality of the links is unknown.")
    elif job.spec.model is None and sum(field.informative for field in job.encoded.fields) < 3:
        doubts.append(
            "Fewer than three fields cannot support a model, so the quality of the links is unknown."
        )
    trusted = not doubts
    if len(evidence.kept) and sure < max(1, 0.002 * most):
        doubts.append("Almost no likely links were found. The files may have nobody in common.")
    matches = match_bounds(matching.matches, sure, most) if trusted else Estimate(matching.matches, 0.0, most)
    if known is not None:
        if not (matches.low or 0) * 0.99 <= known <= (matches.high or 0) * 1.01:
            doubts.append(
                f"The overlap given is {known:,.0f} matches, but the data suggest {matches.show(',.0f')}."
            )
        matches = Estimate(known, known, known)
    return Gauge(matches, trusted), doubts


def _ranked_pairs(job: Job, model: Model, kept: Kept, probability: Floats) -> pl.DataFrame:
    likely = np.flatnonzero(probability >= LEAST_CANDIDATE)
    kept, probability = kept[likely], probability[likely].astype(float) * JUST_BELOW_ONE
    assigned = _core.assign_greedy(kept.a, kept.b, probability, job.spec.exclusive, job.spec.seed)
    rest = np.delete(np.arange(len(kept)), assigned)
    order = np.concatenate([assigned, rest[np.argsort(-probability[rest], kind="stable")]])
    encoded, scorer = job.encoded, job.sieve.scorer.with_m(to_agreement(model, job.sieve.scorer).m)
    if encoded.compared < len(encoded.fields):
        scorer = scorer.only(range(encoded.compared))
        kept = scorer.compare(kept.a, kept.b)
    a, b = encoded.files
    columns = {
        "a": a.order[kept.a],
        "b": b.order[kept.b - len(a)],
        "weight": scorer.weights(kept),
        "probability": probability,
    }
    return pl.DataFrame(columns)[order].with_columns(
        pass_number=pl.lit(1, pl.Int32), assigned=pl.int_range(pl.len()) < len(assigned)
    )


def _ties(pairs: pl.DataFrame) -> list[str]:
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
    if not tied:
        return []
    return [f"Records tied between equally good partners: {tied:,}. The candidates list them."]
