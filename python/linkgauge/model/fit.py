"""A model applied to pairs: what links are chosen from, and what the papers' estimators read."""

import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.progress import progress_bar
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.agreement import Agreement
from linkgauge.model.constants import FEWEST_RECORDS, FEWEST_REPEATS, PRIOR_PAIRS, ROUNDS
from linkgauge.model.contest import Partners
from linkgauge.model.convert import independent_agreement, to_model
from linkgauge.model.decision import Decision, decide, units_of
from linkgauge.model.evidence import Evidence
from linkgauge.model.fitting import Fitting
from linkgauge.model.gauge import Gauge, noise_bounds
from linkgauge.model.intervals import gauge_of
from linkgauge.model.joint import Joint, fit_joint
from linkgauge.model.parameters import Model
from linkgauge.model.table import pattern_table
from linkgauge.model.units import plain_units
from linkgauge.pairs.chance import SAMPLED_PAIRS
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.records.warnings import field_warnings
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.chances import given_presence


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    pairs: Pairs
    model: Model
    agreement: Agreement
    scorer: Scorer
    """With the model's m."""
    candidates: Compared
    probability: Floats
    """Of each candidate."""
    fittings: tuple[Fitting, ...]
    """Under the assumptions, and then under the strict and the lenient ones. Empty if no pair was kept."""
    gauge: Gauge
    warnings: tuple[QualityWarning, ...]
    assigned: Integers
    """The candidates that the model would link at some cut-off, best first."""

    def judge(self, others: Compared) -> Floats:
        """The probabilities of pairs that are no candidates."""
        return self.fittings[0].judge(others) if self.fittings else np.zeros(len(others))


