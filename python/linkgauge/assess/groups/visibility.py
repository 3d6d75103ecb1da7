"""The chance that a record's partner, if it has one, is found.

A match counts as found in proportion to the probability that it gets.

It depends on which fields the record lacks, and on how often its group's matches disagree. The matches that
were found show the second, once we allow for those that the blocking rules and the threshold would hide.
"""

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, Patterns, Rows, row_numbers
from linkgauge.model.fit import Fit
from linkgauge.pairs.chance import draw_levels

DRAWS = 4000
MASKS = 256
"""Records with a rarer set of gaps count as having the nearest of this many."""
FEW_MATCHES = 10
"""A group with fewer is taken to err as the job does."""
NEWTON_STEPS = 10


class Visibility:
    """Simulated partners for the records of one file. A fault is a field that disagrees or that they lack."""

    def __init__(self, fit: Fit, file: int) -> None:
        records = fit.pairs.records
        rng = np.random.default_rng(records.seed)
        gaps = (records.codes == 0)[:, [field.columns[0] for field in records.fields]]
        different = np.array([field.different for field in records.fields], np.uint8)
        own, others = records.rows(file), records.rows(records.ends[1 - file])

        # Faults are drawn more often than they occur, and weighted back, so that bad groups are covered too.
        agreement = fit.agreement
        flat = [0.7 * m + 0.3 / len(m) for m in agreement.m]
        levels = draw_levels(flat, DRAWS, rng)
        shown = agreement.levels.shown(levels)
        drawn, apart = (
            shown @ np.log(np.concatenate(flat)),
            np.exp(shown @ np.log(np.concatenate(agreement.m))),
        )
        # The model takes few pairs with several faults for matches, but a bad group has them all the same.
        self._log_weight = np.log((agreement.chance(levels) + apart) / 2 + 1e-300) - drawn
        lacking = gaps[rng.choice(others, len(levels))]
        self._faults = np.hstack([_faults(levels, different), lacking]).astype(float)
        self._shown_faults = np.hstack([_faults(levels, different) & ~np.tile(lacking, 2), lacking])

        masks, self._mask = _common_masks(gaps[own])
        self._shows = np.hstack([~masks, ~masks, np.ones_like(masks)])
        kept = fit.candidates
        sums = [
            np.bincount(kept.pattern, fit.probability**x, len(kept.patterns)).astype(float) for x in (1, 2)
        ]
        self._visible = np.array(
            [_found(fit, sums, np.where(x | lacking, different + 1, levels)) for x in masks]
        )

        ways = zip([(kept.a, kept.b), (kept.b, kept.a)], records.ends, strict=True)
        ends = [way for way, at in ways if at == file]
        disagrees = _faults(kept.patterns, different)[kept.pattern]
        self._record: Rows = np.concatenate([mine for mine, _ in ends]) - own[0]
        self._probability = np.tile(fit.probability**2, len(ends)) / len(ends)
        self._found_faults = np.vstack([np.hstack([disagrees, gaps[theirs]]) for _, theirs in ends])

    def of_groups(self, group: Integers, count: int) -> tuple[Floats, Floats]:
        """Given each record's group: the matches among the candidates, and the chance of a match to be."""
        of_pair, masks = group[self._record], len(self._visible)
        seen = np.bincount(of_pair, self._probability, count).astype(float)
        faults = np.array([np.bincount(of_pair, self._probability * x, count) for x in self._found_faults.T])
        records = np.bincount(group, minlength=count)
        usual = self._visible @ self._weights(np.zeros(len(faults)))
        chance = np.bincount(group, usual[self._mask], count) / records
        by_group = np.split(self._mask[np.argsort(group, kind="stable")], records.cumsum()[:-1])
        for g in np.flatnonzero(seen >= FEW_MATCHES):
            mix = np.bincount(by_group[g], minlength=masks) / records[g]
            chance[g] = self._chance(mix, seen[g], faults[:, g].astype(float))
        return seen, chance

    def _weights(self, tilt: Floats) -> Floats:
        logs = self._log_weight + self._faults @ tilt
        weights: Floats = np.exp(logs - logs.max())
        weights /= weights.sum()
        return weights

    def _chance(self, mix: Floats, seen: float, faults: Floats) -> float:
        """Tilt the log odds of each fault, under a standard normal prior, to give the faults seen."""
        visible = mix @ self._visible
        shown = (self._visible.T @ (mix[:, None] * self._shows)) * self._shown_faults
        tilt = np.zeros(len(faults))
        for _ in range(NEWTON_STEPS if visible.any() else 0):
            weights = self._weights(tilt)
            weights = weights / (weights @ visible)
            expected, latent = weights @ shown, (weights * visible) @ self._faults
            slope = (shown.T * weights) @ self._faults - np.outer(expected, latent)
            step = np.linalg.solve(seen * slope + np.eye(len(tilt)), faults - seen * expected - tilt)
            tilt += step / max(np.abs(step).max(), 1)
        return float(self._weights(tilt) @ visible)


def _faults(patterns: Patterns, different: Patterns) -> Mask:
    """Whether each field has slipped, and then whether each differs."""
    return np.hstack([(patterns > 0) & (patterns < different), patterns == different])


def _found(fit: Fit, by_pattern: list[Floats], patterns: Patterns) -> Floats:
    """The probability that a match with each pattern gets. One that looks like a relative is hardly found."""
    kept, missing = fit.candidates, np.array([x.different + 1 for x in fit.pairs.records.fields], np.uint8)
    numbers = row_numbers(np.vstack([patterns, np.minimum(kept.patterns, missing)]).astype(np.uint8))
    sums, squares = (
        np.bincount(numbers[len(patterns) :], x, numbers.max() + 1)[numbers[: len(patterns)]]
        for x in by_pattern
    )
    # Where no candidate shows the pattern, its weight decides.
    odds = np.exp(np.minimum(fit.scorer.pattern_weights(patterns), 50)) / fit.pairs.records.largest
    mean = (squares + 1e-3 * odds / (1 + odds)) / (sums + 1e-3)
    return fit.pairs.passes(patterns, np.zeros((len(patterns), 1)))[:, 0] * mean


def _common_masks(gaps: Mask) -> tuple[Mask, Integers]:
    """The commonest sets of missing fields, and the nearest of them to each record's."""
    numbers = row_numbers(gaps.astype(np.uint8))
    _, first, own, counts = np.unique(numbers, return_index=True, return_inverse=True, return_counts=True)
    common = gaps[first[np.argsort(-counts, kind="stable")[:MASKS]]]
    alike = (2 * gaps[first].astype(np.float32) - 1) @ (2 * common.astype(np.float32) - 1).T
    return common, alike.argmax(axis=1)[own]
