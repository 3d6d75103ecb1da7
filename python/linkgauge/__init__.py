"""Record linkage that says how good its links are, without labels."""

from linkgauge import datasets, estimators, kernels
from linkgauge._core import __version__
from linkgauge.comparisons import Date, Exact, Levels, Name, Number, Text
from linkgauge.errors import InputError, LimitError, LinkgaugeError, OutputError, SpecError
from linkgauge.levels import (
    Cosine,
    DamerauLevenshtein,
    DateParts,
    DateSlip,
    Equal,
    Jaro,
    JaroWinkler,
    Levenshtein,
    Within,
    WithinShare,
)
from linkgauge.linking import audit, link
from linkgauge.model.parameters import Model
from linkgauge.passes import KeyPass, WeightPass
from linkgauge.quality import Estimate, Quality
from linkgauge.results import Result, load
from linkgauge.tables.derive import phonetic, slk581

__all__ = [
    "Cosine",
    "DamerauLevenshtein",
    "Date",
    "DateParts",
    "DateSlip",
    "Equal",
    "Estimate",
    "Exact",
    "InputError",
    "Jaro",
    "JaroWinkler",
    "KeyPass",
    "Levels",
    "Levenshtein",
    "LimitError",
    "LinkgaugeError",
    "Model",
    "Name",
    "Number",
    "OutputError",
    "Quality",
    "Result",
    "SpecError",
    "Text",
    "WeightPass",
    "Within",
    "WithinShare",
    "__version__",
    "audit",
    "datasets",
    "estimators",
    "kernels",
    "link",
    "load",
    "phonetic",
    "slk581",
]
