"""Who has a partner: the old die and the young are born between two files.

A ridge logistic model gives each record the chance `q` of having a partner among the kept pairs, from its
fields with few values and from the range that its dates and numbers fall in.
"""

import numpy as np

from linkgauge.base.arrays import Codes, Floats, Integers
from linkgauge.model.constants import MOST_LOG, MOST_VALUES, RANGES, RIDGE, SAMPLED_RECORDS, STEPS
from linkgauge.records.field import Field
from linkgauge.records.records import Records


class Propensity:
    def __init__(self, records: Records, exclusive: tuple[bool, bool]) -> None:
        self.records, self.exclusive = records, exclusive
        self.groups = [(x.columns[0], groups) for x in records.fields if (groups := _groups(x)) is not None]

    def factors(self, partners: Floats) -> Floats | None:
        """What each record multiplies its pairs' odds by, given each record's expected number of partners."""
        factors = None
        for file in np.flatnonzero(self.exclusive).tolist():
            start, size = self.records.starts[file], len(self.records.files[file])
            codes = self.records.codes[start : start + size]
            linked = np.minimum(partners[start : start + min(size, SAMPLED_RECORDS)], 1).astype(float)
            usual = (linked.sum() + 1) / (len(linked) + 2)
            if telling := [x for x in self.groups if _differ(x[1][codes[: len(linked), x[0]]], linked)]:
                odds = np.exp(_log_odds(codes, telling, linked, usual))
                # Value frequencies are pooled, so they already hold this file's share of the shift in q.
                shift = (odds / (1 + odds) / usual) ** (1 - size / len(partners))
                factors = np.ones(len(partners), np.float32) if factors is None else factors
                factors[start : start + size] = (1 + odds) * (1 - usual) * shift
        return factors


def _differ(group: Integers, linked: Floats) -> bool:
    """Whether groups differ in their share of partners by more than chance, and by enough to matter."""
    sizes, sums = np.bincount(group)[1:], np.bincount(group, linked)[1:]
    sizes, sums = sizes[sizes > 0], sums[sizes > 0]
    if len(sizes) < 2:
        return False
    between = (sums**2 / sizes).sum() - sums.sum() ** 2 / sizes.sum()
    return bool(between > linked.var() * (len(sizes) + 3 * np.sqrt(2 * len(sizes))))


def _log_odds(codes: Codes, fields: list[tuple[int, Integers]], linked: Floats, usual: float) -> Floats:
    """Fit on a file's first records by backfitting, and predict for all."""
    members = [groups[codes[: len(linked), column]] for column, groups in fields]
    effects = [np.zeros(groups.max() + 1) for _, groups in fields]
    intercept = np.log(usual / (1 - usual))
    fitted = np.full(len(linked), intercept)
    for _ in range(STEPS):
        for member, effect in zip(members, effects, strict=True):
            q = 1 / (1 + np.exp(-fitted))
            slope = np.bincount(member, linked - q, len(effect)) - RIDGE * effect
            step = np.clip(slope / (np.bincount(member, q * (1 - q), len(effect)) + RIDGE), -1, 1)
            # A missing value makes a record harder to link, not less likely to have a partner.
            step[0] = 0
            effect += step
            fitted += step[member]
    log_odds = np.full(len(codes), intercept, np.float32)
    for (column, groups), effect in zip(fields, effects, strict=True):
        log_odds += effect.astype(np.float32)[groups].take(codes[:, column])
    return log_odds.clip(-MOST_LOG / 2, MOST_LOG / 2)


def _groups(field: Field) -> Integers | None:
    """The group of each code, 0 for missing, if the field can sort records into a few groups."""
    counts, numbers = field.counts.sum(axis=0)[1:], field.dictionary.numbers
    if not field.informative or not counts.any():
        return None
    if len(counts) <= MOST_VALUES:
        return np.arange(len(counts) + 1)
    known = np.isfinite(numbers)
    if not len(numbers) or not counts[known].any():
        return None
    bounds = np.quantile(
        numbers[known], np.arange(1, RANGES) / RANGES, weights=counts[known], method="inverted_cdf"
    )
    return np.insert((np.searchsorted(bounds, numbers) + 1) * known, 0, 0)
