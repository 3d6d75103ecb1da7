"""Fits the model of two files."""

import dataclasses
import math
from collections.abc import Callable

import numpy as np

from linkgauge import _core
from linkgauge.base.arrays import Floats, Rows
from linkgauge.base.errors import SpecError
from linkgauge.base.progress import progress_bar
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.evidence import Evidence
from linkgauge.model.fit import LEAST_CANDIDATE, Fit, doubts_about, weakness
from linkgauge.model.gauge import Estimate, Gauge, match_bounds
from linkgauge.model.joint import fit_joint
from linkgauge.model.matching import Matching, match, pattern_ratios, starting_agreement
from linkgauge.model.parameters import Model
from linkgauge.model.relatives import allow_for_relatives
from linkgauge.model.repeats import Examined, best_of_units, examine
from linkgauge.pairs.scorer import Kept
from linkgauge.pairs.search import Job, keep_pairs
from linkgauge.records.warnings import field_warnings


def fit_two_files(job: Job) -> Fit:
    (kept, rule_pairs), scorer, spec = keep_pairs(job), job.sieve.scorer, job.spec
    offset, offsets, examined = _offsets(job, kept)
    evidence = _evidence(job, kept, offset, examined)
    if evidence.unit is not None:
        best, group, pooled = best_of_units(
            kept, scorer.pattern_weights(kept.patterns)[kept.pattern] + offset, evidence.unit
        )
        evidence = dataclasses.replace(evidence, kept=kept[best], offset=offset[best] + pooled)
    model, matching = _fit_and_apply(evidence)

    def judge(pairs: Kept) -> Floats:
        """A pair that was not kept can be a match only as far as its records have no kept partner."""
        ratios = pattern_ratios(scorer, matching.agreement, pairs.patterns)[pairs.pattern] + offsets(pairs)
        odds = np.exp(np.minimum(ratios, 600)) * matching.prior_odds
        free = [
            np.clip(1 - matching.partners[rows], 0, 1) ** x
            for rows, x in zip((pairs.a, pairs.b), spec.exclusive, strict=True)
        ]
        allowed = job.condition.holds(pairs.a, pairs.b) if job.condition else True
        return free[0] * free[1] * allowed * odds / (1 + odds)

    likely = np.flatnonzero(matching.probability >= LEAST_CANDIDATE)
    candidates, probability = evidence.kept[likely], matching.probability[likely].astype(float)
    ends = evidence.units_of(candidates.a), evidence.units_of(candidates.b)
    assigned = _core.assign_greedy(*ends, probability, spec.exclusive, spec.seed)
    gauge, doubts = _gauge(evidence, matching, probability)
    if evidence.unit is not None:
        # A unit's other records are as likely to be the same unit, though only its best one is linked.
        others = np.setdiff1d(np.flatnonzero(matching.probability[group] >= LEAST_CANDIDATE), best)
        candidates = kept[np.concatenate([best[likely], others])]
        probability = np.concatenate([probability, matching.probability[group[others]]])
    repeats = [
        f"{job.encoded.files[file].name} repeats units: about {each.repeats:,} of its records repeat "
        "another. Each unit is linked once, by its best record."
        for file, each in examined.items()
        if each.repeats
    ]
    warnings = (*field_warnings(job.encoded), *repeats, *doubts)
    published = scorer.published(matching.agreement.m)
    return Fit(job, model, published, candidates, probability, judge, gauge, warnings, rule_pairs, assigned)


def _offsets(job: Job, kept: Kept) -> tuple[Floats, Callable[[Kept], Floats], dict[int, Examined]]:
    """What the kept pairs' values add to their patterns' log likelihood ratios; the same for other pairs;
    and what each file that should not repeat units holds within it."""
    spec, allowed = job.spec, np.float32(0)
    if job.condition and job.condition.columns.isdisjoint(field.name for field in job.encoded.fields):
        # Every match meets the condition, so meeting it is evidence, as far as random pairs do not.
        met = job.condition.holds(job.sample.a, job.sample.b)
        allowed = np.float32(math.log((met.sum() + 1) / (len(met) + 1)))
    if not spec.adapts or not len(kept):
        return kept.rarity - allowed, lambda pairs: pairs.rarity - allowed, {}
    joint = fit_joint(job.sieve.scorer, job.nested, spec.seed)
    examined = {file: examine(job, joint, file, kept) for file in (0, 1) if spec.exclusive[1 - file]}
    witnesses = [each.within for each in examined.values()]
    if not sum(each.pairs for each in witnesses):
        return kept.rarity - allowed, lambda pairs: pairs.rarity - allowed, examined
    offset, lasting = allow_for_relatives(job, joint, kept, witnesses, 1.0 if job.condition else None)
    return (
        offset - allowed,
        lambda pairs: allow_for_relatives(job, joint, pairs, witnesses, lasting)[0] - allowed,
        examined,
    )


def _evidence(job: Job, kept: Kept, offset: Floats, examined: dict[int, Examined]) -> Evidence:
    spec, (a, b) = job.spec, job.encoded.files
    sizes = [float(len(a)), float(len(b))]
    unit: Rows | None = None
    for file, each in examined.items():
        if each.unit is not None:
            unit = each.unit if unit is None else each.unit[unit]
            sizes[file] -= each.repeats
    known = None if spec.overlap is None else spec.overlap * sizes[0]
    if known and spec.exclusive[1] and known > len(b) + 0.5:
        raise SpecError(
            f"An overlap of {spec.overlap:g} is {known:,.0f} matches, but {b.name} has {len(b):,} records."
        )
    return Evidence(job, kept, offset, (sizes[0], sizes[1]), spec.exclusive, known, unit)


def _fit_and_apply(evidence: Evidence) -> tuple[Model, Matching]:
    """Fit a model unless the job has one, then apply it: so a saved model gives the same result again."""
    job, most = evidence.job, evidence.most_matches
    scorer, model = job.sieve.scorer, job.spec.model
    with progress_bar("Fitting", None, "rounds", job.spec.progress) as report:
        if model is None:
            fitted = match(evidence, starting_agreement(scorer), most / 2, learn=True, report=report)
            model = to_model(scorer, fitted.agreement, job.rules, fitted.matches / max(most, 1))
        matches = most * min(model.match_share or 0.5, 1)
        return model, match(evidence, to_agreement(model, scorer), matches, learn=False, report=report)


def _gauge(evidence: Evidence, matching: Matching, probability: Floats) -> tuple[Gauge, list[str]]:
    most, known = float(evidence.most_matches), evidence.known_matches
    sure = float(probability[probability > 0.5].sum())
    doubts = doubts_about(evidence.job, evidence.kept)
    bounds = (
        Estimate(matching.matches, 0.0, most)
        if doubts
        else match_bounds(matching.matches, sure, matching.variance, most)
    )
    gauge = Gauge(bounds if known is None else Estimate(known, known, known), trusted=not doubts)
    if len(evidence.kept) and sure < max(1, 0.002 * most):
        doubts.append("Almost no likely links were found. The files may have nobody in common.")
    doubts = doubts or weakness(gauge, probability)
    if known is not None and not (bounds.low or 0) * 0.99 <= known <= (bounds.high or 0) * 1.01:
        doubts.append(
            f"The overlap given is {known:,.0f} matches, but the data suggest {bounds.show(',.0f')}."
        )
    return gauge, doubts
