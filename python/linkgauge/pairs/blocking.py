"""Chooses blocking rules that keep as many matches as a budget of work allows."""

import itertools
import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Rows
from linkgauge.pairs.chance import RandomPairs, draw_levels
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.field import Field
from linkgauge.records.keys import Key, keys_of
from linkgauge.records.records import Records, pair_count
from linkgauge.spec.comparisons import Number
from linkgauge.spec.levels import Cosine
from linkgauge.spec.options import Rule

# Work is counted in pairs of short fields.
LEAST_BUDGET = 4e7
BUDGET_PER_RECORD = 110
RULE_COST_PER_RECORD = 12
UNSCREENED_COST, WORDS_COST = 8, 2
SIMULATED_MATCHES = 4000
MOST_CANDIDATES = 3000
SAMPLED_RECORDS = 30_000
SWAPS = 0.03
"""The share of the simulated matches whose names have changed places."""
KeySet: TypeAlias = tuple[Key, ...]


def choose_rules(
    scorer: Scorer, sample: RandomPairs, threshold: float, pool: tuple[Rows, Rows | None]
) -> tuple[Rule, ...]:
    """All pairs if they fit the budget. Otherwise, rules picked greedily to cover simulated matches."""
    records, fields = scorer.records, scorer.records.fields
    keys = [key for f, field in enumerate(fields) if field.informative for key in keys_of(fields, f)]
    work = pair_count(*pool) * (1 + sum(map(_cost, fields)))
    budget, rule_cost = (
        max(LEAST_BUDGET, BUDGET_PER_RECORD * len(records)),
        RULE_COST_PER_RECORD * len(records),
    )
    if work <= budget or not keys:
        return ((),)

    def shares_of(rules: Sequence[KeySet]) -> Floats:
        rows = [each[:SAMPLED_RECORDS] for each in pool if each is not None]
        return np.array(records.blocking([_names(records, x) for x in rules], *rows).pairs()) / pair_count(
            *rows
        )

    worked_out = [key for key in keys if key.way or fields[key.field].listed]
    chance = {key: fields[key.field].chance_of_equality for key in keys}
    chance |= zip(worked_out, shares_of([(key,) for key in worked_out]).tolist(), strict=True)
    candidates = _candidates(records, chance, budget / work)
    rules, agrees = list(candidates), _simulated_matches(scorer, keys, sample, threshold)
    covers = np.array([np.logical_and.reduce([agrees[key] for key in rule]) for rule in rules])
    # A record goes into a block for each choice among its words, cells or elements.
    fixed = rule_cost * np.array([math.prod(key.choices(fields) for key in rule) for rule in rules])
    costs, measured = np.array(list(candidates.values())) * work + fixed, set[int]()
    while True:
        # No one trade of coverage against cost suits every job, so a few are tried.
        plans = [_greedy(covers, costs, budget, power) for power in (0.25, 0.5, 1)]
        chosen = max(plans, key=lambda plan: (covers[plan].any(axis=0).sum(), -costs[plan].sum()))
        if not (guessed := [at for at in chosen if at not in measured]):
            return tuple(_names(records, rules[at]) for at in chosen)
        # Dependent fields give more pairs than their product says, so chosen rules are counted.
        costs[guessed] = shares_of([rules[at] for at in guessed]) * work + fixed[guessed]
        measured.update(guessed)


def _names(records: Records, rule: KeySet) -> Rule:
    return tuple(key.name(records.fields) for key in rule)


def _cost(field: Field) -> float:
    unscreened = any(isinstance(level, Cosine) for level in field.comparison.tests)
    words = UNSCREENED_COST if unscreened else WORDS_COST * (field.comparison.reads == "words")
    crossings = len(field.columns) ** 2 if field.listed else 2 * len(field.columns) - 1
    return crossings * (words + 0.1) - 0.1


def _candidates(records: Records, chance: dict[Key, float], affordable: float) -> dict[KeySet, float]:
    """Sets of keys, smallest first, with the share of pairs that each covers if they are independent."""
    keys, reads = sorted(chance, key=chance.__getitem__), {key: key.reads(records.fields) for key in chance}
    subsets = (rule for size in range(1, len(keys) + 1) for rule in itertools.combinations(keys, size))
    found = {}
    for rule in itertools.islice(subsets, 5 * MOST_CANDIDATES):
        share, read = math.prod(chance[key] for key in rule), [f for key in rule for f in reads[key]]
        if share <= affordable and len(set(read)) == len(read):
            found[rule] = share
            if len(found) == MOST_CANDIDATES:
                break
    every_field = tuple(key for key in keys if not key.way)
    return found | {every_field: math.prod(chance[key] for key in every_field)}


def _simulated_matches(
    scorer: Scorer, keys: Sequence[Key], sample: RandomPairs, threshold: float
) -> dict[Key, Mask]:
    """Whether each key agrees, in matches that err often but still weigh enough to be found."""
    fields, rng = scorer.records.fields, np.random.default_rng(scorer.records.seed)
    levels = draw_levels(
        [_pessimistic_m(x, np.array(m.m)) for x, m in zip(fields, scorer.chances, strict=True)],
        SIMULATED_MATCHES,
        rng,
    )
    if swapping := [f for f, field in enumerate(fields) if field.swap is not None]:
        levels[:, swapping] = np.where(levels[:, swapping] == 1, 0, levels[:, swapping])
        levels[: int(SWAPS * len(levels)), swapping] = 1
    patterns = sample.with_gaps(levels, scorer.records, rng)
    weights = scorer.pattern_weights(patterns)
    findable = patterns[weights >= min(threshold + 4, float(np.median(weights)))]
    luck = rng.random(findable.shape)

    def agrees(key: Key, f: int) -> Mask:
        shares = key.coverage(fields, f)
        # A first level with a tolerance, or met in another column, holds values that a block would part.
        shares[0] *= (
            0.8 if not fields[f].starts_equal else 0.95 if len(fields[f].columns) > key.choices(fields) else 1
        )
        return luck[:, f] < shares[findable[:, f]]

    return {key: np.logical_and.reduce([agrees(key, f) for f in key.reads(fields)]) for key in keys}


def _pessimistic_m(field: Field, start: Floats) -> Floats:
    """With errors in the proportions of the starting m, but more of them."""
    graded = field.comparison.reads in ("words", "place") or isinstance(field.comparison, Number)
    equal = min(0.5 if graded else 0.75 + 0.25 * field.chance_of_equality**0.5, max(start[0], 0.3))
    errors = start[1:] + 1e-9
    return np.array([equal, *((1 - equal) * errors / errors.sum())])


def _greedy(covers: Mask, costs: Floats, budget: float, power: float) -> list[int]:
    chosen: list[int] = []
    left = np.ones(covers.shape[1], bool)
    while True:
        gains = covers[:, left].sum(axis=1) * (costs <= budget - costs[chosen].sum())
        if gains.max() < 0.001 * len(left):
            break
        chosen.append(int((gains / costs**power).argmax()))
        left &= ~covers[chosen[-1]]
        # A new rule can make an earlier one pointless, which frees its cost.
        for at in chosen[:-1]:
            if not (covers[at] & ~covers[[other for other in chosen if other != at]].any(axis=0)).any():
                chosen.remove(at)
    return chosen or [int(costs.argmin())]
