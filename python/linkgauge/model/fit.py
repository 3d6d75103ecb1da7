"""A model applied to pairs: what links are chosen from, and what the papers' estimators read."""

from collections.abc import Callable
from dataclasses import dataclass

from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.spec.kinds import Location

LEAST_CANDIDATE = 1e-4
"""Less likely pairs are no candidates."""


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    pairs: Pairs
    model: Model
    scorer: Scorer
    """With the model's m."""
    candidates: Compared
    probability: Floats
    """Of each candidate."""
    judge: Callable[[Compared], Floats]
    """The probabilities of pairs that are no candidates."""
    gauge: Gauge
    warnings: tuple[QualityWarning, ...]
    assigned: Integers
    """The candidates that the model would link at some cut-off, best first."""


def doubts_about(pairs: Pairs, given: Model | None) -> list[QualityWarning]:
    """The reason, if there is one, why no estimate can be trusted."""
    records, unknown = pairs.records, "so the quality of the links is unknown."
    if empty := [file.name for file in records.files if not len(file)]:
        return [QualityWarning("empty_file", f"{empty[0]} has no records.")]
    if not len(pairs.kept):
        return [QualityWarning("no_pairs", "No pair is both in a block and alike enough to be a match.")]
    if given is None and min(map(len, records.files)) < 20:
        return [QualityWarning("too_little_data", f"There are too few records to fit a model, {unknown}")]
    if (
        given is None
        and sum(x.informative * (1 + isinstance(x.comparison, Location)) for x in records.fields) < 3
    ):
        return [
            QualityWarning("too_little_data", f"Fewer than three fields cannot support a model, {unknown}")
        ]
    return []


def weakness(gauge: Gauge, probability: Floats) -> list[QualityWarning]:
    """A plain warning if the likely links' intervals are too wide to publish."""
    likely = probability[probability > 0.5]
    estimates = gauge.precision(len(likely), likely.sum()), gauge.recall(len(likely), likely.sum())
    precision, recall = ((each.high or 0) - (each.low or 0) for each in estimates)
    if precision < 0.15 and recall < 0.3:
        return []
    text = (
        "The fields are too weak, or the matches too few, to tell how good the links are: read the "
        "intervals, not the estimates. More fields or a clerical review would narrow them."
    )
    return [QualityWarning("weak_fields", text)]
