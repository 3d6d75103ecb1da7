"""The hot loops over NumPy arrays, for code that already makes its own pairs."""

from linkgauge.kernels.assignment import assign
from linkgauge.kernels.comparisons import simulate_comparisons, weights

__all__ = ["assign", "simulate_comparisons", "weights"]
