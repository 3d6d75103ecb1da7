"""All that the model knows of a job: its kept pairs, and how many records could pair."""

from dataclasses import dataclass

from linkgauge.base.arrays import Floats, Rows
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared

FEWEST_UNMATCHED = 5.0


@dataclass(frozen=True)
class Evidence:
    pairs: Pairs
    kept: Compared
    offset: Floats
    """Per pair, what its values add to its pattern's log likelihood ratio."""
    sizes: tuple[float, float]
    """Their product is the number of pairs of units."""
    exclusive: tuple[bool, bool] = (False, False)
    known_matches: float | None = None
    unit: Rows | None = None
    """Per record, the record that stands for its unit, if a file repeats units."""

    @property
    def exclusive_sizes(self) -> list[float]:
        return [size for size, exclusive in zip(self.sizes, self.exclusive, strict=True) if exclusive]

    @property
    def most_matches(self) -> float:
        return min(self.exclusive_sizes, default=self.sizes[0] * self.sizes[1])

    def units_of(self, rows: Rows) -> Rows:
        return rows if self.unit is None else self.unit[rows]

    def prior_odds(self, matches: float, kept_matches: float) -> float:
        """That two records are partners, if neither has another among the kept pairs."""
        free = [
            max(size - kept_matches, min(FEWEST_UNMATCHED, size)) if exclusive else size
            for size, exclusive in zip(self.sizes, self.exclusive, strict=True)
        ]
        return max(matches, 1e-3) / max(free[0] * free[1], 1)
