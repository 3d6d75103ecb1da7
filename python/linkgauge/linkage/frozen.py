"""The odds of a pair as a function of that pair alone, which can be saved and applied to any other.

It is the pooled model's classes, with two corrections. The first stands for all else that the pooled fit
knew. The second, for each two sources, brings the odds to those that their own model had a say in.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Patterns, Rows
from linkgauge.linkage.opinions import Opinions, verdict_of
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import classes_for
from linkgauge.model.constants import FEWEST_RECORDS, MOST_LOG, PRIOR_PAIRS, SINGLES_OUT, TINY
from linkgauge.model.contest import SizePrior
from linkgauge.model.convert import starting_agreement
from linkgauge.model.em import Estimator
from linkgauge.model.evidence import Weighed, match_ratios
from linkgauge.model.fit import Fit
from linkgauge.model.levels import Levels
from linkgauge.model.mixture import Prediction
from linkgauge.model.partition import Partition, Two
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.records.records import Records
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.chances import Chances, given_presence
from linkgauge.spec.options import Rule

SAMPLED_PAIRS = 500_000
"""The most that a correction is fitted to."""
LEAST_OFFSET = 0.05


@dataclass(frozen=True, eq=False)
class Correction:
    """What each level adds to a pair's log odds, and what some whole patterns add to that."""

    levels: list[list[float]]
    patterns: list[list[int]]
    offsets: list[float]

    def of(self, pairs: Compared) -> Floats:
        added = np.array([self._offsets.get(x.tobytes(), 0.0) for x in pairs.patterns])
        for f, by_level in enumerate(self.levels):
            added += np.array(by_level)[pairs.patterns[:, f]]
        return added[pairs.pattern]

    @cached_property
    def _offsets(self) -> dict[bytes, float]:
        return dict(zip(map(bytes, self.patterns), self.offsets, strict=True))


NO_CORRECTION = Correction([], [], [])


@dataclass(frozen=True, eq=False)
class Own:
    """What two sources add."""

    correction: Correction
    rules: Sequence[Rule] = ()
    further: tuple[float, float] | None = None
    say: float = 1.0


@dataclass(frozen=True, eq=False)
class Frozen:
    """It holds no field values. Their rarities come with the scorer that `keeping` makes."""

    start: Sequence[Chances]
    threshold: float
    rules: Sequence[Rule]
    """These three say which pairs are kept."""
    classes: Mapping[str, Any]
    """A `Prediction`, as plain lists."""
    sizes: SizePrior
    correction: Correction
    own: Mapping[Two, Own]

    def keeping(self, records: Records, rarities: Sequence[Floats]) -> Scorer:
        return Scorer(records, tuple(self.start), tuple(rarities), tuple(x.usual_rarity for x in self.start))

    def _own(self, two: Two | None) -> Own:
        return self.own[two] if two and two in self.own else Own(NO_CORRECTION)

    def partition(
        self, keeping: Scorer, source: Integers, unique: Sequence[bool], a: Rows, b: Rows
    ) -> Partition:
        further = {two: own.further for two, own in self.own.items() if own.further}
        plain, say = (
            keeping.with_m(self._prediction(keeping.records).agreement.m),
            {x: y.say for x, y in self.own.items()},
        )
        return Partition(plain, self.sizes, source, unique, further, say, a, b)

    def rules_for(self, two: Two | None) -> list[Rule]:
        rules = list(dict.fromkeys([*self.rules, *self._own(two).rules]))
        return [()] if () in rules else rules

    def log_odds(self, pairs: Compared, keeping: Scorer, two: Two | None = None) -> Floats:
        """If both records are free."""
        if not len(pairs):
            return np.zeros(0)
        prediction, codes = self._prediction(keeping.records), keeping.records.codes[pairs.a]
        by_field = zip(keeping.rarities, keeping.records.fields, strict=True)
        rarity = np.column_stack([by_code[codes[:, field.columns[0]]] for by_code, field in by_field])
        each = dataclasses.replace(pairs, a=np.arange(len(pairs), dtype=np.uint32))
        weighed = Weighed(each, np.ones(len(pairs)), np.exp(-pairs.rarity.clip(-MOST_LOG, MOST_LOG)))
        ratios = match_ratios(
            weighed, prediction.densities(prediction.agreement.levels.shown(pairs.patterns)), rarity
        )
        log_odds = np.log(ratios * (prediction.pairs / prediction.matches) + TINY) + self.sizes.log_odds
        return log_odds + self.correction.of(pairs) + self._own(two).correction.of(pairs)

    def _prediction(self, records: Records) -> Prediction:
        x = self._arrays
        agreement = Agreement(Levels(records.fields), x["shared"], x["u"], x["unrelated"], x["shares"])
        return Prediction(agreement, float(x["matches"]), x["related"], x["coincides"], float(x["pairs"]))

    @cached_property
    def _arrays(self) -> dict[str, Any]:
        return {name: np.array(values) for name, values in self.classes.items()}

    def to_json(self) -> dict[str, Any]:
        own = [{"sources": two, **dataclasses.asdict(each)} for two, each in self.own.items()]
        return dataclasses.asdict(dataclasses.replace(self, own={})) | {"own": own}

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Frozen":
        own = {
            tuple(x["sources"]): Own(
                Correction(**x["correction"]),
                list(map(tuple, x["rules"])),
                x["further"] and tuple(x["further"]),
                x["say"],
            )
            for x in saved["own"]
        }
        return cls(
            [Chances(**{name: tuple(values) for name, values in x.items()}) for x in saved["start"]],
            saved["threshold"],
            list(map(tuple, saved["rules"])),
            saved["classes"],
            SizePrior(*saved["sizes"]),
            Correction(**saved["correction"]),
            own,
        )


