"""Further indexers."""

from linkgauge.recordlinkage.contrib.index.neighbourhoodblock.neighbourhoodblock import NeighbourhoodBlock

__all__ = ["NeighbourhoodBlock"]
