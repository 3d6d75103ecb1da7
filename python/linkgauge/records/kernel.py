"""A field as the Rust kernel takes it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Floats
from linkgauge.records.field import Field
from linkgauge.records.vocabulary import nickname_table
from linkgauge.spec.kinds import FullName
from linkgauge.spec.levels import KindLevel, Level, Part, Threshold


class KernelLevel(NamedTuple):
    test: str
    threshold: float = 0.0
    part: pl.DataFrame | None = None
    tags: tuple[Codes, Codes] | None = None


class KernelField(NamedTuple):
    columns: tuple[int, ...]
    listed: bool
    swap: int | None
    levels: list[KernelLevel]
    values: pl.DataFrame
    numbers: Floats
    nicknames: list[tuple[str, str]]


def for_kernel(field: Field) -> KernelField:
    dictionary, levels = field.dictionary, [_level(field, level) for level in field.comparison.tests]
    numbers = np.append(dictionary.numbers, dictionary.places)
    nicknames = nickname_table().rows() if isinstance(field.comparison, FullName) else []
    return KernelField(
        field.columns, field.listed, field.swap, levels, dictionary.values.to_frame(), numbers, nicknames
    )


def _level(field: Field, level: Level) -> KernelLevel:
    if isinstance(level, Part):
        return _level(field, level.level)._replace(part=level.of(field.dictionary.values).to_frame())
    if isinstance(level, KindLevel):
        tags = field.tags.get(level.tags or "")
        return KernelLevel(
            level.kernel_test, level.threshold, None, tags and (tags.seeks.ravel(), tags.offers.ravel())
        )
    return KernelLevel(level.test, level.threshold if isinstance(level, Threshold) else 0.0)
