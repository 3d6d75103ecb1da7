"""True precision, recall and F1 of a tool's output, counted in pairs of records."""

from pathlib import Path
from typing import NamedTuple

import polars as pl


class Accuracy(NamedTuple):
    right: int
    links: int
    matches: int

    @property
    def precision(self) -> float:
        return self.right / self.links if self.links else float("nan")

    @property
    def recall(self) -> float:
        return self.right / self.matches if self.matches else float("nan")

    @property
    def f1(self) -> float:
        return 2 * self.right / (self.links + self.matches) if self.links + self.matches else float("nan")


def of_links(links: pl.DataFrame, truth: pl.DataFrame) -> Accuracy:
    """Both tables have `id_a` and `id_b`."""
    return Accuracy(len(truth.join(links, on=["id_a", "id_b"], how="semi")), len(links), len(truth))


def of_clusters(clusters: pl.DataFrame, truth: pl.DataFrame) -> Accuracy:
    """`clusters` has `id` and `cluster`; `truth` has `id` and `entity`."""
    right = _pairs_within(clusters.join(truth, on="id"), "cluster", "entity")
    return Accuracy(right, _pairs_within(clusters, "cluster"), _pairs_within(truth, "entity"))


def of_output(folder: Path, truth: pl.DataFrame) -> Accuracy:
    """Score the folder that a `link` or `dedupe` command wrote."""
    if "entity" in truth.columns:
        return of_clusters(pl.read_parquet(folder / "clusters.parquet"), truth)
    return of_links(pl.read_parquet(folder / "links.parquet"), truth)


def _pairs_within(table: pl.DataFrame, *group: str) -> int:
    sizes = table.group_by(group).len()["len"].cast(pl.Int64)
    return int((sizes * (sizes - 1) // 2).sum())
