"""A figure with its interval."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """`low` and `high` bound the true value for this run at 95%. All are None where it is undefined."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    def show(self, style: str = ".1%") -> str:
        if self.estimate is None:
            return "undefined"
        bounds = (
            f"at least {self.low:{style}}"
            if self.high is None
            else f"{self.low:{style}} to {self.high:{style}}"
        )
        return f"{self.estimate:{style}} ({bounds})"


def share_lines(figures: Any) -> list[str]:
    """The precision, recall and link rate of a linkage, a plan or a simulation, as they are printed."""
    return [
        f"  {x.replace('_', ' '):11}{getattr(figures, x).show()}"
        for x in ("precision", "recall", "link_rate")
    ]