def fit_model(
    pairs: Pairs,
    given: Model | None = None,
    *,
    assumptions: Assumptions | None = None,
    overlap: float | None = None,
    progress: bool | None = None,
) -> Fit:
    """Fits a model unless one is given, and then applies it: so a saved model gives the same result again."""
    assumed, records = assumptions or (given and given.assumptions) or Assumptions(), pairs.records
    if not len(pairs.kept):
        return _without_pairs(pairs, given, assumed)
    joint = (
        Joint(pairs.scorer, [], [], records.rows(0))
        if pairs.hand_written
        else fit_joint(pairs.scorer, pairs.nested)
    )
    units = plain_units(pairs, joint.offsets(pairs.kept))
    plain = Evidence(pairs, pattern_table(pairs, units), joint, units)
    known = _known_matches(plain, overlap)
    # Then few of the random pairs are matches, and only the sizes of one file's units are worth a second fit.
    large = PRIOR_PAIRS * records.largest > SAMPLED_PAIRS

    def run(model: Model | None) -> Fitting:
        if large and (len(records.files) > 1 or model is None):
            return Fitting(plain, model, assumed, known, report)
        fitting = Fitting(plain, model, assumed, known, report, ROUNDS // 2)
        # The links tell the units better than plain agreement does.
        evidence = dataclasses.replace(plain, units=units_of(fitting, decide(fitting)))
        return Fitting(evidence, model, assumed, known, report)

    with progress_bar("Fitting", None, "rounds", progress) as report:
        model = given or _learnt(run(None), assumed)
        fitting = run(model)
        decision = decide(fitting)
        pairs.copies.check_size(decision.a, decision.b)
        rivals = [fitting.under(other) for other in assumed.rivals()]
        gauge, doubts = gauge_of(fitting, rivals, decision, units)
    if given is None and min(map(len, records.files)) < FEWEST_RECORDS:
        text = "There are too few records to fit a model, so the quality of the links is unknown."
        count = gauge.matches.estimate
        gauge = Gauge(Estimate(count, 0.0, max(pairs.most_matches, count or 0)), trusted=False)
        doubts = [QualityWarning("too_little_data", text)]
    if overlap is not None:
        gauge, doubts = _with_overlap(gauge, doubts, known or 0.0)
    warnings = (*field_warnings(records), *_findings(fitting, decision), *doubts)
    candidates, probability, assigned = _candidates(pairs, decision)
    agreement = fitting.estimator.agreement()
    m = [
        given_presence(model.fitted.get(x.label, own).m)
        for x, own in zip(records.fields, pairs.scorer.chances, strict=True)
    ]
    scorer = pairs.scorer.published(m)
    return Fit(
        pairs,
        model,
        agreement,
        scorer,
        candidates,
        probability,
        (fitting, *rivals),
        gauge,
        warnings,
        assigned,
    )


def _candidates(pairs: Pairs, decision: Decision) -> tuple[Compared, Floats, Integers]:
    """The decision's pairs and those that they stand for, with their probabilities and the assigned ones."""
    compared = decision.compared(pairs)
    if not pairs.copies.groups.height:
        return compared, decision.probability, decision.assigned
    source, a, b = (column.to_numpy() for column in pairs.copies.spread(decision.a, decision.b))
    rank = np.full(len(compared), len(compared))
    rank[decision.assigned] = np.arange(len(decision.assigned))
    assigned = np.argsort(rank[source], kind="stable")[: (rank < len(compared))[source].sum()]
    return dataclasses.replace(compared[source], a=a, b=b), decision.probability[source], assigned


def _learnt(fitting: Fitting, assumed: Assumptions) -> Model:
    most, estimator = fitting.evidence.most_matches, fitting.estimator
    share = estimator.matches / most if most < math.inf else None
    return dataclasses.replace(to_model(fitting.pairs, estimator.agreement(), assumed), match_share=share)


def _known_matches(evidence: Evidence, overlap: float | None) -> float | None:
    if overlap is None:
        return None
    (a, b), exclusive = evidence.pairs.records.files, evidence.pairs.exclusive
    by_unit = all(exclusive) and Partners(evidence.units, exclusive).repeating[1]
    known = overlap * (evidence.units.counts[0] if by_unit else len(a))
    if exclusive[1] and known > len(b) + 0.5:
        raise SpecError(
            f"An overlap of {overlap:g} is {known:,.0f} matches, but {b.name} has {len(b):,} records."
        )
    return known


def _with_overlap(
    gauge: Gauge, doubts: list[QualityWarning], known: float
) -> tuple[Gauge, list[QualityWarning]]:
    """The rivals are fitted without the overlap, so they can contradict it."""
    counts = [rival.matches for rival in gauge.rivals] or [known]
    fewest, most = noise_bounds(min(counts), max(counts))
    if not fewest <= known <= most:
        text = (
            f"The overlap given is {known:,.0f} matches, but the data suggest {fewest:,.0f} to {most:,.0f}."
        )
        doubts = [*doubts, QualityWarning("overlap", text)]
    rivals = tuple(dataclasses.replace(rival, matches=known) for rival in gauge.rivals)
    return dataclasses.replace(gauge, matches=Estimate(known, known, known), rivals=rivals), doubts


def _findings(fitting: Fitting, decision: Decision) -> Iterator[QualityWarning]:
    if not isinstance(contest := fitting.contest, Partners):
        return
    files, exclusive = fitting.pairs.records.files, fitting.pairs.exclusive
    for file, share, one in zip(files[::-1], contest.repeating, exclusive, strict=True):
        if share > FEWEST_REPEATS and one:
            text = (
                f"{file.name} repeats units: about {share:.1%} of the matched ones have several records. "
                "Each unit is linked once, by its best record."
            )
            yield QualityWarning("repeated_units", text)
    right = decision.probability[decision.probability > 1 / 2].sum()
    if right < max(1, FEWEST_REPEATS / 2 * min(map(len, files))):
        text = "Almost no likely links were found. The files may have nobody in common."
        yield QualityWarning("no_likely_links", text)


def _without_pairs(pairs: Pairs, given: Model | None, assumed: Assumptions) -> Fit:
    records, scorer = pairs.records, pairs.scorer
    if empty := [file.name for file in records.files if not len(file)]:
        doubt = QualityWarning("empty_file", f"{empty[0]} has no records.")
    else:
        doubt = QualityWarning("no_pairs", "No pair is both in a block and alike enough to be a match.")
    agreement, most = independent_agreement(scorer), pairs.most_matches
    model = given or dataclasses.replace(to_model(pairs, agreement, assumed), classes=())
    gauge, warnings = Gauge(Estimate(0.0, 0.0, most), trusted=False), (*field_warnings(records), doubt)
    published, none = scorer.published(agreement.m), np.zeros(0)
    return Fit(pairs, model, agreement, published, pairs.kept, none, (), gauge, warnings, none.astype(int))
