"""How good a set of links is."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning


@dataclass(frozen=True)
class Quality:
    links: int
    linked_share_a: float | None
    linked_share_b: float | None
    precision: Estimate
    recall: Estimate
    link_rate: Estimate
    matches: Estimate
    warnings: tuple[QualityWarning, ...]

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
