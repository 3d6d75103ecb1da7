"""What each field does in a pattern, and which patterns may be put down to related non-matches."""

import numpy as np

from linkgauge.base.arrays import Floats, Integers, Mask, Patterns
from linkgauge.model.nesting import Nested
from linkgauge.pairs.chance import row_numbers
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.encode import Field

SHARED, ALIKE, RANDOM, ABSENT = range(4)
MOST_KINDS = 48
SPELT = ("name", "words", "date")
RAREST_CHANCE = 0.02
"""A field that agrees by chance less often than this can tell units apart."""


def roles_of(patterns: Patterns, fields: tuple[Field, ...]) -> Patterns:
    """Equal and the stricter half of the near levels are shared; the looser half are alike."""
    different = np.array([field.different for field in fields])
    return np.select(
        [patterns > different, patterns == different, patterns >= (different + 1) / 2],
        [ABSENT, RANDOM, ALIKE],
    ).astype(np.uint8)


def admissible_kinds(
    patterns: Patterns, counts: Integers, by_chance: Floats, scorer: Scorer, nested: list[Nested]
) -> tuple[Patterns, Integers]:
    """The kinds that the data suggest and that cannot be matches, and for each the kind it extends, or -1.

    A kind shares no date, and most pairs that fit it differ in some field that says who a unit is. It may be
    extended by more shared fields, as a household is to twins, if two fields are left to show it, or one
    that half of them would differ in, such as sex. A kind that is random in both sex and a name needs no
    household, since a match seldom errs in both.
    """
    fields = scorer.encoded.fields
    shown = roles_of(patterns, fields)
    suggested = np.minimum(shown, RANDOM)
    _, first, same = np.unique(row_numbers(suggested), return_index=True, return_inverse=True)
    # Excess may show in one pattern, or only when those with the same roles are added up.
    excess = np.maximum(
        np.bincount(same, _excess(counts, by_chance), len(first)),
        _excess(np.bincount(same, counts), np.bincount(same, by_chance)),
    )
    candidates = suggested[first[np.argsort(-excess, kind="stable")[: np.count_nonzero(excess)]]]
    identity, dated = identity_fields(scorer, nested), [x.comparison.reads == "date" for x in fields]

    joined = {f for each in nested if each.part_of_one for f in each[:2]}

    def differing(roles: Patterns, f: int) -> float:
        """Among pairs that fit the rest of a kind, how often at least a field differs, over chance."""
        others = (roles != RANDOM) & (np.arange(len(roles)) != f)
        fitting = (shown[:, others] == roles[others]).all(axis=1) & (shown[:, f] != ABSENT)
        by_chance = counts[fitting].sum() * (1 - scorer.chances[f].u[0])
        return float(
            (counts[fitting & (shown[:, f] != SHARED)].sum() - np.sqrt(by_chance)) / max(by_chance, 1e-9)
        )

    def differs_as_a_person(roles: Patterns) -> bool:
        """Mostly in a name, title or date; or often in both a rare code and a common one."""
        loose = [
            f
            for f, field in enumerate(fields)
            if roles[f] != SHARED and f not in joined and field.informative
        ]
        shares = {f: differing(roles, f) for f in loose}
        telling = [scorer.chances[f].u[0] < RAREST_CHANCE for f in loose if shares[f] > 0.4]
        mostly = [f for f in loose if identity[f] and shares[f] > 0.5]
        named = any(fields[f].comparison.reads in SPELT for f in mostly)
        return named or len(mostly) > 1 or (any(telling) and not all(telling))

    common = np.array(
        [x.u[0] > 0.3 and field.informative for x, field in zip(scorer.chances, fields, strict=True)]
    )

    def tosses_coin(roles: Patterns) -> bool:
        """Whether the kind is random in a field such as sex, which no field that it shares implies."""
        free = common & (roles == RANDOM)
        free[[each.coarser for each in nested if roles[each.finer] != RANDOM]] = False
        return bool(free.any())

    kinds: list[Patterns] = []
    for roles in candidates[: 20 * MOST_KINDS]:
        if len(kinds) < MOST_KINDS and (roles != RANDOM).sum() >= 2 and not (roles[dated] == SHARED).any():
            kinds += [roles] * differs_as_a_person(roles)
        elif (roles == SHARED).sum() >= 2 and tosses_coin(roles) and (roles == RANDOM)[identity].any():
            kinds += [roles] * (len(kinds) < MOST_KINDS)
    parents = [-1] * len(kinds)
    for roles in candidates[: 20 * MOST_KINDS]:
        rest = roles == RANDOM
        shows_itself = tosses_coin(roles) or (rest.sum() >= 2 and (rest & identity).any())
        if len(kinds) < MOST_KINDS + 8 and shows_itself:
            extends = [k for k, kind in enumerate(kinds) if parents[k] < 0 and (roles <= kind).all()]
            if extends and not any((roles == kind).all() for kind in kinds):
                kinds.append(roles)
                parents.append(extends[0])
    return np.array(kinds, np.uint8).reshape(-1, len(fields)), np.array(parents, int)


def _excess(observed: Floats | Integers, expected: Floats | Integers) -> Floats:
    """What is observed beyond what is expected, where that is clear."""
    return (observed - expected) * (observed > 1.2 * expected + 3 * np.sqrt(expected) + 2)


def identity_fields(scorer: Scorer, nested: list[Nested]) -> Mask:
    """Names, titles and dates say who a unit is. Codes and the parts of an address can change under it."""
    telling = np.array([chances.u[0] < RAREST_CHANCE for chances in scorer.chances])
    telling[[f for each in nested if each.part_of_one for f in each[:2]]] = False
    spelt = telling & [field.comparison.reads in SPELT for field in scorer.encoded.fields]
    return spelt if spelt.any() else telling
