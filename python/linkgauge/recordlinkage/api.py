"""The two classes that a script starts from."""

from typing import Any, Self

from linkgauge.recordlinkage.base import BaseIndex
from linkgauge.recordlinkage.comparing import Compare
from linkgauge.recordlinkage.index import Block, Full, Random, SortedNeighbourhood

__all__ = ["Compare", "Index"]


class Index(BaseIndex):
    """Makes candidate pairs. Each method adds the indexer of its name, and takes that indexer's arguments."""

    def full(self) -> Self:
        self.add(Full())
        return self

    def block(self, *args: Any, **kwargs: Any) -> Self:
        self.add(Block(*args, **kwargs))
        return self

    def sortedneighbourhood(self, *args: Any, **kwargs: Any) -> Self:
        self.add(SortedNeighbourhood(*args, **kwargs))
        return self

    def random(self, *args: Any, **kwargs: Any) -> Self:
        self.add(Random(*args, **kwargs))
        return self
