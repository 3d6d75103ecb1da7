"""What each field added to the weight of one pair."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.api.result import Result
from linkgauge.base.errors import InputError
from linkgauge.model.fit import JUST_BELOW_ONE
from linkgauge.records.encode import Encoded, Field
from linkgauge.tables.links import rows_of

SCHEMA = {
    **dict.fromkeys(["field", "value_a", "value_b", "level"], pl.String),
    **dict.fromkeys(["level_weight", "frequency_weight"], pl.Float64),
}


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    fields: pl.DataFrame
    """A row per compared field: its cleaned values, its `level`, and its `weight` in two parts."""
    weight: float
    probability: float
    linked: bool

    def __repr__(self) -> str:
        verdict = "Linked" if self.linked else "Not linked"
        with pl.Config(tbl_rows=-1, tbl_hide_dataframe_shape=True, float_precision=2):
            return f"{verdict}: weight {self.weight:.2f}, probability {self.probability:.4f}\n{self.fields}"


def explain(result: Result, id_a: Any, id_b: Any) -> Explanation:
    fit = result.fit
    encoded, last = fit.job.encoded, len(result.ids) - 1
    row_a, row_b = _row(result, 0, id_a), _row(result, last, id_b)
    a, b = fit.records(0, row_a), fit.records(last, row_b)
    if a[0] == b[0]:
        raise InputError(f"Both ids are {id_a!r}. Give two different records.")
    ends = np.minimum(a, b), np.maximum(a, b)
    pair, rows = fit.scorer.compare(*ends), []
    for f, field in enumerate(encoded.fields[: encoded.compared]):
        level = pair.patterns[0, f]
        rows.append(
            (
                field.label,
                _value(encoded, field, a[0]),
                _value(encoded, field, b[0]),
                [*field.comparison.outcomes, "missing", "missing"][level],
                float(fit.scorer.level_weights()[f][level]),
                float(fit.scorer.only([f]).compare(*ends).rarity[0]),
            )
        )
    fields = pl.DataFrame(rows, SCHEMA, orient="row").with_columns(
        weight=pl.col("level_weight") + pl.col("frequency_weight")
    )
    same = (pl.col("a") == row_a[0]) & (pl.col("b") == row_b[0])
    if not last:
        same |= (pl.col("a") == row_b[0]) & (pl.col("b") == row_a[0])
    known = result.pairs.filter(same)["probability"]
    probability = known[0] if len(known) else fit.judge(pair)[0] * JUST_BELOW_ONE
    linked = not result.linked_pairs.filter(same).is_empty()
    return Explanation(fields, float(fields["weight"].sum()), float(probability), linked)


def _row(result: Result, file: int, id: Any) -> pl.Series:
    row = rows_of(pl.Series([id]), result.ids[file])
    if row.has_nulls():
        raise InputError(f"{result.fit.job.encoded.files[file].name} has no record with the id {id!r}.")
    return row


def _value(encoded: Encoded, field: Field, record: int) -> str | None:
    codes = encoded.codes[record, list(field.columns)]
    return " / ".join(field.dictionary.values[int(code) - 1] for code in codes if code) or None
