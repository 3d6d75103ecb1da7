"""`Compare`, with a shortcut for each common feature."""

from typing import Any, Self

from linkgauge.recordlinkage.compare import Date, Exact, Geographic, Numeric, String
from linkgauge.recordlinkage.features import BaseCompare, BaseCompareFeature


class Compare(BaseCompare):
    """Compares the records of candidate pairs. Add features, then call `compute`."""

    def exact(self, *args: Any, **kwargs: Any) -> Self:
        """Adds a `compare.Exact`."""
        return self._with(Exact(*args, **kwargs))

    def string(self, *args: Any, **kwargs: Any) -> Self:
        """Adds a `compare.String`."""
        return self._with(String(*args, **kwargs))

    def numeric(self, *args: Any, **kwargs: Any) -> Self:
        """Adds a `compare.Numeric`."""
        return self._with(Numeric(*args, **kwargs))

    def geo(self, *args: Any, **kwargs: Any) -> Self:
        """Adds a `compare.Geographic`."""
        return self._with(Geographic(*args, **kwargs))

    def date(self, *args: Any, **kwargs: Any) -> Self:
        """Adds a `compare.Date`."""
        return self._with(Date(*args, **kwargs))

    def _with(self, feature: BaseCompareFeature) -> Self:
        self.add(feature)
        return self
