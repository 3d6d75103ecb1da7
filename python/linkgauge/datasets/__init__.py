"""Generated data whose true matches are known."""

from linkgauge.datasets.people import BLOCK, COMPARE, OneFile, TwoFiles, one_file, two_files

__all__ = ["BLOCK", "COMPARE", "OneFile", "TwoFiles", "one_file", "two_files"]
