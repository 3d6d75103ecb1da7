"""The papers' formulas as plain functions of numbers and arrays."""

from linkgauge.estimators.closed_forms import corrected_key_precision, key_precision, marginal_precision

__all__ = [
    "corrected_key_precision",
    "key_precision",
    "marginal_precision",
]
