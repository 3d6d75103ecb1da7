"""The hot loops over NumPy arrays, for code that already makes its own pairs."""

from linkgauge.kernels.assignment import assign
from linkgauge.kernels.comparisons import simulate_comparisons, weights
from linkgauge.kernels.counts import count_links

__all__ = ["assign", "count_links", "simulate_comparisons", "weights"]
