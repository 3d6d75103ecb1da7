"""Enumerates keys and ranks them by their precision in closed form. It needs numbers only, not files."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import LimitError, SpecError
from linkgauge.estimators.closed_forms import corrected_key_precision

MOST_KEYS = 100_000


@dataclass(frozen=True)
class KeyChances:
    """Of a key or one of its parts."""

    m: float
    """That a match agrees. A pair with a missing value does not."""
    u: float
    """That a non-match agrees."""
    complete_a: float = 1.0
    """The share of file A that has a value."""
    complete_b: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            validate.share(name, value)

    @classmethod
    def of_key(cls, parts: Sequence["KeyChances"]) -> "KeyChances":
        """The chances of a key whose parts are independent."""
        return cls(*map(math.prod, zip(*(vars(part).values() for part in parts), strict=True)))

    def precision(self, rows_a: int, rows_b: int, d: float) -> float:
        """The corrected closed form, for a key that runs first. NaN if it can make no link."""
        has = {"complete": self.complete_a, "complete_b": self.complete_b}
        return corrected_key_precision(w=self.m, q=self.u, rows_a=rows_a, rows_b=rows_b, d=d, **has)


def key_sizes(sizes: Sequence[int], fields: int) -> range:
    """The sizes from a least and a most, if the keys that they give are few enough to rank."""
    given = [validate.whole("Each of sizes", size, 1) for size in validate.items("sizes", sizes)]
    if len(given) != 2 or given[0] > min(given[1], fields):
        raise SpecError(f"sizes is the least and the most parts of a key, here out of {fields}; not {given}.")
    wanted = range(given[0], min(given[1], fields) + 1)
    if (count := sum(math.comb(fields, size) for size in wanted)) > MOST_KEYS:
        raise LimitError(
            f"That is {count:,} keys, and the limit is {MOST_KEYS:,}. Give fewer fields or sizes."
        )
    return wanted


def enumerate_keys(
    fields: Sequence[str], sizes: Sequence[int] = (2, 6), nested: Iterable[Collection[str]] = ()
) -> list[tuple[str, ...]]:
    """Every key of these sizes, except those that hold both fields of a `nested` pair."""
    names, pairs = validate.names("fields", fields), [set(pair) for pair in nested]
    for name in itertools.chain(*pairs):
        validate.choice("Each nested field", name, names)
    keys = (key for size in key_sizes(sizes, len(names)) for key in itertools.combinations(names, size))
    return [key for key in keys if not any(pair.issubset(key) for pair in pairs)]


def rank_keys(
    fields: Mapping[str, KeyChances],
    *,
    rows_a: int,
    rows_b: int,
    d: float = 1.0,
    sizes: Sequence[int] = (2, 6),
    nested: Iterable[Collection[str]] = (),
) -> pl.DataFrame:
    """`key`, `w`, `q` and `key_precision`, most precise first, taking the parts of a key as independent."""
    keys = enumerate_keys(list(fields), sizes, nested)
    wholes = [KeyChances.of_key([fields[name] for name in key]) for key in keys]
    w, q, has_a, has_b = np.array([list(vars(whole).values()) for whole in wholes]).reshape(-1, 4).T
    precision = corrected_key_precision(
        w=w, q=q, rows_a=rows_a, rows_b=rows_b, d=d, complete=has_a, complete_b=has_b
    )
    names = pl.Series([list(key) for key in keys], dtype=pl.List(pl.String))
    table = pl.DataFrame({"key": names, "w": w, "q": q, "key_precision": precision}, nan_to_null=True)
    return table.sort("key_precision", descending=True, nulls_last=True, maintain_order=True)
