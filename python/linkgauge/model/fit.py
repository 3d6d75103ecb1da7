"""A job with its model applied: what the verbs choose links from, and what the papers' estimators read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.pairs.scorer import Kept, Scorer
from linkgauge.pairs.search import Job

LEAST_CANDIDATE = 1e-4
"""Less likely pairs are no candidates."""
JUST_BELOW_ONE = 1 - 1e-9
"""Keeps rounding from making a link certain, or from lifting an even tie to the default cut-off."""


@dataclass(frozen=True)
class Fit:
    job: Job
    model: Model
    scorer: Scorer
    """With the model's m."""
    candidates: Kept
    probability: Floats
    """Of each candidate."""
    judge: Callable[[Kept], Floats]
    """The probabilities of pairs that are no candidates."""
    gauge: Gauge
    warnings: tuple[str, ...]
    rule_pairs: list[int]
    """How many pairs each blocking rule covers."""
    assigned: Integers
    """The candidates that the model would link at some cut-off, best first."""

    def table(
        self, kept: Kept, probability: Floats, chosen: Integers, pass_number: Integers | int = 1
    ) -> pl.DataFrame:
        """Pairs as `Result.pairs` holds them: the `chosen`, which are sorted best first, then the rest."""
        rest = np.delete(np.arange(len(kept)), chosen)
        order = np.concatenate([chosen, rest[np.argsort(-probability[rest], kind="stable")]])
        encoded, scorer = self.job.encoded, self.scorer
        if encoded.compared < len(encoded.fields):
            scorer = scorer.only(range(encoded.compared))
            kept = scorer.compare(kept.a, kept.b)
        input_rows = np.concatenate([file.order for file in encoded.files])
        columns = {
            "a": input_rows[kept.a],
            "b": input_rows[kept.b],
            "weight": scorer.weights(kept),
            "probability": probability * JUST_BELOW_ONE,
            "pass_number": np.full(len(kept), pass_number, np.int32),
        }
        return pl.DataFrame(columns)[order].with_columns(assigned=pl.int_range(pl.len()) < len(chosen))

    def table_of_links(self, a: Rows, b: Rows, pass_number: Integers) -> pl.DataFrame:
        """These links, whatever made them, then the candidates that they leave out, which are in no pass."""
        known = pl.DataFrame(
            {"a": self.candidates.a, "b": self.candidates.b, "probability": self.probability}
        )
        links = pl.DataFrame({"a": a, "b": b, "pass_number": pass_number})
        pairs = links.join(known, on=["a", "b"], how="full", coalesce=True).sort("a", "b")
        kept = self.scorer.compare(pairs["a"].to_numpy(), pairs["b"].to_numpy())
        probability = pairs["probability"].to_numpy(writable=True)
        if (unknown := np.isnan(probability)).any():
            probability[unknown] = self.judge(kept[unknown])
        chosen = pairs["pass_number"].is_not_null().arg_true().to_numpy()
        chosen = chosen[np.argsort(-probability[chosen], kind="stable")]
        table = self.table(kept, probability, chosen, pairs["pass_number"].fill_null(0).to_numpy())
        return table.with_columns(pass_number=pl.when("assigned").then("pass_number"))

    def records(self, file: int, input_rows: pl.Series) -> Rows:
        """The records at these rows of an input file."""
        encoded = self.job.encoded
        records = np.empty(len(encoded.files[file]), np.uint32)
        records[encoded.files[file].order] = encoded.rows(file)
        return records[input_rows.to_numpy()]


def doubts_about(job: Job, kept: Kept) -> list[str]:
    """The reason, if there is one, why no estimate of this job can be trusted."""
    unknown = "so the quality of the links is unknown."
    if empty := [file.name for file in job.encoded.files if not len(file)]:
        return [f"{empty[0]} has no records."]
    if not len(kept):
        return ["No pair is both in a block and alike enough to be a match."]
    if job.spec.model is None and min(map(len, job.encoded.files)) < 20:
        return [f"There are too few records to fit a model, {unknown}"]
    if job.spec.model is None and sum(field.informative for field in job.encoded.fields) < 3:
        return [f"Fewer than three fields cannot support a model, {unknown}"]
    return []


def weakness(gauge: Gauge, probability: Floats) -> list[str]:
    """A plain warning if the likely links' intervals are too wide to publish."""
    likely = probability[probability > 0.5]
    estimates = gauge.precision(len(likely), likely.sum()), gauge.recall(len(likely), likely.sum())
    precision, recall = ((each.high or 0) - (each.low or 0) for each in estimates)
    if precision < 0.15 and recall < 0.3:
        return []
    return [
        "The fields are too weak, or the matches too few, to tell how good the links are: read the "
        "intervals, not the estimates. More fields or a clerical review would narrow them."
    ]
