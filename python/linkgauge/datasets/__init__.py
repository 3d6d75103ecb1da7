"""Generated data whose true matches are known."""

from linkgauge.datasets.people import BLOCK, COMPARE, OneFile, TwoFiles, one_file, two_files
from linkgauge.datasets.precision_study import PrecisionStudy, precision_study

__all__ = [
    "BLOCK",
    "COMPARE",
    "OneFile",
    "PrecisionStudy",
    "TwoFiles",
    "one_file",
    "precision_study",
    "two_files",
]
