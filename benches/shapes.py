"""The jobs that the benchmark runs: ordinary ones of several sizes, and shapes that nothing was tuned on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
import tomlkit

from linkgauge.datasets import BLOCK, COMPARE, one_file, two_files


@dataclass(frozen=True)
class Shape:
    tables: dict[str, pl.DataFrame]
    truth: pl.DataFrame
    compare: dict[str, str] = field(default_factory=lambda: dict(COMPARE))
    block: list[list[str]] = field(default_factory=lambda: list(BLOCK))

    @property
    def verb(self) -> str:
        return "link" if len(self.tables) == 2 else "dedupe"

    def write(self, folder: Path, suffix: str) -> Path:
        """Write the columns that the job uses, and a spec."""
        columns = dict.fromkeys(["id", *self.compare, *(column for rule in self.block for column in rule)])
        for name, table in self.tables.items():
            getattr(table.select(*columns), f"write_{suffix}")(folder / f"{name}.{suffix}")
        job = {name: f"{name}.{suffix}" for name in self.tables}
        job |= {"id": "id", "block": self.block, "compare": self.compare}
        (spec := folder / f"{suffix}.toml").write_text(tomlkit.dumps(job))
        return spec


def link(rows_a: int, rows_b: int | None = None) -> Shape:
    people = two_files(rows_a, rows_b)
    return Shape({"a": people.a, "b": people.b}, people.truth)


def dedupe(rows: int) -> Shape:
    people = one_file(rows)
    return Shape({"records": people.records}, people.truth)


def changed(shape: Shape, *columns: pl.Expr, **settings: object) -> Shape:
    tables = {name: table.with_columns(*columns) for name, table in shape.tables.items()}
    return Shape(tables, shape.truth, **settings)


def giant_block() -> Shape:
    return changed(link(6_000), pl.lit("all").alias("region"), block=[["region"]])


def non_latin() -> Shape:
    latin, cyrillic = "abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопщрстувшжыз"
    names = pl.col("first_name", "surname").str.to_lowercase().str.replace_many(list(latin), list(cyrillic))
    return changed(link(200_000), names)


def with_shared_draws(
    shape: Shape, draw: Callable[[int], np.ndarray], error_rate: float
) -> dict[str, np.ndarray]:
    """For each file, a row of random values per record. A match has its partner's, but for errors."""
    a, b = (shape.tables[side].select(**{f"id_{side}": "id"}).with_row_index(side) for side in "ab")
    pairs = shape.truth.join(a, on="id_a", maintain_order="left").join(b, on="id_b", maintain_order="left")
    values = {"a": draw(a.height), "b": draw(b.height)}
    copied = values["a"][pairs["a"]]
    wrong = np.random.default_rng(0).random(copied.shape) < error_rate
    values["b"][pairs["b"]] = np.where(wrong, draw(pairs.height), copied)
    return values


def many_fields() -> Shape:
    shape, rng = link(100_000), np.random.default_rng(1)
    sizes = np.resize([2, 5, 12, 40, 300], 25)
    values = with_shared_draws(shape, lambda rows: rng.integers(sizes, size=(rows, 25)), 0.08)
    names = [f"code_{number}" for number in range(25)]
    tables = {side: table.hstack(pl.DataFrame(values[side], names)) for side, table in shape.tables.items()}
    return Shape(tables, shape.truth, COMPARE | dict.fromkeys(names, "exact"))


def long_text() -> Shape:
    shape, rng = link(50_000), np.random.default_rng(2)
    words = shape.tables["a"]["surname"].drop_nulls().unique().sort()
    values = with_shared_draws(
        shape, lambda rows: (len(words) * rng.random((rows, 30)) ** 3).astype(int), 0.05
    )
    tables = {
        side: table.with_columns(
            notes=pl.concat_str([pl.lit(words[x]) for x in values[side].T], separator=" ")
        )
        for side, table in shape.tables.items()
    }
    compare = {"notes": "text", "birth_date": "date", "postcode": "exact", "sex": "exact"}
    return Shape(tables, shape.truth, compare, [["postcode"], ["birth_date", "sex"]])


SHAPES: dict[str, Callable[[], Shape]] = {
    "link-1k": lambda: link(1_000),
    "link-100k": lambda: link(100_000),
    "link-1m": lambda: link(1_000_000),
    "dedupe-1k": lambda: dedupe(1_000),
    "dedupe-1m": lambda: dedupe(1_000_000),
    "100-by-5m": lambda: link(100, 5_000_000),
    "giant-block": giant_block,
    "long-text": long_text,
    "non-latin": non_latin,
    "30-fields": many_fields,
}
