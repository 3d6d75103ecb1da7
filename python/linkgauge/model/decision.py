"""From a fit to probable links: by assignment between two files, and by clusters within one."""

import dataclasses
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Mask, Rows
from linkgauge.base.memory import most_pairs
from linkgauge.model.constants import NEGLIGIBLE, REFUSED, TINY
from linkgauge.model.contest import Partners, Sizes
from linkgauge.model.fitting import Fitting
from linkgauge.model.units import Units, joined
from linkgauge.pairs.copies import MANY_COPIES
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared

Probable: TypeAlias = tuple[Rows, Rows, Floats]
"""The two rows of some pairs, and their probabilities."""
ONE_FILE = np.zeros(0, np.uint8), (), ()


@dataclass(frozen=True)
class Decision:
    a: Rows
    b: Rows
    probability: Floats
    assigned: Integers
    """The pairs that some cut-off would link, best first."""
    seen: float
    """The expected matches among the pairs that were compared."""
    kept: Integers | None = None
    """Where the pairs are among the kept ones, if all of them are."""

    def compared(self, pairs: Pairs, chosen: Integers | slice = slice(None)) -> Compared:
        if self.kept is None:
            return pairs.scorer.compare(self.a[chosen], self.b[chosen])
        return pairs.kept[self.kept[chosen]]

    def probability_of(self, a: Rows, b: Rows) -> Floats:
        """Of any pairs. It is 0 for those that are no candidates."""
        return _look_up(self.a, self.b, self.probability, a, b)


def decide(fitting: Fitting) -> Decision:
    contest = fitting.contest
    return _clusters(fitting, contest) if isinstance(contest, Sizes) else _assignment(fitting, contest)


def judged_again(decision: Decision, rival: Fitting, times: Integers) -> tuple[Floats, float]:
    """Under another fit: the probabilities of the assigned pairs, each so often, and the matches seen."""
    links, kept = decision.assigned, rival.pairs.kept
    if decision.kept is not None:
        chances = rival.probability
        return chances[decision.kept[links]].repeat(times), seen_matches(rival, chances, kept.a, kept.b)
    theirs = decide(rival)
    return theirs.probability_of(decision.a[links], decision.b[links]).repeat(times), theirs.seen


def seen_matches(fitting: Fitting, probability: Floats | Mask, *ends: Rows) -> float:
    """One to one, a unit counts once however many records it has. A few identical records may be twins."""
    contest, units = fitting.contest, fitting.units
    if not (isinstance(contest, Partners) and all(contest.exclusive)):
        return float(probability @ fitting.pairs.copies.times(*ends))
    votes = units.vote if any(contest.repeating) else np.where(units.size < MANY_COPIES, 1, units.vote)
    return min(float(np.minimum(np.bincount(x, probability, len(votes)), 1) @ votes) for x in ends)


def units_of(fitting: Fitting, decision: Decision) -> Units:
    linked = decision.assigned[decision.probability[decision.assigned] > 1 / 2]
    a, b = decision.a[linked], decision.b[linked]
    if isinstance(fitting.contest, Partners):
        # An assignment takes only one of a unit's repeats, so the others stay where they were.
        unit = fitting.units.unit
        first = np.unique(unit, return_index=True)[1].astype(np.uint32)
        a, b = np.append(a, first[unit]), np.append(b, np.arange(len(unit), dtype=np.uint32))
    return joined(fitting.pairs, a, b)


def _assignment(fitting: Fitting, contest: Partners) -> Decision:
    """A unit that a file repeats is linked once, by its best record, and its others get what is left."""
    pairs, probability = fitting.pairs, fitting.probability
    likely = np.flatnonzero(probability >= NEGLIGIBLE)
    a, b, probability = pairs.kept.a[likely], pairs.kept.b[likely], probability[likely]
    exclusive, unit = pairs.exclusive, fitting.units.unit
    repeats = [x > 0 and all(exclusive) for x in contest.repeating[::-1]]
    ends = [unit[rows] if repeated else rows for rows, repeated in zip((a, b), repeats, strict=True)]
    assigned = _core.assign_greedy(ends[0], ends[1], probability, exclusive, pairs.records.seed)
    first = np.zeros(len(a), bool)
    first[assigned] = True
    for rows in (rows for rows, one in zip((a, b), exclusive, strict=True) if one):
        linked, rest = (np.bincount(rows, probability * x) for x in (first, ~first))
        probability = probability * np.where(first, 1, np.minimum((1 - linked) / (rest + TINY), 1)[rows])
    seen = max(
        seen_matches(fitting, probability, a, b), float(probability[first & (probability > 1 / 2)].sum())
    )
    return Decision(a, b, probability, assigned, seen, likely)


def _clusters(fitting: Fitting, sizes: Sizes) -> Decision:
    pairs, kept, prior = fitting.pairs, fitting.pairs.kept, sizes.prior(fitting.estimator.assumed.together)
    weights = pairs.scorer.with_m(fitting.estimator.agreement().m).for_kernel()
    log_ratios = (np.log(fitting.odds + TINY) - prior.log_odds).astype(np.float32)
    evidence = kept.a, kept.b, log_ratios, log_ratios
    comparer, forbidden = pairs.records.comparer, list[tuple[int, int]]()
    while True:
        a, b, inside = _core.cluster(comparer, weights, evidence, prior, forbidden, ONE_FILE, most_pairs())
        if (met := pairs.allows(a, b)).all():
            break
        forbidden += zip(a[~met].tolist(), b[~met].tolist(), strict=True)
    merged = pairs.copies.with_own_pairs(a, b, fitting.tempered(inside))
    decision, counted = with_runners_up(len(pairs.records), merged, (kept.a, kept.b, fitting.probability))
    return dataclasses.replace(decision, seen=seen_matches(fitting, counted, decision.a, decision.b))


def with_runners_up(records: int, merged: Probable, kept: Probable) -> tuple[Decision, Floats]:
    """The pairs in clusters and then the other likely ones, with what each adds to the matches seen.

    A pair that its records' other pairs keep apart is no link, however likely it is alone.
    """
    (a, b, inside), likely = merged, np.flatnonzero(kept[2] >= NEGLIGIBLE)
    linked = inside > 1 / 2
    unit = _core.components(records, a[linked], b[linked])
    apart = likely[unit[kept[0][likely]] != unit[kept[1][likely]]]
    x, y, single = kept[0][apart], kept[1][apart], np.bincount(unit)[unit] == 1
    weakly = _look_up(a[~linked], b[~linked], inside[~linked], x, y)
    most = np.where(single[x] & single[y], 0.5, np.maximum(weakly, REFUSED))
    alone, rest, counted = np.minimum(kept[2][apart], most), weakly == 0, inside.copy()
    counted[~linked] = _look_up(x, y, alone, a[~linked], b[~linked])
    ends, counted = (np.append(a, x[rest]), np.append(b, y[rest])), np.append(counted, alone[rest])
    return Decision(*ends, np.append(inside, alone[rest]), np.arange(len(a)), counted.sum()), counted


def _look_up(a: Rows, b: Rows, probability: Floats, x: Rows, y: Rows) -> Floats:
    known = pl.DataFrame({"pair": a.astype(np.int64) << 32 | b, "probability": probability})
    asked = pl.DataFrame({"pair": x.astype(np.int64) << 32 | y})
    found = asked.join(known, on="pair", how="left", maintain_order="left")
    return found["probability"].fill_null(0).to_numpy()
