from collections.abc import Callable, Sequence
from typing import Self, final

import polars as pl

from linkgauge.base.arrays import (
    Bits,
    Codes,
    ComparedArrays,
    Floats,
    Integers,
    Patterns,
    Rows,
    WeightArguments,
)

__all__ = [
    "Blocking",
    "Classes",
    "Comparer",
    "TrigramRarities",
    "__version__",
    "assign_greedy",
    "assign_optimal",
    "cluster",
    "components",
    "count_key_links",
    "count_scanned_links",
    "encode",
    "key_components",
    "openness",
    "order_ids",
    "pair_products",
    "phonetic_codes",
    "rejoin",
    "set_threads",
    "similarities",
    "simulate_passes",
    "simulate_ranks",
    "sound_codes",
]  # fmt: skip
__version__: str

def set_threads(count: int) -> int: ...
def encode(text: pl.DataFrame) -> tuple[Codes, Rows]: ...
def order_ids(ids: pl.DataFrame, seed: int) -> tuple[Rows, tuple[int, int] | None]: ...
def phonetic_codes(names: pl.DataFrame, method: str) -> list[str]: ...
def sound_codes(names: pl.DataFrame, method: str, join_words: bool) -> list[str]: ...
def similarities(
    text: pl.DataFrame, split: int, a: Integers, b: Integers, method: str, options: Sequence[float]
) -> Floats: ...
def assign_greedy(a: Rows, b: Rows, weights: Floats, exclusive: tuple[bool, bool], seed: int) -> Rows: ...
def assign_optimal(a: Rows, b: Rows, gains: Floats) -> Rows: ...
def openness(a: Rows, b: Rows, odds: Floats, further: tuple[float, float], sweeps: int) -> Floats: ...
def pair_products(by_record: Floats, by_pattern: Floats, rows: Rows, pattern: Codes) -> Floats: ...
def components(rows: int, a: Rows, b: Rows) -> Codes: ...
def rejoin(
    pairs: Sequence[Rows], forbidden: Sequence[Rows], places: Bits, limit: int
) -> tuple[Rows, Rows, Rows]: ...
def cluster(
    comparer: Comparer,
    weights: WeightArguments,
    pairs: tuple[Rows, Rows, Floats, Floats],
    prior: tuple[float, Sequence[float], float],
    forbidden: Sequence[tuple[int, int]],
    sources: tuple[Integers, Sequence[bool], Sequence[float]],
    limit: int,
) -> tuple[Rows, Rows, Floats]: ...

@final
class Blocking:
    def __new__(
        cls, keys: Codes, rules: Sequence[Sequence[Sequence[int]]], a: Rows, b: Rows | None
    ) -> Self: ...
    def pairs(self) -> list[int]: ...

@final
class Comparer:
    def __new__(cls, codes: Codes, fields: Sequence[object]) -> Self: ...
    def on(self, codes: Codes) -> Self: ...
    def keep(
        self,
        blocking: Blocking,
        weights: WeightArguments,
        threshold: float,
        exclusive: tuple[bool, bool],
        limit: int,
        progress: Callable[[int], None],
    ) -> ComparedArrays: ...
    def tally(
        self, blocking: Blocking, weights: WeightArguments, progress: Callable[[int], None]
    ) -> tuple[Patterns, Integers]: ...
    def match_keys(
        self, keys: Sequence[tuple[Sequence[int], Sequence[tuple[int, int]]]], a: Rows, b: Rows
    ) -> list[tuple[Rows, Rows]]: ...
    def compare(self, a: Rows, b: Rows, weights: WeightArguments) -> ComparedArrays: ...

@final
class TrigramRarities:
    def __new__(cls, values: pl.DataFrame) -> Self: ...

@final
class Classes:
    def __new__(
        cls, codes: Codes, rows: Rows, columns: Sequence[int], sizes: Sequence[int], rounds: int, seed: int
    ) -> Self: ...
    def log_lifts(self, rows: Rows, pattern: Codes, outcomes: Patterns) -> Floats: ...

def count_key_links(codes: Codes, keys: Sequence[Sequence[int]], split: int | None) -> Rows: ...
def key_components(codes: Codes, keys: Sequence[Sequence[int]]) -> Rows: ...
def count_scanned_links(
    comparer: Comparer,
    blocking: Blocking,
    weights: WeightArguments,
    threshold: float,
    copies: Rows,
    progress: Callable[[int], None],
) -> tuple[Rows, Rows]: ...
def simulate_ranks(
    chances: tuple[Floats, Floats],
    blocks: tuple[Integers, Integers, Floats],
    matches: tuple[int, float],
    replicates: int,
    seed: int,
) -> Integers: ...
def simulate_passes(
    variables: Sequence[tuple[Sequence[float], Sequence[float], Sequence[int]]],
    passes: Sequence[tuple[Sequence[int], tuple[Sequence[Sequence[float]], float, bool] | None]],
    files: tuple[int, int, int],
    floors: Sequence[float],
    limit: float,
    replicates: int,
    seed: int,
) -> Integers: ...
