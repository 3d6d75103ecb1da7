"""Record linkage that says how good its links are, without labels."""

from linkgauge import datasets, estimators, kernels
from linkgauge._core import __version__
from linkgauge.comparisons import Date, Exact, Levels, Name, Number, Text
from linkgauge.counting.estimate import link_counts
from linkgauge.counting.figures import LinkCounts
from linkgauge.errors import InputError, LimitError, LinkgaugeError, OutputError, SpecError
from linkgauge.key_search import KeySearch, search_keys
from linkgauge.levels import (
    Cosine,
    DamerauLevenshtein,
    DateParts,
    DateSlip,
    Difference,
    Equal,
    Jaccard,
    Jaro,
    JaroWinkler,
    Levenshtein,
    Part,
    PercentageDifference,
    Within,
    WithinShare,
)
from linkgauge.linking import audit, dedupe, link
from linkgauge.model.parameters import Model
from linkgauge.passes import KeyPass, WeightPass
from linkgauge.planning.results import Plan
from linkgauge.planning.verb import plan
from linkgauge.quality import Estimate, Quality
from linkgauge.results import Result
from linkgauge.saving import load
from linkgauge.splink.settings import from_splink
from linkgauge.strategies import compare_strategies
from linkgauge.tables.derive import phonetic, slk581

__all__ = [
    "Cosine",
    "DamerauLevenshtein",
    "Date",
    "DateParts",
    "DateSlip",
    "Difference",
    "Equal",
    "Estimate",
    "Exact",
    "InputError",
    "Jaccard",
    "Jaro",
    "JaroWinkler",
    "KeyPass",
    "KeySearch",
    "Levels",
    "Levenshtein",
    "LimitError",
    "LinkCounts",
    "LinkgaugeError",
    "Model",
    "Name",
    "Number",
    "OutputError",
    "Part",
    "PercentageDifference",
    "Plan",
    "Quality",
    "Result",
    "SpecError",
    "Text",
    "WeightPass",
    "Within",
    "WithinShare",
    "__version__",
    "audit",
    "compare_strategies",
    "datasets",
    "dedupe",
    "estimators",
    "from_splink",
    "kernels",
    "link",
    "link_counts",
    "load",
    "phonetic",
    "plan",
    "search_keys",
    "slk581",
]
