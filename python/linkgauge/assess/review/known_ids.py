"""Turns ids that some records are known to share into decisions."""

import numpy as np
import polars as pl

from linkgauge.assess.review.decisions import KNOWN, SCHEMA
from linkgauge.base.arrays import Codes
from linkgauge.base.errors import InputError
from linkgauge.linkage.linkage import Linkage
from linkgauge.records.dictionary import clean_column, share_dictionary
from linkgauge.records.field import Field
from linkgauge.records.files import code_text
from linkgauge.records.placeholders import by_spelling
from linkgauge.spec.comparisons import Exact
from linkgauge.spec.kinds import Identifier
from linkgauge.tables.links import undirected


def known_ids(linkage: Linkage, column: str) -> tuple[Codes, Codes]:
    """Per record at each end of a pair, a code for its known id, or 0."""
    frames = [file.read([], [column]) for file in linkage.files]
    if not any(column in frame for frame in frames):
        raise InputError(f"known is {column!r}, which is neither a file nor a column.")
    cleaned = [
        clean_column(
            frame[column] if column in frame else pl.repeat(None, len(file), dtype=pl.String, eager=True),
            Exact(),
            format=None,
            missing=code_text(()),
            where=file.name,
        )
        for frame, file in zip(frames, linkage.files, strict=True)
    ]
    dictionary, shared = share_dictionary(cleaned, "exact")
    codes = [recode[each.codes] for recode, each in zip(shared, cleaned, strict=True)]
    counts = np.bincount(np.concatenate(codes), minlength=len(dictionary.values) + 1)[None]
    real = np.append(False, ~by_spelling(Field(column, Identifier(), (0,), dictionary, counts)))
    own = [(x * real[x]).astype(np.uint32) for x in ([np.concatenate(codes)] if linkage.one_file else codes)]
    return own[0], own[-1]


def same_ids(linkage: Linkage, ids: tuple[Codes, Codes]) -> pl.DataFrame:
    """Enough accepted pairs to join the records of each id."""
    a, b = (
        pl.DataFrame({"id": x}).with_row_index(end).filter(pl.col("id") > 0)
        for end, x in zip("ab", ids, strict=True)
    )
    if linkage.one_file:
        return _decided(
            b.with_columns(a=pl.min("b").over("id")).filter(pl.col("a") != pl.col("b")), pl.lit("yes")
        )
    # Nothing says which of an id's several records is the one partner.
    a, b = (
        x.filter(pl.col("id").is_unique() | (not one))
        for x, one in zip((a, b), linkage.exclusive[::-1], strict=True)
    )
    return _decided(a.join(b, "id", maintain_order="left_right"), pl.lit("yes"))


def by_ids(linkage: Linkage, ids: tuple[Codes, Codes]) -> pl.DataFrame:
    """The candidates whose records both have an id. Between two files, only those whose ids differ."""
    pairs = undirected(linkage.ranked) if linkage.one_file else linkage.ranked
    x, y = (codes[pairs[end].to_numpy()] for end, codes in zip("ab", ids, strict=True))
    judged = pairs.select("a", "b", same=x == y).filter((x > 0) & (y > 0) & ((x != y) | linkage.one_file))
    return _decided(judged, pl.when("same").then(pl.lit("yes")).otherwise(pl.lit("no")))


def _decided(pairs: pl.DataFrame, decision: pl.Expr) -> pl.DataFrame:
    return pairs.with_columns(decision=decision, reviewer=pl.lit(KNOWN), batch=pl.lit(KNOWN)).select(*SCHEMA)
