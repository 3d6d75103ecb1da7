"""A drop-in for recordlinkage 0.16: `import linkgauge.recordlinkage as recordlinkage`."""

from linkgauge.recordlinkage import (
    adapters,
    compare,
    config,
    contrib,
    index,
    preprocessing,
    standardise,
    types,
    utils,
)
from linkgauge.recordlinkage import rl_logging as logging
from linkgauge.recordlinkage.annotation import read_annotation_file, write_annotation_file
from linkgauge.recordlinkage.api import Compare, Index
from linkgauge.recordlinkage.classifiers import (
    ECMClassifier,
    FellegiSunter,
    KMeansClassifier,
    LogisticRegressionClassifier,
    NaiveBayesClassifier,
    SVMClassifier,
)
from linkgauge.recordlinkage.config import (
    describe_option,
    get_option,
    option_context,
    options,
    reset_option,
    set_option,
)
from linkgauge.recordlinkage.measures import (
    accuracy,
    confusion_matrix,
    false_negatives,
    false_positives,
    fscore,
    full_index_size,
    max_pairs,
    precision,
    recall,
    reduction_ratio,
    specificity,
    true_negatives,
    true_positives,
)
from linkgauge.recordlinkage.network import ConnectedComponents, OneToManyLinking, OneToOneLinking
from linkgauge.recordlinkage.utils import index_split, split_index

__version__ = "0.16"  # The version whose interface this is; scripts test it.

__all__ = [
    "Compare", "ConnectedComponents", "ECMClassifier", "FellegiSunter", "Index", "KMeansClassifier",
    "LogisticRegressionClassifier", "NaiveBayesClassifier", "OneToManyLinking", "OneToOneLinking",
    "SVMClassifier", "accuracy", "adapters", "compare", "config", "confusion_matrix", "contrib",
    "describe_option", "false_negatives", "false_positives", "fscore", "full_index_size", "get_option",
    "index", "index_split", "logging", "max_pairs", "option_context", "options", "precision", "preprocessing",
    "read_annotation_file", "recall", "reduction_ratio", "reset_option", "set_option", "specificity",
    "split_index", "standardise", "true_negatives", "true_positives", "types", "utils",
    "write_annotation_file",
]  # fmt: skip
