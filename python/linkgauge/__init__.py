"""Record linkage that says how good its links are, without labels."""

from linkgauge import datasets, estimators, kernels
from linkgauge.api.plan import Plan, plan
from linkgauge.api.result import ManyResult, Result
from linkgauge.api.verbs import audit, dedupe, link, link_many, load, search_keys
from linkgauge.assess.counts.estimate import link_counts
from linkgauge.assess.counts.figures import LinkCounts
from linkgauge.assess.key_search import KeySearch
from linkgauge.assess.strategies import compare_strategies
from linkgauge.base._core import __version__
from linkgauge.base.errors import InputError, LimitError, LinkgaugeError, OutputError, SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.linkage.linkage import Quality
from linkgauge.model.parameters import Model
from linkgauge.register.change import Change
from linkgauge.register.register import Register
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.comparisons import Date, Exact, Levels, Name, Number, Text
from linkgauge.spec.kinds import (
    Address,
    BirthDate,
    Email,
    FirstName,
    FullName,
    Identifier,
    Location,
    Organisation,
    Phone,
    Postcode,
    Sex,
    Surname,
)
from linkgauge.spec.levels import (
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
from linkgauge.spec.passes import KeyPass, WeightPass
from linkgauge.splink.settings import from_splink
from linkgauge.tables.derive import phonetic, slk581

__all__ = [
    "Address", "Assumptions",
    "BirthDate",
    "Change",
    "Cosine",
    "DamerauLevenshtein",
    "Date",
    "DateParts",
    "DateSlip",
    "Difference",
    "Email",
    "Equal",
    "Estimate",
    "Exact",
    "FirstName",
    "FullName",
    "Identifier",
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
    "Location",
    "ManyResult",
    "Model",
    "Name",
    "Number",
    "Organisation",
    "OutputError",
    "Part",
    "PercentageDifference",
    "Phone",
    "Plan",
    "Postcode",
    "Quality",
    "Register",
    "Result",
    "Sex",
    "SpecError",
    "Surname",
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
    "link_many",
    "load",
    "phonetic",
    "plan",
    "search_keys",
    "slk581",
]  # fmt: skip
