"""The compared pairs that can matter, and what is known of the rest."""

from dataclasses import dataclass

import numpy as np

from linkgauge.base.arrays import Floats, Mask, Patterns, Rows
from linkgauge.pairs.chance import RandomPairs
from linkgauge.pairs.copies import Copies
from linkgauge.pairs.nesting import COMMON, Nested
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.records.condition import Condition
from linkgauge.records.records import Records, pair_count
from linkgauge.spec.options import Rule

SAMPLED_RECORDS = 400


def records_for(patterns: Patterns, most: int) -> int:
    """How many records to try against each pattern. Many patterns mean many fields, and little doubt."""
    return min(max(3_000_000 // max(len(patterns), 1), 40), most)


@dataclass(frozen=True, eq=False, repr=False)
class Pairs:
    scorer: Scorer
    """The weights that pairs were kept by."""
    rules: tuple[Rule, ...]
    threshold: float
    condition: Condition | None
    exclusive: tuple[bool, bool]
    hand_written: bool
    """Whether the weights are taken at their word, with independent fields."""
    kept: Compared
    rule_pairs: list[int]
    """How many pairs each blocking rule covers."""
    sample: RandomPairs
    nested: list[Nested]
    copies: Copies

    @property
    def records(self) -> Records:
        return self.scorer.records

    @property
    def most_matches(self) -> float:
        """That the cardinality allows, in pairs of records."""
        ends = zip(self.records.files, self.exclusive, strict=False)
        return min((float(len(file)) for file, one in ends if one), default=pair_count(*self.records.pool))

    @property
    def rest_on_one_field(self) -> bool:
        """Whether most pairs have only one field to go by."""
        shown = self.sample.patterns <= [x.different if x.informative else -1 for x in self.records.fields]
        several, some = (self.sample.counts @ (shown.sum(axis=1) > least) for least in (1, 0))
        return bool(several <= COMMON * some)

    def allows(self, a: Rows, b: Rows) -> Mask:
        return self.condition.holds(a, b) if self.condition else np.ones(len(a), bool)

    def covered(self, patterns: Patterns) -> Floats:
        """A row per rule: the share of each pattern's pairs that it covers."""
        fields, shares = self.records.fields, np.ones((len(self.rules), len(patterns)), np.float32)
        for row, rule in zip(shares, self.rules, strict=True):
            for key in map(self.records.key, rule):
                for f in key.reads(fields):
                    row *= key.coverage(fields, f)[patterns[:, f]]
        return shares

    def rarities(self, patterns: Patterns, rows: Rows) -> tuple[Floats, Mask]:
        """Per pattern and record: the rarity of a pair in which the record shows it, and whether it can."""
        fields = self.records.fields
        codes = self.records.codes[rows][:, [field.columns[0] for field in fields]].T
        rarities = np.array([by_code[own] for by_code, own in zip(self.scorer.rarities, codes, strict=True)])
        needed = (patterns <= [field.different for field in fields]).astype(np.float32)
        return (patterns == 0).astype(np.float32) @ rarities, needed @ (codes == 0).astype(np.float32) == 0

    def passes(self, patterns: Patterns, rarity: Floats) -> Floats:
        least = self.threshold - self.scorer.pattern_weights(patterns)
        return (rarity >= least[:, None]) * self.covered(patterns).max(axis=0).astype(float)[:, None]

    def visibility(self, patterns: Patterns) -> Floats:
        """The share of the matches in each pattern that pass. It depends on how rare their values are."""
        smaller = min(map(self.records.rows, self.records.ends), key=len)
        return self.passes(
            patterns, self.rarities(patterns, smaller[: records_for(patterns, SAMPLED_RECORDS)])[0]
        ).mean(axis=1)