def freeze(opinions: Opinions, assumed: Assumptions) -> tuple[Frozen, Sequence[Floats]]:
    """With the rarity of each code of each field."""
    fit, partition, scorer = opinions.pooled, opinions.partition, opinions.pooled.pairs.scorer
    prediction = _prediction_of(fit, assumed)
    arrays = {**vars(prediction), **vars(prediction.agreement)}
    names = ("shared", "u", "unrelated", "shares", "matches", "related", "coincides", "pairs")
    frozen = Frozen(
        [
            dataclasses.replace(x, usual_rarity=y)
            for x, y in zip(scorer.chances, scorer.usual_rarities, strict=True)
        ],
        fit.pairs.threshold,
        fit.pairs.rules,
        {name: np.asarray(arrays[name]).tolist() for name in names},
        partition.sizes,
        NO_CORRECTION,
        {},
    )
    rarities = fit.fittings[0].evidence.frequencies.by_code if fit.fittings else scorer.rarities
    keeping, kept = frozen.keeping(partition.plain.records, rarities), fit.pairs.kept
    if verdict_of(fit).links >= FEWEST_RECORDS:
        own = _sample(np.arange(len(kept)))
        a, b, wanted = opinions.rows[kept.a[own]], opinions.rows[kept.b[own]], fit.fittings[0].odds[own]
        wanted = np.log(wanted / assumed.coincidence + TINY)
        frozen = dataclasses.replace(frozen, correction=_correction(frozen, keeping, a, b, wanted))
    by_two = {}
    for two, say in partition.say.items():
        verdict = opinions.verdicts.get(two)
        by_two[two] = Own(NO_CORRECTION, verdict.model.block if verdict else (), say=say)
        # Fewer matches do not show how these sources err, and later ones must not look impossible.
        if verdict and verdict.links >= FEWEST_RECORDS:
            own = _sample(partition.by_two[two])
            a, b, wanted = partition.a[own], partition.b[own], opinions.log_odds[0, own]
            correction = _correction(frozen, keeping, a, b, wanted)
            by_two[two] = Own(correction, verdict.model.block, partition.further.get(two), say)
    return dataclasses.replace(frozen, own=by_two), rarities


def _prediction_of(fit: Fit, assumed: Assumptions) -> Prediction:
    """With a few matches of the kind that a fit starts from, in case it found none."""
    if fit.gauge.trusted and isinstance(estimator := fit.fittings[0].estimator, Estimator):
        prediction, start = estimator.mixture.prediction(), estimator.mixture.start
        matches = prediction.agreement.shares * prediction.matches + PRIOR_PAIRS * start.shares
        agreement = dataclasses.replace(prediction.agreement, shares=matches / matches.sum())
        return dataclasses.replace(prediction, agreement=agreement, matches=float(matches.sum()))
    chances = [given_presence(x.u) for x in fit.pairs.scorer.chances]
    classes = classes_for(fit.pairs, np.array([u[0] for u in chances]), np.zeros((0, len(chances)), bool))
    start = starting_agreement(fit.pairs.scorer, np.concatenate(chances), classes, assumed)
    return Prediction(start, 1.0, np.zeros(len(start.shares)), start.unrelated, 1.0)


def _sample(places: Integers) -> Integers:
    return places[:: math.ceil(max(len(places), 1) / SAMPLED_PAIRS)]


def _correction(frozen: Frozen, keeping: Scorer, a: Rows, b: Rows, wanted: Floats) -> Correction:
    """By ridge regression on the levels, in which the pairs that are nearest to even odds count most."""
    pairs, levels = keeping.compare(a, b), [field.different + 3 for field in keeping.records.fields]
    found, wanted = (x.clip(-MOST_LOG, MOST_LOG) for x in (frozen.log_odds(pairs, keeping), wanted))
    beyond_doubt = np.minimum(np.abs(found), np.abs(wanted)) * (found * wanted > 0)
    weight = 1 / (1 + (beyond_doubt / SINGLES_OUT) ** 4)
    weights, sums = (np.bincount(pairs.pattern, x) for x in (weight, weight * (wanted - found)))
    shown = _indicators(pairs.patterns, levels)
    added = np.linalg.solve((shown.T * weights) @ shown + np.eye(sum(levels)), shown.T @ sums)
    offsets = (sums - weights * (shown @ added)) / (weights + 1)
    large = np.abs(offsets) > LEAST_OFFSET
    by_field = [x.tolist() for x in np.split(added, np.cumsum(levels)[:-1])]
    return Correction(by_field, pairs.patterns[large].tolist(), offsets[large].round(3).tolist())


def _indicators(patterns: Patterns, levels: Sequence[int]) -> Floats:
    return np.hstack([np.eye(count)[patterns[:, f]] for f, count in enumerate(levels)])
