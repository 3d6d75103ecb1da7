"""Generated data whose true matches are known."""

from linkgauge.datasets.duplicates_study import Census, DuplicatesStudy, duplicates_study
from linkgauge.datasets.exports import health_exports
from linkgauge.datasets.people import BLOCK, COMPARE, OneFile, TwoFiles, one_file, two_files
from linkgauge.datasets.precision_study import PrecisionStudy, precision_study
from linkgauge.datasets.sources import ManyFiles, many_files

__all__ = [
    "BLOCK", "COMPARE", "Census", "DuplicatesStudy", "ManyFiles", "OneFile", "PrecisionStudy", "TwoFiles",
    "duplicates_study", "health_exports", "many_files", "one_file", "precision_study", "two_files",
]  # fmt: skip
