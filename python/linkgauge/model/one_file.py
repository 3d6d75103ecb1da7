"""Fits the model of one file, and sorts its records into units."""

import math

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats
from linkgauge.base.progress import progress_bar
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.duplicates import Duplicates, fit_duplicates
from linkgauge.model.fit import LEAST_CANDIDATE, Fit, doubts_about, weakness
from linkgauge.model.gauge import Estimate, Gauge, match_bounds
from linkgauge.model.joint import fit_joint
from linkgauge.model.likeness import identity_fields
from linkgauge.model.matching import pattern_ratios, starting_agreement
from linkgauge.model.relatives import Within
from linkgauge.model.series import allow_for_series
from linkgauge.model.units import Units, find_units, per_unit, suspect_pairs
from linkgauge.pairs.scorer import Kept
from linkgauge.pairs.search import Job, keep_pairs
from linkgauge.records.warnings import field_warnings

CAUTION = 4.0
"""A pair is given the probability of its weakest merge, which overstates the doubt about large units."""


def fit_one_file(job: Job) -> Fit:
    (kept, rule_pairs), scorer, model = keep_pairs(job), job.sieve.scorer, job.spec.model
    joint = fit_joint(scorer, job.nested, job.spec.seed)
    within = Within(job.encoded.rows(0), kept, joint.offsets(kept))
    with progress_bar("Fitting", None, "rounds", job.spec.progress) as report:
        if model is None:
            fitted = fit_duplicates(job, within, starting_agreement(scorer), learn=True, report=report)
            model = to_model(scorer, fitted.matching.agreement, job.rules, None)
        pairs = fit_duplicates(job, within, to_agreement(model, scorer), learn=False, report=report)
    matching, evidence = pairs.matching, pairs.evidence
    plain, log_prior = scorer.with_m(matching.agreement.m), math.log(matching.prior_odds)
    if job.spec.adapts:
        evidence = allow_for_series(plain, kept, per_unit(kept, evidence, matching), matching)
    units = find_units(plain, kept, evidence, log_prior, job.condition.holds if job.condition else None)

    def judge(others: Kept) -> Floats:
        ratios = pattern_ratios(scorer, matching.agreement, others.patterns)[others.pattern]
        odds = np.exp(np.minimum(ratios + pairs.kinds.allow(others, joint.offsets(others)) + log_prior, 600))
        return odds / (1 + odds) * (job.condition.holds(others.a, others.b) if job.condition else 1)

    table = pl.concat([units.inside, units.across.filter(pl.col("probability") >= LEAST_CANDIDATE)])
    candidates, probability = (
        scorer.compare(table["a"].to_numpy(), table["b"].to_numpy()),
        table["probability"].to_numpy(),
    )
    doubts = doubts_about(job, kept)
    gauge = _gauge(job, pairs, units, candidates, probability, within.pairs if doubts else None)
    warnings = (*field_warnings(job.encoded), *(doubts or weakness(gauge, probability) or _suspicion(gauge)))
    published, clustered = scorer.published(matching.agreement.m), np.arange(units.inside.height)
    return Fit(job, model, published, candidates, probability, judge, gauge, warnings, rule_pairs, clustered)


def _suspicion(gauge: Gauge) -> list[str]:
    if gauge.suspect < 0.04:
        return []
    return [
        f"About {gauge.suspect:.0%} of the links may join related records, such as twins or a recurring "
        "series, which one file cannot tell from duplicates. The intervals allow for that, and the "
        "estimates do not."
    ]


def _gauge(
    job: Job, pairs: Duplicates, units: Units, candidates: Kept, probability: Floats, most: float | None
) -> Gauge:
    """With `most`, nothing is known but that the matches are no more."""
    matching, records = pairs.matching, len(job.encoded.codes)
    related = float(pairs.kinds.shares.sum()) * records * (records - 1) / 2
    # Clusters correct the count of the kept matches, and the unseen ones stay in proportion.
    corrected = units.kept_matches / max(matching.probability.sum(dtype=float), 1e-9)
    matches = max(matching.matches * corrected, float(probability.sum()))
    if most is not None:
        return Gauge(Estimate(matches, 0.0, most), trusted=False)
    scorer, sure = job.sieve.scorer, float(probability[probability > 0.5].sum())
    erring, outsized = suspect_pairs(units, candidates, scorer, identity_fields(scorer, job.nested))
    # Twins and namesakes are to be feared only as far as the file holds related records at all.
    erring *= min(related / max(sure, 1), 1)
    bounds = match_bounds(matches, sure, matching.variance, math.inf, suspect=erring + outsized)
    return Gauge(bounds, suspect=(erring + outsized) / max(sure, 1), caution=CAUTION)
