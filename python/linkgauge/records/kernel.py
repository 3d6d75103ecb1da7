"""A field as the Rust kernel takes it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats
from linkgauge.base.errors import InputError
from linkgauge.records.field import Field
from linkgauge.records.vocabulary import nickname_table
from linkgauge.spec.kinds import Conditions, FullName
from linkgauge.spec.levels import JOINS, Clause, Cosine, KindLevel, Level, Part, Threshold

ITEM = "\x1f"
"""The kernel finds it before each item of a part."""
IN_FLOWCHARTS = {
    "present": "tagged",
    "hamming": "within",
    "shared_items": "shared_words",
    "kilometres": "distance",
}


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
    trigrams: _core.TrigramRarities | None = None


def for_kernel(field: Field) -> KernelField:
    if isinstance(field.comparison, Conditions):
        return _flowchart(field, field.comparison)
    dictionary, levels = field.dictionary, [_level(field, level) for level in field.comparison.tests]
    numbers = np.append(dictionary.numbers, dictionary.places)
    nicknames = nickname_table().rows() if isinstance(field.comparison, FullName) else []
    by_trigrams = any(isinstance(level, Cosine) for level in field.comparison.tests)
    trigrams = dictionary.corpus.trigrams if dictionary.corpus and by_trigrams else None
    values = dictionary.values.to_frame()
    return KernelField(field.columns, field.listed, field.swap, levels, values, numbers, nicknames, trigrams)


def _level(field: Field, level: Level) -> KernelLevel:
    if isinstance(level, Part):
        return _level(field, level.level)._replace(part=level.of(field.dictionary.values).to_frame())
    if isinstance(level, KindLevel):
        tags = field.dictionary.tags(level.tags) if level.tags else None
        return KernelLevel(
            level.kernel_test, level.threshold, None, tags and (tags.seeks.ravel(), tags.offers.ravel())
        )
    return KernelLevel(level.test, level.threshold if isinstance(level, Threshold) else 0.0)


def _flowchart(field: Field, comparison: Conditions) -> KernelField:
    """Each test with where to go next, as rust/src/compare/flowchart.rs reads them."""
    if field.listed:
        raise InputError(f"Field {field.label!r} has a column of lists that its levels read as plain values.")
    # The kernel knows a flowchart by this first test.
    tests = [Clause("present", places=[0]), *comparison.leaves]
    rows, end, different = [[0, 0, 0, 0, 1, 1, 0]], len(tests), field.different

    def add(clause: Clause, yes: int, no: int) -> None:
        if clause.test not in JOINS:
            rows.append([*np.resize(clause.places, 4), yes, no, clause.test.startswith("spark_")])
        elif clause.test == "not":
            add(Clause("any", clause.clauses), no, yes)
        else:
            *earlier, last = clause.clauses
            for each in earlier:
                after = len(rows) + len(each.leaves)
                add(each, *((after, no) if clause.test == "all" else (yes, after)))
            add(last, yes, no)

    outcomes = [
        *((x, different + 1) for x in comparison.missing),
        *zip(comparison.levels, range(different), strict=True),
    ]
    for condition, level in outcomes:
        after = len(rows) + len(condition.when.leaves)
        add(condition.when, end + level, after if after < end else end + different)
    values = field.dictionary.values
    parts = {steps: _items(x.of(values)) for steps, x in {x.steps: x for x in tests}.items()}
    levels = [
        KernelLevel(IN_FLOWCHARTS.get(x.test, x.test.removeprefix("spark_")), x.threshold, parts[x.steps])
        for x in tests
    ]
    table = np.append(rows, [x.frequency.column if x.frequency else 0 for x in comparison.levels])
    # A scan takes equal codes for the first level, unless there is a further column to look at.
    columns = (*field.columns, field.columns[0])
    return KernelField(columns, True, None, levels, values.to_frame(), table.astype(float), [])


def _items(values: pl.Series) -> pl.DataFrame:
    def marked(item: pl.Expr) -> pl.Expr:
        return ITEM + item.cast(pl.String).str.replace_all(ITEM, "\x1e", literal=True)

    listed = values.dtype == pl.List
    text = "[" + pl.first().list.eval(marked(pl.element())).list.join("") if listed else marked(pl.first())
    return values.to_frame().select(text.fill_null(""))


def check_readable(field: Field, comparison: Conditions, codes: Codes) -> None:
    """A value that is no number or time would fail every test, and so count as different."""
    for leaf in {x for x in comparison.leaves if x.steps[:1] in ((("number",),), (("seconds",),))}:
        read = Clause("present", places=[0], steps=leaf.steps[:1]).of(field.dictionary.values)
        unread = np.append(False, read.is_null().to_numpy())
        for column in {place // 2 for place in leaf.places}:
            if count := unread[codes[:, field.columns[column]]].sum():
                wanted = "numbers" if leaf.steps[0] == ("number",) else "ISO dates or times"
                raise InputError(
                    f"Column {(comparison.columns or ())[column]!r}: {count:,} of the values are not "
                    f"{wanted}, as the model needs. Derive a column that is, or declare them as missing."
                )
