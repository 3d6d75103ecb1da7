"""What each field added to the weight of one pair."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.linkage.choosing import JUST_BELOW_ONE
from linkgauge.linkage.linkage import Linkage
from linkgauge.records.field import Field
from linkgauge.records.files import File
from linkgauge.records.records import Records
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


def explain(linkage: Linkage, id_a: Any, id_b: Any) -> Explanation:
    fit, records = linkage.job.fit, linkage.job.records
    rows = pl.DataFrame({"a": _row(records.files[0], id_a), "b": _row(records.files[-1], id_b)})
    a, b = records.at_input_rows(rows)
    if a[0] == b[0]:
        raise InputError("The two ids are the same. Give two different records.")
    ends = np.minimum(a, b), np.maximum(a, b)
    pair, table = fit.scorer.compare(*ends), []
    for f, field in enumerate(records.fields[: records.compared]):
        level = pair.patterns[0, f]
        table.append(
            (
                field.label,
                _value(records, field, a[0]),
                _value(records, field, b[0]),
                [*field.comparison.outcomes, "missing", "missing"][level],
                float(fit.scorer.level_weights()[f][level]),
                float(fit.scorer.only([f]).compare(*ends).rarity[0]),
            )
        )
    fields = pl.DataFrame(table, SCHEMA, orient="row").with_columns(
        weight=pl.col("level_weight") + pl.col("frequency_weight")
    )
    same = (pl.col("a") == rows["a"][0]) & (pl.col("b") == rows["b"][0])
    if linkage.one_file:
        same |= (pl.col("a") == rows["b"][0]) & (pl.col("b") == rows["a"][0])
    known = linkage.ranked.filter(same)["probability"]
    probability = known[0] if len(known) else fit.judge(pair)[0] * JUST_BELOW_ONE
    linked = not linkage.linked.filter(same).is_empty()
    return Explanation(fields, float(fields["weight"].sum()), float(probability), linked)


def _row(file: File, id: Any) -> pl.Series:
    row = rows_of(pl.Series([id]), file.ids)
    if row.has_nulls():
        raise InputError(f"{file.name} has no record with that id.")
    return row


def _value(records: Records, field: Field, record: int) -> str | None:
    codes = records.codes[record, list(field.columns)]
    return " / ".join(field.dictionary.values[int(code) - 1] for code in codes if code) or None
