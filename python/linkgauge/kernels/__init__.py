"""The hot loops over NumPy arrays, for code that already makes its own pairs."""

from linkgauge.kernels.assignment import assign

__all__ = ["assign"]
