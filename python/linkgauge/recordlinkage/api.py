"""The two classes that a script starts from."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from linkgauge.recordlinkage.base import BaseCompare, BaseIndex
from linkgauge.recordlinkage.compare import Date, Exact, Geographic, Numeric, String
from linkgauge.recordlinkage.index import Block, Full, Random, SortedNeighbourhood

Arguments = ParamSpec("Arguments")
Owner = TypeVar("Owner", bound=BaseIndex | BaseCompare)


def _adding(kind: Callable[Arguments, object]) -> Callable[Concatenate[Owner, Arguments], Owner]:
    """A method that adds a `kind`, made from its arguments, and returns its owner so that calls chain."""

    def method(self: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Owner:
        self.add(kind(*args, **kwargs))
        return self

    method.__doc__ = f"Adds a `{kind.__name__}` and takes its arguments. {kind.__doc__}"
    return method


class Index(BaseIndex):
    """Makes candidate pairs. Add indexers, then call `index`."""

    full = _adding(Full)
    block = _adding(Block)
    sortedneighbourhood = _adding(SortedNeighbourhood)
    random = _adding(Random)


class Compare(BaseCompare):
    """Compares the records of candidate pairs. Add features, then call `compute`."""

    exact = _adding(Exact)
    string = _adding(String)
    numeric = _adding(Numeric)
    geo = _adding(Geographic)
    date = _adding(Date)
