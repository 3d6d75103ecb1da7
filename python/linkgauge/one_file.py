"""Fits the model of one file, and sorts its records into units."""

import math

import numpy as np
import polars as pl

from linkgauge.arrays import Floats
from linkgauge.fit import LEAST_CANDIDATE, Fit, doubts_about
from linkgauge.job import Job, keep_pairs
from linkgauge.model.agreement import Agreement
from linkgauge.model.chance import mask_chances
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.joint import fit_joint
from linkgauge.model.kinds import Kinds, fit_kinds, identity_fields
from linkgauge.model.matching import Evidence, Matching, match, pattern_ratios, starting_agreement
from linkgauge.model.scorer import Kept
from linkgauge.model.series import allow_for_series
from linkgauge.model.units import find_units, per_unit, suspect_pairs
from linkgauge.progress import progress_bar
from linkgauge.quality import Estimate, Gauge, match_bounds
from linkgauge.tables.inspect import field_warnings


def fit_one_file(job: Job) -> tuple[Fit, int]:
    """The fit, and how many of its candidates, from the first, are the pairs inside clusters."""
    kept, scorer, model = keep_pairs(job), job.sieve.scorer, job.spec.model
    records = len(job.encoded.codes)
    pairs = records * (records - 1) / 2
    joint = fit_joint(scorer, job.nested, job.spec.seed)
    unrelated = joint.offsets(kept) if job.spec.adapts else kept.rarity
    exposure: Floats = np.zeros(len(kept.patterns))
    if len(kept):
        exposure = mask_chances(kept.patterns, job.sample, job.encoded, floor=0.5) * job.sieve.visibility(
            kept.patterns
        )

    def stage(agreement: Agreement, *, learn: bool) -> tuple[Kinds, Floats, Matching]:
        ratios = pattern_ratios(scorer, agreement, kept.patterns)
        kinds, matches = fit_kinds(kept, unrelated, ratios, exposure, scorer, job.nested, pairs)
        offset = kinds.allow(kept, unrelated) if job.spec.adapts else unrelated
        sizes = (records, (records - 1) / 2)
        evidence = Evidence(
            kept,
            offset,
            job.sieve,
            job.sample,
            sizes,
            (False, False),
            None,
            job.nested,
            job.spec.adapts,
            job.spec.seed,
        )
        return kinds, offset, match(evidence, agreement, max(matches, 1), learn=learn, report=report)

    with progress_bar("Fitting", None, "rounds", job.spec.progress) as report:
        if model is None:
            agreement = stage(starting_agreement(scorer), learn=True)[2].agreement
            model = to_model(scorer, agreement, job.rules, None)
        kinds, offset, matching = stage(to_agreement(model, scorer), learn=False)

    plain = scorer.with_m(matching.agreement.m)
    log_prior = math.log(matching.prior_odds)
    evidence: Floats = (np.log(matching.pattern_odds) - log_prior).astype(np.float32)[kept.pattern] + offset
    if job.spec.adapts:
        evidence = allow_for_series(plain, kept, per_unit(kept, evidence, matching), matching.partners)
    allowed = job.condition.holds if job.condition else None
    units = find_units(plain, kept, evidence, log_prior, allowed)
    candidates = pl.concat([units.inside, units.across.filter(pl.col("probability") >= LEAST_CANDIDATE)])

    def judge(others: Kept) -> Floats:
        ratios = pattern_ratios(scorer, matching.agreement, others.patterns)[others.pattern]
        odds = np.exp(np.minimum(ratios + kinds.allow(others, joint.offsets(others)) + log_prior, 600))
        return odds / (1 + odds) * (job.condition.holds(others.a, others.b) if job.condition else 1)

    probability = candidates["probability"].to_numpy()
    sure = float(probability[probability > 0.5].sum())
    matches = max(
        matching.matches * units.kept_matches / max(matching.probability.sum(dtype=float), 1e-9),
        float(probability.sum()),
    )
    doubts = doubts_about(job, kept)
    compared = scorer.compare(candidates["a"].to_numpy(), candidates["b"].to_numpy())
    suspect = suspect_pairs(units, compared, scorer, identity_fields(scorer, job.nested))
    bounds = Estimate(matches, 0.0, pairs) if doubts else match_bounds(matches, max(sure - suspect, 0), pairs)
    gauge = Gauge(bounds, not doubts, suspect / max(sure, 1), caution=4.0)
    warnings = (*field_warnings(job.encoded), *doubts)
    return Fit(
        job, model, scorer.published(matching.agreement.m), compared, probability, judge, gauge, warnings
    ), units.inside.height
