"""What one call did to a register."""

from dataclasses import dataclass

import polars as pl

from linkgauge.api.result import ManyResult
from linkgauge.base.estimate import share_lines
from linkgauge.linkage.linkage import Quality


@dataclass(frozen=True, eq=False, repr=False)
class Change:
    added: int
    corrected: int
    unchanged: int
    """Records of the extract that the register held already."""
    removed: int
    started: int
    """Units with a new id."""
    units: pl.DataFrame
    """The `source`, `id` and `unit` of each record that is new, corrected or moved, and its unit `before`."""
    history: pl.DataFrame
    """Its merges and splits, as in `Register.history`."""
    links: pl.DataFrame
    """The pairs that its new and corrected records are in."""
    quality: Quality
    """Of those links, or of all after a fit. Its warnings say if a refit is due."""
    result: ManyResult | None
    """The whole linkage, with its report, if the register was fitted again."""

    @property
    def needs_refit(self) -> bool:
        return any(warning.cause in ("drift", "refit_due") for warning in self.quality.warnings)

    def __repr__(self) -> str:
        counts = {x: getattr(self, x) for x in ("added", "corrected", "unchanged", "removed")}
        records = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        merges, splits = (int((self.history["event"] == x).sum()) for x in ("merge", "split"))
        lines = [f"Records: {records}"] * bool(records)
        lines.append(f"Units: {self.started:,} started, {merges:,} merged, {splits:,} split")
        if self.result or self.quality.links:
            which = "The register was fitted again. It has" if self.result else "The records bring"
            lines += [f"{which} {self.quality.links:,} links:", *share_lines(self.quality)[:2]]
        return "\n".join(lines + [f"Warning: {text}" for text in self.quality.warnings])
