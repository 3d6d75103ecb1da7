"""Chooses blocking rules that keep as many matches as a budget of work allows."""

import itertools
import math

import numpy as np

from linkgauge.base.arrays import Floats, Mask
from linkgauge.pairs.chance import RandomPairs, chance_of_equality, draw_levels
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.records import Field, Records, pair_count
from linkgauge.spec.options import Rule

# Work is counted in pairs of short fields.
LEAST_BUDGET = 1.3e8
BUDGET_PER_RECORD = 130
RULE_COST_PER_RECORD = 12
TEXT_COST = 8
SIMULATED_MATCHES = 4000
MOST_CANDIDATES = 3000
SAMPLED_RECORDS = 30_000


def choose_rules(
    scorer: Scorer, sample: RandomPairs, threshold: float, rng: np.random.Generator
) -> tuple[Rule, ...]:
    """All pairs if they fit the budget. Otherwise, rules picked greedily to cover simulated matches."""
    records = scorer.records
    fields = [f for f, field in enumerate(records.fields) if field.informative]
    rows, pairs = len(records), pair_count(*records.pool)
    pair_cost = 1 + TEXT_COST * sum(field.comparison.reads == "words" for field in records.fields)
    budget = max(LEAST_BUDGET, BUDGET_PER_RECORD * rows)
    if pairs * pair_cost <= budget or not fields:
        return ((),)
    candidates = _candidates(
        {f: chance_of_equality(records.fields[f]) for f in fields}, budget / pairs / pair_cost
    )
    equal = _simulated_matches(scorer, sample, threshold, rng)
    covers = np.array([equal[:, rule].all(axis=1) for rule in candidates])
    rules = [tuple(records.fields[f].label for f in rule) for rule in candidates]
    costs = np.array(list(candidates.values())) * pairs * pair_cost + RULE_COST_PER_RECORD * rows
    measured: set[int] = set()
    while True:
        # No one trade of coverage against cost suits every job, so a few are tried.
        plans = [_greedy(covers, costs, budget, power) for power in (0.25, 0.5, 1)]
        chosen = max(plans, key=lambda plan: (covers[plan].any(axis=0).sum(), -costs[plan].sum()))
        if not (guessed := [at for at in chosen if at not in measured]):
            return tuple(rules[at] for at in chosen)
        # Dependent fields give more pairs than their product says, so chosen rules are counted.
        shares = _measured_shares(records, [rules[at] for at in guessed])
        costs[guessed] = shares * pairs * pair_cost + RULE_COST_PER_RECORD * rows
        measured.update(guessed)


def _candidates(equality: dict[int, float], affordable: float) -> dict[tuple[int, ...], float]:
    """Sets of fields, smallest first, with the share of pairs that each covers if they are independent."""
    fields = sorted(equality, key=equality.__getitem__)
    subsets = (rule for size in range(1, len(fields) + 1) for rule in itertools.combinations(fields, size))
    shares = {
        rule: math.prod(map(equality.__getitem__, rule))
        for rule in itertools.islice(subsets, 20 * MOST_CANDIDATES)
    }
    cheap = itertools.islice((rule for rule, share in shares.items() if share <= affordable), MOST_CANDIDATES)
    return {rule: shares[rule] for rule in [*cheap, tuple(fields)] if rule in shares} or {
        tuple(fields): math.prod(equality.values())
    }


def _simulated_matches(
    scorer: Scorer, sample: RandomPairs, threshold: float, rng: np.random.Generator
) -> Mask:
    """Which fields are equal, in matches that err often but still weigh enough to be found."""
    fields = scorer.records.fields
    levels = draw_levels(list(map(_pessimistic_m, fields)), SIMULATED_MATCHES, rng)
    patterns = sample.with_gaps(levels, scorer.records, rng)
    weights = scorer.pattern_weights(patterns)
    findable = patterns[weights >= min(threshold + 4, float(np.median(weights)))]
    # A first level with a tolerance holds values that a block would part.
    return (findable == 0) & (rng.random(findable.shape) < [1 if x.starts_equal else 0.8 for x in fields])


def _pessimistic_m(field: Field) -> Floats:
    equal = 0.5 if field.comparison.reads == "words" else 0.75 + 0.25 * chance_of_equality(field) ** 0.5
    return np.array([equal, *[(1 - equal) / field.different] * field.different])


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


def _measured_shares(records: Records, rules: list[Rule]) -> Floats:
    rows = [records.rows(file)[:SAMPLED_RECORDS] for file in range(len(records.files))]
    return np.array(records.blocking(rules, *rows).pairs()) / pair_count(*rows)
