"""Fits the model of two files."""

import dataclasses
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Rows
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.progress import progress_bar
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.convert import to_agreement, to_model
from linkgauge.model.evidence import Evidence
from linkgauge.model.fit import LEAST_CANDIDATE, Fit, doubts_about, weakness
from linkgauge.model.gauge import Gauge, match_bounds
from linkgauge.model.joint import Joint, fit_joint
from linkgauge.model.matching import Matching, match, pattern_ratios, starting_agreement
from linkgauge.model.parameters import Model
from linkgauge.model.relatives import PairsInFile, allow_for_relatives
from linkgauge.model.repeats import Examined, best_of_units, examine
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared
from linkgauge.records.warnings import field_warnings


def fit_two_files(
    pairs: Pairs, given: Model | None = None, *, overlap: float | None = None, progress: bool | None = None
) -> Fit:
    kept, scorer = pairs.kept, pairs.scorer
    offset, offsets, examined = _offsets(pairs)
    evidence = _evidence(pairs, offset, examined, overlap)
    if evidence.unit is not None:
        best, group, pooled = best_of_units(
            kept, scorer.pattern_weights(kept.patterns)[kept.pattern] + offset, evidence.unit
        )
        evidence = dataclasses.replace(evidence, kept=kept[best], offset=offset[best] + pooled)
    model, matching = _fit_and_apply(evidence, given, progress)
    likely = np.flatnonzero(matching.probability >= LEAST_CANDIDATE)
    candidates, probability = evidence.kept[likely], matching.probability[likely].astype(float)
    ends = evidence.units_of(candidates.a), evidence.units_of(candidates.b)
    assigned = _core.assign_greedy(*ends, probability, pairs.exclusive, pairs.records.seed)
    gauge, doubts = _gauge(evidence, matching, probability, doubts_about(pairs, given))
    if evidence.unit is not None:
        # A unit's other records are as likely to be the same unit, though only its best one is linked.
        others = np.setdiff1d(np.flatnonzero(matching.probability[group] >= LEAST_CANDIDATE), best)
        candidates = kept[np.concatenate([best[likely], others])]
        probability = np.concatenate([probability, matching.probability[group[others]]])
    repeats = [
        QualityWarning(
            "repeated_units",
            f"{pairs.records.files[file].name} repeats units: about {each.repeats:,} of its records repeat "
            "another. Each unit is linked once, by its best record.",
        )
        for file, each in examined.items()
        if each.repeats
    ]
    warnings = (*field_warnings(pairs.records), *repeats, *doubts)
    published, judge = scorer.published(matching.agreement.m), partial(_judge, pairs, matching, offsets)
    return Fit(pairs, model, published, candidates, probability, judge, gauge, warnings, assigned)


def _judge(pairs: Pairs, matching: Matching, offsets: "Offsets", others: Compared) -> Floats:
    """A pair that was not kept can be a match only as far as its records have no kept partner."""
    ratios = pattern_ratios(pairs.scorer, matching.agreement, others.patterns)[others.pattern]
    odds = np.exp(np.minimum(ratios + offsets.of(pairs, others), 600)) * matching.prior_odds
    free = [
        np.clip(1 - matching.partners[rows], 0, 1) ** exclusive
        for rows, exclusive in zip((others.a, others.b), pairs.exclusive, strict=True)
    ]
    return free[0] * free[1] * pairs.allows(others.a, others.b) * odds / (1 + odds)


@dataclass(frozen=True)
class Offsets:
    """What the values of any pair add to its pattern's log likelihood ratio."""

    allowed: np.float32
    relatives: tuple[Joint, list[PairsInFile], float] | None = None

    def of(self, pairs: Pairs, compared: Compared) -> Floats:
        if self.relatives is None:
            return compared.rarity - self.allowed
        joint, witnesses, lasting = self.relatives
        return allow_for_relatives(pairs, joint, compared, witnesses, lasting)[0] - self.allowed


