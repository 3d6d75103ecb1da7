"""What each field does in a pattern, and which patterns may be put down to related non-matches."""

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, Patterns, row_numbers
from linkgauge.pairs.nesting import Nested
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.field import Field

SHARED, ALIKE, RANDOM, ABSENT = range(4)
MOST_RELATIONS = 48
SPELT = ("name", "words", "date")
RAREST_CHANCE = 0.02
"""A field that agrees by chance less often than this can tell units apart."""


def likeness_of(patterns: Patterns, fields: tuple[Field, ...]) -> Patterns:
    """The close levels are shared, and the other near ones alike."""
    different = np.array([field.different for field in fields])
    return np.select(
        [
            patterns > different,
            patterns == different,
            patterns >= [field.comparison.close for field in fields],
        ],
        [ABSENT, RANDOM, ALIKE],
    ).astype(np.uint8)


def admissible_relations(
    patterns: Patterns, counts: Integers, by_chance: Floats, scorer: Scorer, nested: list[Nested]
) -> tuple[Patterns, Integers]:
    """The relations that the data suggest and that cannot be matches, and the one that each extends, or -1.

    A relation shares no date, and most pairs that fit it differ in some field that says who a unit is. It
    may be extended by more shared fields, as a household is to twins, if two fields are left to show it, or
    one that half of them would differ in, such as sex. A relation that is random in both sex and a name
    needs no household, since a match seldom errs in both.
    """
    fields = scorer.records.fields
    shown = likeness_of(patterns, fields)
    suggested = np.minimum(shown, RANDOM)
    _, first, same = np.unique(row_numbers(suggested), return_index=True, return_inverse=True)
    # Excess may show in one pattern, or only when those with the same likeness are added up.
    excess = np.maximum(
        np.bincount(same, _excess(counts, by_chance), len(first)),
        _excess(np.bincount(same, counts), np.bincount(same, by_chance)),
    )
    candidates = suggested[first[np.argsort(-excess, kind="stable")[: np.count_nonzero(excess)]]]
    identity, dated = identity_fields(scorer, nested), [x.comparison.reads == "date" for x in fields]

    joined = {f for each in nested if each.part_of_one for f in each[:2]}

    def differing(likeness: Patterns, f: int) -> float:
        """Among pairs that fit the rest of a relation, how often at least a field differs, over chance."""
        others = (likeness != RANDOM) & (np.arange(len(likeness)) != f)
        fitting = (shown[:, others] == likeness[others]).all(axis=1) & (shown[:, f] != ABSENT)
        by_chance = counts[fitting].sum() * (1 - scorer.chances[f].u[0])
        return float(
            (counts[fitting & (shown[:, f] != SHARED)].sum() - np.sqrt(by_chance)) / max(by_chance, 1e-9)
        )

    def differs_as_a_person(likeness: Patterns) -> bool:
        """Mostly in a name, title or date; or often in both a rare code and a common one."""
        loose = [
            f
            for f, field in enumerate(fields)
            if likeness[f] != SHARED and f not in joined and field.informative
        ]
        shares = {f: differing(likeness, f) for f in loose}
        telling = [scorer.chances[f].u[0] < RAREST_CHANCE for f in loose if shares[f] > 0.4]
        mostly = [f for f in loose if identity[f] and shares[f] > 0.5]
        named = any(fields[f].comparison.reads in SPELT for f in mostly)
        return named or len(mostly) > 1 or (any(telling) and not all(telling))

    common = np.array(
        [x.u[0] > 0.3 and field.informative for x, field in zip(scorer.chances, fields, strict=True)]
    )

    def tosses_coin(likeness: Patterns) -> bool:
        """Whether the relation is random in a field such as sex, which no field that it shares implies."""
        free = common & (likeness == RANDOM)
        free[[each.coarser for each in nested if likeness[each.finer] != RANDOM]] = False
        return bool(free.any())

    relations: list[Patterns] = []
    for likeness in candidates[: 20 * MOST_RELATIONS]:
        if (
            len(relations) < MOST_RELATIONS
            and (likeness != RANDOM).sum() >= 2
            and not (likeness[dated] == SHARED).any()
        ):
            relations += [likeness] * differs_as_a_person(likeness)
        elif (
            (likeness == SHARED).sum() >= 2 and tosses_coin(likeness) and (likeness == RANDOM)[identity].any()
        ):
            relations += [likeness] * (len(relations) < MOST_RELATIONS)
    parents = [-1] * len(relations)
    for likeness in candidates[: 20 * MOST_RELATIONS]:
        rest = likeness == RANDOM
        shows_itself = tosses_coin(likeness) or (rest.sum() >= 2 and (rest & identity).any())
        if len(relations) < MOST_RELATIONS + 8 and shows_itself:
            extends = [
                k for k, relation in enumerate(relations) if parents[k] < 0 and (likeness <= relation).all()
            ]
            if extends and not any((likeness == relation).all() for relation in relations):
                relations.append(likeness)
                parents.append(extends[0])
    return np.array(relations, np.uint8).reshape(-1, len(fields)), np.array(parents, int)


def _excess(observed: Floats | Integers, expected: Floats | Integers) -> Floats:
    """What is observed beyond what is expected, where that is clear."""
    return (observed - expected) * (observed > 1.2 * expected + 3 * np.sqrt(expected) + 2)


def identity_fields(scorer: Scorer, nested: list[Nested]) -> Mask:
    """Names, titles and dates say who a unit is. Codes and the parts of an address can change under it."""
    telling = np.array([chances.u[0] < RAREST_CHANCE for chances in scorer.chances])
    telling[[f for each in nested if each.part_of_one for f in each[:2]]] = False
    telling &= [field.comparison.role != "context" for field in scorer.records.fields]
    spelt = telling & [field.comparison.reads in SPELT for field in scorer.records.fields]
    return spelt if spelt.any() else telling
