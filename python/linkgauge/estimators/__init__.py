"""The papers' formulas as plain functions of numbers and arrays."""

from linkgauge.estimators.closed_forms import corrected_key_precision, key_precision, marginal_precision
from linkgauge.estimators.count_model import link_count_pmf
from linkgauge.estimators.exposure import ExposureFit, TrueLinks, fit_exposure
from linkgauge.estimators.independence import check_independence
from linkgauge.estimators.key_ranking import KeyChances, enumerate_keys, rank_keys
from linkgauge.estimators.link_counts import fit_link_counts
from linkgauge.estimators.pairwise_em import classical_em
from linkgauge.estimators.replicates import Simulation
from linkgauge.estimators.simulated_fields import SimulatedField
from linkgauge.estimators.simulation import simulate

__all__ = [
    "ExposureFit", "KeyChances", "SimulatedField", "Simulation", "TrueLinks", "check_independence",
    "classical_em", "corrected_key_precision", "enumerate_keys", "fit_exposure", "fit_link_counts",
    "key_precision", "link_count_pmf", "marginal_precision", "rank_keys", "simulate",
]  # fmt: skip