def _offsets(pairs: Pairs) -> tuple[Floats, Offsets, dict[int, Examined]]:
    """Those of the kept pairs, those of others, and what each file that should not repeat units holds."""
    kept, condition, allowed = pairs.kept, pairs.condition, np.float32(0)
    if condition and condition.columns.isdisjoint(field.name for field in pairs.records.fields):
        # Every match meets the condition, so meeting it is evidence, as far as random pairs do not.
        met = condition.holds(pairs.sample.a, pairs.sample.b)
        allowed = np.float32(math.log((met.sum() + 1) / (len(met) + 1)))
    if pairs.hand_written or not len(kept):
        return kept.rarity - allowed, Offsets(allowed), {}
    joint = fit_joint(pairs.scorer, pairs.nested)
    examined = {file: examine(pairs, joint, file, kept) for file in (0, 1) if pairs.exclusive[1 - file]}
    witnesses = [each.within for each in examined.values()]
    if not sum(each.pairs for each in witnesses):
        return kept.rarity - allowed, Offsets(allowed), examined
    offset, lasting = allow_for_relatives(pairs, joint, kept, witnesses, 1.0 if condition else None)
    return offset - allowed, Offsets(allowed, (joint, witnesses, lasting)), examined


def _evidence(pairs: Pairs, offset: Floats, examined: dict[int, Examined], overlap: float | None) -> Evidence:
    a, b = pairs.records.files
    sizes = [float(len(a)), float(len(b))]
    unit: Rows | None = None
    for file, each in examined.items():
        if each.unit is not None:
            unit = each.unit if unit is None else each.unit[unit]
            sizes[file] -= each.repeats
    known = None if overlap is None else overlap * sizes[0]
    if known and pairs.exclusive[1] and known > len(b) + 0.5:
        raise SpecError(
            f"An overlap of {overlap:g} is {known:,.0f} matches, but {b.name} has {len(b):,} records."
        )
    return Evidence(pairs, pairs.kept, offset, (sizes[0], sizes[1]), pairs.exclusive, known, unit)


def _fit_and_apply(evidence: Evidence, model: Model | None, progress: bool | None) -> tuple[Model, Matching]:
    """Fit a model unless one is given, then apply it: so a saved model gives the same result again."""
    scorer, most = evidence.pairs.scorer, evidence.most_matches
    with progress_bar("Fitting", None, "rounds", progress) as report:
        if model is None:
            fitted = match(evidence, starting_agreement(scorer), most / 2, learn=True, report=report)
            model = to_model(scorer, fitted.agreement, evidence.pairs.rules, fitted.matches / max(most, 1))
        matches = most * min(model.match_share or 0.5, 1)
        return model, match(evidence, to_agreement(model, scorer), matches, learn=False, report=report)


def _gauge(
    evidence: Evidence, matching: Matching, probability: Floats, doubts: list[QualityWarning]
) -> tuple[Gauge, list[QualityWarning]]:
    most, known = float(evidence.most_matches), evidence.known_matches
    sure = float(probability[probability > 0.5].sum())
    bounds = (
        Estimate(matching.matches, 0.0, most)
        if doubts
        else match_bounds(matching.matches, sure, matching.variance, most)
    )
    gauge = Gauge(bounds if known is None else Estimate(known, known, known), trusted=not doubts)
    if len(evidence.kept) and sure < max(1, 0.002 * most):
        text = "Almost no likely links were found. The files may have nobody in common."
        doubts.append(QualityWarning("no_likely_links", text))
    doubts = doubts or weakness(gauge, probability)
    if known is not None and not (bounds.low or 0) * 0.99 <= known <= (bounds.high or 0) * 1.01:
        text = f"The overlap given is {known:,.0f} matches, but the data suggest {bounds.show(',.0f')}."
        doubts.append(QualityWarning("overlap", text))
    return gauge, doubts
