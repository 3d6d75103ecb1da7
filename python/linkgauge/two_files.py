"""Fits the model of two files."""

import math
from collections.abc import Callable

import numpy as np

from linkgauge.arrays import Floats
from linkgauge.errors import SpecError
from linkgauge.fit import LEAST_CANDIDATE, Fit, doubts_about
from linkgauge.job import Job, keep_pairs
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.joint import fit_joint
from linkgauge.model.matching import Evidence, Matching, match, pattern_ratios, starting_agreement
from linkgauge.model.parameters import Model
from linkgauge.model.relatives import allow_for_relatives, pairs_within
from linkgauge.model.scorer import Kept
from linkgauge.progress import progress_bar
from linkgauge.quality import Estimate, Gauge, match_bounds
from linkgauge.tables.inspect import field_warnings


def fit_two_files(job: Job) -> Fit:
    kept, offsets = keep_pairs(job), _offsets(job)
    evidence = _evidence(job, kept, offsets(kept) if len(kept) else kept.rarity)
    model, matching = _fit_and_apply(job, evidence)
    gauge, doubts = _gauge(job, evidence, matching)
    scorer, exclusive = job.sieve.scorer, job.spec.exclusive

    def judge(pairs: Kept) -> Floats:
        """A pair that was not kept can be a match only as far as its records have no kept partner."""
        ratios = pattern_ratios(scorer, matching.agreement, pairs.patterns)[pairs.pattern] + offsets(pairs)
        odds = np.exp(np.minimum(ratios, 600)) * matching.prior_odds
        free = [
            np.clip(1 - matching.partners[rows], 0, 1) ** x
            for rows, x in zip((pairs.a, pairs.b), exclusive, strict=True)
        ]
        allowed = job.condition.holds(pairs.a, pairs.b) if job.condition else True
        return free[0] * free[1] * allowed * odds / (1 + odds)

    likely = np.flatnonzero(matching.probability >= LEAST_CANDIDATE)
    probability = matching.probability[likely].astype(float)
    warnings = (*field_warnings(job.encoded), *doubts)
    return Fit(
        job, model, scorer.published(matching.agreement.m), kept[likely], probability, judge, gauge, warnings
    )


def _evidence(job: Job, kept: Kept, offset: Floats) -> Evidence:
    spec, (a, b) = job.spec, job.encoded.files
    known = None if spec.overlap is None else spec.overlap * len(a)
    if known and spec.exclusive[1] and known > len(b) + 0.5:
        raise SpecError(
            f"An overlap of {spec.overlap:g} is {known:,.0f} matches, but {b.name} has {len(b):,} records."
        )
    sizes = (len(a), len(b))
    return Evidence(
        kept,
        offset,
        job.sieve,
        job.sample,
        sizes,
        spec.exclusive,
        known,
        job.nested,
        spec.adapts,
        spec.seed,
    )


def _offsets(job: Job) -> Callable[[Kept], Floats]:
    """What the values of any pairs add to their patterns' log likelihood ratios."""
    spec, allowed = job.spec, np.float32(0)
    if job.condition and job.condition.columns.isdisjoint(field.name for field in job.encoded.fields):
        # Every match meets the condition, so meeting it is evidence, as far as random pairs do not.
        met = job.condition.holds(job.sample.a, job.sample.b)
        allowed = np.float32(math.log((met.sum() + 1) / (len(met) + 1)))
    if not spec.adapts:
        return lambda kept: kept.rarity - allowed
    joint = fit_joint(job.sieve.scorer, job.nested, spec.seed)
    within = [pairs_within(job.sieve, joint, file) for file in (0, 1) if spec.exclusive[1 - file]]
    return lambda kept: (
        allow_for_relatives(kept, joint.offsets(kept), within, job.sieve, joint, job.sample) - allowed
    )


def _fit_and_apply(job: Job, evidence: Evidence) -> tuple[Model, Matching]:
    """Fit a model unless the job has one, then apply it: so a saved model gives the same result again."""
    scorer, model, most = job.sieve.scorer, job.spec.model, evidence.most_matches
    with progress_bar("Fitting", None, "rounds", job.spec.progress) as report:
        if model is None:
            fitted = match(evidence, starting_agreement(scorer), most / 2, learn=True, report=report)
            model = to_model(scorer, fitted.agreement, job.rules, fitted.matches / max(most, 1))
        matches = most * min(model.match_share or 0.5, 1)
        return model, match(evidence, to_agreement(model, scorer), matches, learn=False, report=report)


def _gauge(job: Job, evidence: Evidence, matching: Matching) -> tuple[Gauge, list[str]]:
    most, known = evidence.most_matches, evidence.known_matches
    sure = float(matching.probability[matching.probability > 0.5].sum(dtype=float))
    doubts = doubts_about(job, evidence.kept)
    trusted = not doubts
    if len(evidence.kept) and sure < max(1, 0.002 * most):
        doubts.append("Almost no likely links were found. The files may have nobody in common.")
    matches = (
        match_bounds(matching.matches, sure, most)
        if trusted
        else Estimate(matching.matches, 0.0, float(most))
    )
    if known is not None:
        if not (matches.low or 0) * 0.99 <= known <= (matches.high or 0) * 1.01:
            doubts.append(
                f"The overlap given is {known:,.0f} matches, but the data suggest {matches.show(',.0f')}."
            )
        matches = Estimate(known, known, known)
    return Gauge(matches, trusted), doubts
