"""What a register holds, by name, and how each part is laid out in its store."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from linkgauge.assess.review.decisions import SCHEMA
from linkgauge.base.arrays import Floats, Integers
from linkgauge.linkage.frozen import Frozen
from linkgauge.records.corpus import Corpus
from linkgauge.records.encode import sharing_dictionaries
from linkgauge.register.baseline import Baseline
from linkgauge.register.coded import Coded, Dictionaries
from linkgauge.register.store import Store
from linkgauge.spec.compare import parse_compare
from linkgauge.spec.comparisons import Comparison

HISTORY: Mapping[str, Any] = {
    "change": pl.Int64,
    "time": pl.Datetime("ms", "UTC"),
    "action": pl.String,
    "source": pl.String,
    "event": pl.String,
    "unit": pl.Int64,
    "successor": pl.Int64,
    "records": pl.Int64,
}
MEANINGS = pl.Schema({"label": pl.String, "given": pl.UInt32, "read": pl.UInt32})


@dataclass(frozen=True)
class Registered:
    """One source."""

    name: str
    options: dict[str, Any]
    """Its own, as `link_many` takes them."""
    columns: list[str]
    """Those that an extract must have."""
    habits: dict[str, Sequence[str]]
    numbered: bool
    """Whether its ids are whole numbers."""

    @property
    def unique(self) -> bool:
        return self.options["unique"]


class Contents:
    """The records of each source are `given`, as they were cleaned, and `read`, as they are compared: with no
    placeholders, and in the codes of the other sources."""

    def __init__(self, store: Store) -> None:
        self.store = store

    @property
    def options(self) -> dict[str, Any]:
        """Those that the sources share. `compare` has every field, with its meaning settled."""
        return self.store.read("options")

    @property
    def sources(self) -> list[Registered]:
        return [Registered(**each) for each in self.store.read("sources") or ()]

    def put_source(self, at: int, source: Registered) -> None:
        sources = self.sources
        sources[at : at + 1] = [source]
        self.store.write("sources", list(map(dataclasses.asdict, sources)))

    @property
    def names(self) -> list[str]:
        return [source.name for source in self.sources]

    @property
    def unique(self) -> list[bool]:
        return [source.unique for source in self.sources]

    @property
    def sizes(self) -> dict[str, int]:
        return {name: len(self.units(at)) for at, name in enumerate(self.names)}

    @property
    def listed(self) -> list[str]:
        """The fields whose columns hold lists."""
        return self.store.read("listed") or []

    @property
    def comparisons(self) -> dict[str, Comparison]:
        """As the last fit completed them."""
        return self.store.cached("comparisons", lambda: parse_compare(self.store.read("comparisons")))

    @property
    def frozen(self) -> Frozen:
        return self.store.cached("frozen", lambda: Frozen.from_json(self.store.read("frozen")))

    @property
    def baseline(self) -> Baseline:
        return self.store.cached("baseline", lambda: Baseline.from_json(self.store.read("baseline")))

    def ids(self, source: int) -> pl.Series:
        return self._column(f"{source}.id", pl.String).alias("id")

    def units(self, source: int) -> Integers:
        return self._column(f"{source}.unit", pl.Int64).to_numpy()

    def put_units(self, source: int, units: Integers) -> None:
        self.store.put(f"{source}.unit", pl.Series(units, dtype=pl.Int64))

    def records(self, source: int, form: str = "read") -> Coded:
        column, widths = self.store.column(f"{source}.{form}"), self.store.read(f"{source}.{form}")
        widths = widths or dict.fromkeys(self.options["compare"], 1)
        codes = np.zeros(0, np.uint32) if column is None else column.to_numpy()
        return Coded(codes.reshape(-1, sum(widths.values())), widths)

    def put_records(self, source: int, ids: pl.Series | None = None, **forms: Coded) -> None:
        if ids is not None:
            self.store.put(f"{source}.id", ids)
        for form, records in forms.items():
            self.store.write(f"{source}.{form}", records.widths)
            self.store.put(f"{source}.{form}", pl.Series(records.codes.ravel()))

    @property
    def dictionaries(self) -> Dictionaries:
        labels = sharing_dictionaries(parse_compare(self.options["compare"]))
        return Dictionaries(labels, [self._column(f"values.{at}", pl.String) for at in range(len(labels))])

    def put_dictionaries(self, dictionaries: Dictionaries) -> None:
        for at, values in enumerate(dictionaries.values):
            self.store.put(f"values.{at}", values)

    def frequencies(self, label: str) -> tuple[Integers, Floats]:
        """Per code that there was at the last fit, from 0: the records that held it, and its rarity."""
        held, rarity = (self._column(f"{name}.{label}", pl.Int64).to_numpy() for name in ("held", "rarity"))
        return held, rarity

    def put_frequencies(self, label: str, held: Integers, rarity: Floats) -> None:
        self.store.put(f"held.{label}", pl.Series(held, dtype=pl.UInt32))
        self.store.put(f"rarity.{label}", pl.Series(rarity, dtype=pl.Float32))

    def corpus(self, label: str) -> Corpus:
        def make() -> Corpus:
            held = self.frequencies(label)[0][1:]
            return Corpus(self.dictionaries.of(label).head(len(held)).filter(held > 0), held[held > 0])

        return self.store.cached(("corpus", label), make)

    def meanings(self, source: int) -> pl.DataFrame:
        """The values that a source's records are not read as: its placeholders, and its own codes."""
        return self._table(f"{source}.meanings", MEANINGS)

    def put_meanings(self, source: int, table: pl.DataFrame) -> None:
        self._put_table(f"{source}.meanings", table)

    @property
    def members(self) -> pl.DataFrame:
        """The `source` and `id` of every record."""
        ids = (
            self.ids(at).to_frame().select(pl.lit(x).alias("source"), "id") for at, x in enumerate(self.names)
        )
        return pl.concat(ids).with_columns(self.as_given(pl.col("id")))

    def as_given(self, ids: pl.Expr) -> pl.Expr:
        """Whole numbers, if the ids of every source are."""
        return ids.cast(pl.Int64) if all(source.numbered for source in self.sources) else ids

    @property
    def decisions(self) -> pl.DataFrame:
        return self._table("decisions", {**SCHEMA, "a": pl.Int64, "b": pl.Int64})

    def put_decisions(self, table: pl.DataFrame) -> None:
        self._put_table("decisions", table)

    @property
    def history(self) -> pl.DataFrame:
        return self._table("history", HISTORY)

    def add_history(self, rows: pl.DataFrame) -> None:
        self._put_table("history", pl.concat([self.history, rows]))

    def _column(self, name: str, dtype: Any) -> pl.Series:
        column = self.store.column(name)
        return pl.Series(dtype=dtype) if column is None else column

    def _table(self, name: str, schema: Mapping[str, Any]) -> pl.DataFrame:
        return pl.DataFrame({x: self._column(f"{name}.{x}", dtype) for x, dtype in schema.items()})

    def _put_table(self, name: str, table: pl.DataFrame) -> None:
        for column in table:
            self.store.put(f"{name}.{column.name}", column)
