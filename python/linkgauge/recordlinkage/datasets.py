"""Data sets are out of scope. This module exists to say so."""

raise ImportError("linkgauge.recordlinkage has no data sets. Import them from recordlinkage.datasets.")
