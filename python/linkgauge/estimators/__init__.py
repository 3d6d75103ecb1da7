"""The papers' formulas as plain functions of numbers and arrays."""

from linkgauge.estimators.closed_forms import corrected_key_precision, key_precision, marginal_precision
from linkgauge.estimators.independence import check_independence
from linkgauge.estimators.key_ranking import KeyChances, enumerate_keys, rank_keys
from linkgauge.estimators.pairwise_em import classical_em

__all__ = [
    "KeyChances",
    "check_independence",
    "classical_em",
    "corrected_key_precision",
    "enumerate_keys",
    "key_precision",
    "marginal_precision",
    "rank_keys",
]
