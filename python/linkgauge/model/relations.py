"""Relations between non-matches within one file: households, twins, papers by the same authors.

One file has no known non-matches, and without them a model takes relatives for duplicates. A relation
shares some fields, resembles in others, and is random in the rest. Its size is fitted by EM beside the
unrelated pairs and the matches. Data cannot tell "same household, other person" from "same person, other
address", so `likeness.admissible_relations` says what may count as a relation.
"""

from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Patterns
from linkgauge.model.likeness import RANDOM, SHARED, admissible_relations
from linkgauge.pairs.nesting import Nested
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.records.field import Field

SAMPLED_PAIRS = 60_000
ROUNDS = 25
MOST_ERRORS = 0.1
"""The odds that relatives differ in a field that they share. More would make them another relation."""


@dataclass(frozen=True)
class Relations:
    scorer: Scorer
    nested: list[Nested]
    likeness: Patterns
    """A row per relation: `SHARED`, `ALIKE` or `RANDOM` for each field."""
    levels: list[Floats]
    """Per field, a row per relation: the chance of each level."""
    shares: Floats
    """Of all pairs."""

    def log_levels(self, patterns: Patterns) -> Floats:
        """The log chance of each pattern's levels in each relation."""
        with np.errstate(divide="ignore"):
            logs = [np.log(chances.T) for chances in self.levels]
        total = np.sum([log[patterns[:, f]] for f, log in enumerate(logs)], axis=0)
        for each in self.nested:
            lifts = each.log_lifts(patterns, self.scorer)
            total += np.outer(lifts, self.likeness[:, each.coarser] == RANDOM)
        return total

    def log_ratios(self, kept: Compared) -> Floats:
        """Per pair and relation, the log likelihood ratio against strangers with independent fields."""
        by_pattern = self.log_levels(kept.patterns) - self.scorer.log_u(kept.patterns)[:, None]
        rarities = [self.scorer.rarity_in(f, kept) for f in range(len(self.levels))]
        # Relatives share a rare value as readily as a common one.
        shared = np.array(rarities).T @ (self.likeness == SHARED).T.astype(np.float32)
        return by_pattern.astype(np.float32).take(kept.pattern, axis=0) + shared

    def allow(self, kept: Compared, offset: Floats) -> Floats:
        """The pairs' offsets, with the related non-matches added to the unrelated."""
        corrected = np.empty_like(offset)
        for start in range(0, len(kept), 1 << 17):
            part = slice(start, start + (1 << 17))
            related = np.exp(np.minimum(self.log_ratios(kept[part]), 80)) @ self.shares.astype(np.float32)
            corrected[part] = kept.rarity[part] - np.log(
                np.exp(np.clip(kept.rarity[part] - offset[part], -80, 80)) + related
            )
        return corrected


def fit_relations(
    kept: Compared,
    offset: Floats,
    ratios: Floats,
    exposure: Floats,
    scorer: Scorer,
    nested: list[Nested],
    pairs: float,
) -> tuple[Relations, float]:
    """The relations, and the number of matches among the kept pairs.

    Per pattern, `ratios` is the log likelihood ratio of a match, and `exposure` the chance that a pair lacks
    its missing fields and would be kept. `pairs` counts all pairs of the file.
    """
    counts = np.bincount(kept.pattern, minlength=len(kept.patterns))
    by_chance = pairs * exposure * np.exp(scorer.log_u(kept.patterns))
    likeness, parents = admissible_relations(kept.patterns, counts, by_chance, scorer, nested)
    start = [_starting_levels(likeness[:, f], scorer, f) for f in range(len(scorer.chances))]
    relations = Relations(scorer, nested, likeness, start, np.zeros(len(likeness)))

    if not len(kept):
        return relations, 0.0
    stride = -(-len(kept) // SAMPLED_PAIRS)
    sample, unrelated = kept[::stride], np.exp((kept.rarity[::stride] - offset[::stride]).astype(float))
    as_match = np.exp(np.minimum(ratios[sample.pattern] + sample.rarity, 300))
    visible = float(exposure @ np.exp(np.minimum(ratios + scorer.log_u(kept.patterns), 0)))
    sizes, matches = np.full(len(likeness), len(kept) / (len(likeness) + 1)), len(kept) / 100
    for turn in range(ROUNDS):
        if turn % 5 == 0:
            as_relation = np.exp(np.minimum(relations.log_ratios(sample), 80))
            reach = pairs * np.maximum(exposure @ np.exp(relations.log_levels(kept.patterns)), 0.01)
        shares = sizes / reach
        # Twins are a small part of all relatives.
        shares = np.where(parents < 0, shares, np.minimum(shares, shares[parents] / 15))
        match_share = matches / pairs / max(visible, 0.1)
        inverse = stride / (unrelated + as_relation @ shares + as_match * match_share)
        sizes, matches = shares * (inverse @ as_relation), match_share * float(inverse @ as_match)
        if turn % 5 == 4 and turn < ROUNDS - 1:
            members = [np.bincount(sample.pattern, column * inverse, len(counts)) for column in as_relation.T]
            by_pattern = np.array(members).reshape(len(likeness), len(counts)) * shares[:, None]
            levels = [
                _refit_levels(
                    by_pattern, kept.patterns[:, f], x, likeness[:, f], _gaps(scorer.records.fields[f])
                )
                for f, x in enumerate(start)
            ]
            relations = Relations(scorer, nested, likeness, levels, shares)
    real = sizes > 0.5
    return Relations(
        scorer, nested, likeness[real], [x[real] for x in relations.levels], shares[real]
    ), matches


def _starting_levels(likeness: Patterns, scorer: Scorer, f: int) -> Floats:
    """A row per relation: the chance of each level, then how much likelier than usual each kind of gap is."""
    m, u = np.array(scorer.chances[f].m), np.array(scorer.chances[f].u)
    level = np.arange(len(u))
    near = (level > 0) & (level < len(u) - 1)
    loose = near & (level >= scorer.records.fields[f].comparison.close)
    # What relatives share is recorded with errors too.
    shared = (
        (level == 0) + near * m / max(near @ m, 1e-12) * max(near @ m, 0.1) + 0.02 * (level == len(u) - 1)
    )
    levels = np.array([shared / shared.sum(), loose / max(loose.sum(), 1), u])[likeness]
    return np.hstack([levels, np.ones((len(likeness), 2))])


def _refit_levels(
    members: Floats, levels: Patterns, start: Floats, likeness: Patterns, gaps: Floats
) -> Floats:
    """`gaps` holds how often a random pair has one, and both, values missing."""
    counts = members @ np.eye(start.shape[1])[levels]
    present = counts[:, :-2] + 5 * start[:, :-2]
    present[:, -1] = np.minimum(present[:, -1], MOST_ERRORS * present[:, :-1].sum(axis=1))
    shares = present / present.sum(axis=1, keepdims=True)
    # Relatives lack the same things: a household without a street number lacks it in every record.
    usual = np.outer(counts[:, :-2].sum(axis=1), gaps / max(1 - gaps.sum(), 1e-9))
    fitted = np.hstack([shares, np.maximum((counts[:, -2:] + 2) / (usual + 2), [0, 1])])
    return np.where((likeness == RANDOM)[:, None], start, fitted)


def _gaps(field: Field) -> Floats:
    missing = field.counts[0, 0] / field.counts[0].sum()
    return np.array([2 * missing * (1 - missing), missing**2])
