"""Fits the model of one file, and sorts its records into units."""

import math
from functools import partial

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats
from linkgauge.base.estimate import Estimate
from linkgauge.base.progress import progress_bar
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.duplicates import Duplicates, fit_duplicates
from linkgauge.model.fit import LEAST_CANDIDATE, Fit, doubts_about, weakness
from linkgauge.model.gauge import Gauge, match_bounds
from linkgauge.model.joint import Joint, fit_joint
from linkgauge.model.likeness import identity_fields
from linkgauge.model.matching import pattern_ratios, starting_agreement
from linkgauge.model.parameters import Model
from linkgauge.model.relatives import PairsInFile
from linkgauge.model.series import allow_for_series
from linkgauge.model.units import Units, find_units, per_unit, suspect_pairs
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared
from linkgauge.records.records import pair_count
from linkgauge.records.warnings import field_warnings

CAUTION = 4.0
"""A pair is given the probability of its weakest merge, which overstates the doubt about large units."""


def fit_one_file(pairs: Pairs, given: Model | None = None, *, progress: bool | None = None) -> Fit:
    kept, scorer, model = pairs.kept, pairs.scorer, given
    joint = fit_joint(scorer, pairs.nested)
    within = PairsInFile(pairs.records.rows(0), kept, joint.offsets(kept))
    with progress_bar("Fitting", None, "rounds", progress) as report:
        if model is None:
            fitted = fit_duplicates(pairs, within, starting_agreement(scorer), learn=True, report=report)
            model = to_model(scorer, fitted.matching.agreement, pairs.rules, None)
        found = fit_duplicates(pairs, within, to_agreement(model, scorer), learn=False, report=report)
    matching, evidence = found.matching, found.evidence
    plain, log_prior = scorer.with_m(matching.agreement.m), math.log(matching.prior_odds)
    if not pairs.hand_written:
        evidence = allow_for_series(plain, kept, per_unit(kept, evidence, matching), matching)
    units = find_units(plain, kept, evidence, log_prior, pairs.allows)
    table = pl.concat([units.inside, units.across.filter(pl.col("probability") >= LEAST_CANDIDATE)])
    candidates = scorer.compare(table["a"].to_numpy(), table["b"].to_numpy())
    probability, doubts = table["probability"].to_numpy(), doubts_about(pairs, given)
    gauge = _gauge(pairs, found, units, candidates, probability, within.pairs if doubts else None)
    warnings = (
        *field_warnings(pairs.records),
        *(doubts or weakness(gauge, probability) or _suspicion(gauge)),
    )
    published, judge = scorer.published(matching.agreement.m), partial(_judge, pairs, joint, found)
    return Fit(
        pairs,
        model,
        published,
        candidates,
        probability,
        judge,
        gauge,
        warnings,
        np.arange(units.inside.height),
    )


def _judge(pairs: Pairs, joint: Joint, found: Duplicates, others: Compared) -> Floats:
    ratios = pattern_ratios(pairs.scorer, found.matching.agreement, others.patterns)[others.pattern]
    ratios = ratios + found.relations.allow(others, joint.offsets(others))
    odds = np.exp(np.minimum(ratios + math.log(found.matching.prior_odds), 600))
    return odds / (1 + odds) * pairs.allows(others.a, others.b)


def _suspicion(gauge: Gauge) -> list[QualityWarning]:
    text = (
        f"About {gauge.suspect:.0%} of the links may join related records, such as twins or a recurring "
        "series, which one file cannot tell from duplicates. The intervals allow for that, and the "
        "estimates do not."
    )
    return [] if gauge.suspect < 0.04 else [QualityWarning("related_records", text)]


def _gauge(
    pairs: Pairs,
    found: Duplicates,
    units: Units,
    candidates: Compared,
    probability: Floats,
    most: float | None,
) -> Gauge:
    """With `most`, nothing is known but that the matches are no more."""
    matching = found.matching
    related = float(found.relations.shares.sum()) * pair_count(*pairs.records.pool)
    # Clusters correct the count of the kept matches, and the unseen ones stay in proportion.
    corrected = units.kept_matches / max(matching.probability.sum(dtype=float), 1e-9)
    matches = max(matching.matches * corrected, float(probability.sum()))
    if most is not None:
        return Gauge(Estimate(matches, 0.0, most), trusted=False)
    scorer, sure = pairs.scorer, float(probability[probability > 0.5].sum())
    erring, outsized = suspect_pairs(units, candidates, scorer, identity_fields(scorer, pairs.nested))
    # Twins and namesakes are to be feared only as far as the file holds related records at all.
    erring *= min(related / max(sure, 1), 1)
    bounds = match_bounds(matches, sure, matching.variance, math.inf, suspect=erring + outsized)
    return Gauge(bounds, suspect=(erring + outsized) / max(sure, 1), caution=CAUTION)
