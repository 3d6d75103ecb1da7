"""What recordlinkage keeps under this name."""

from linkgauge.recordlinkage.contrib import index

__all__ = ["index"]
