"""Reads reviewers' decisions, and finds each pair's verdict."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.tables.links import rows_named, undirected
from linkgauge.tables.read import Source, describe, read_table
from linkgauge.tables.spreadsheet import TEXT_MARK
from linkgauge.tables.values import as_text, clean_exact

Decisions: TypeAlias = Source | Sequence[Source]
"""A table, a path, or several."""
Members: TypeAlias = Callable[[str], pl.DataFrame]
"""Gives the names of the records at the end "a" or "b" of a pair."""
SPELLINGS = {
    "yes": ("yes", "y", "1", "true", "match", "same"),
    "no": ("no", "n", "0", "false", "non-match", "different"),
    "unsure": ("unsure", "u", "?"),
}
SAMPLE, QUEUE, SETTLE, KNOWN = "sample", "queue", "settle", "known ids"
"""How a pair came to be decided. A `batch` is one of these, and for a sample the mark of its result."""
SCHEMA = pl.Schema(
    {"a": pl.UInt32, "b": pl.UInt32} | dict.fromkeys(["decision", "reviewer", "batch"], pl.String)
)
IS_SAMPLED = pl.col("batch").str.starts_with(SAMPLE).fill_null(False)


def read_decisions(
    given: Decisions, members: Members, *, one_file: bool, strict: bool = True
) -> pl.DataFrame:
    """With each row's `stratum`, if it has one, and its `place` for a message. A blank decision is null.

    Unless `strict`, a pair with a record that is not there has null rows.
    """
    sources: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    names = [
        describe(x, "decisions" if len(sources) == 1 else f"table {at + 1}") for at, x in enumerate(sources)
    ]
    tables = [pl.DataFrame(schema={**SCHEMA, "stratum": pl.String, "place": pl.String})]
    for source, name in zip(sources, names, strict=True):
        # Two reviewers may each send a review.csv.
        path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        reviewer = f"{path.parent.name}/{path.stem}" if path else name
        tables.append(_read(source, name, reviewer, members, strict))
    table = pl.concat(tables)
    whole = pl.col("a").is_not_null() & pl.col("b").is_not_null()
    if one_file:
        refuse(table, pl.col("a") == pl.col("b"), "both ids are of one record.")
        table = table.with_columns(
            pl.when(whole).then(undirected(table)[end]).otherwise(end).alias(end) for end in "ab"
        )
    asked = pl.struct("a", "b", "reviewer", "batch")
    again = whole & ~asked.is_first_distinct()
    refuse(
        table,
        again & (pl.col("decision").drop_nulls().n_unique().over(asked) > 1),
        "this pair is in an earlier row or file too, with another decision by this reviewer. Keep one.",
    )
    decided = pl.col("decision").drop_nulls().first().over(asked)
    return table.with_columns(decision=pl.when(whole).then(decided).otherwise("decision")).filter(~again)


def refuse(table: pl.DataFrame, wrong: pl.Expr, problem: str) -> None:
    if (found := table.filter(wrong)).height:
        raise InputError(f"{found['place'][0]}: {problem}")


def _read(source: Source, name: str, reviewer: str, members: Members, strict: bool) -> pl.DataFrame:
    optional = ["reviewer", "batch", "stratum", "source_a", "source_b"]
    table = read_table(source, name=name, columns=["id_a", "id_b", "decision"], optional=optional)
    text = pl.DataFrame([as_text(column) for column in table])
    # Some spreadsheets keep the mark of text when they save, and some drop it.
    unmarked = text.with_columns(pl.all().str.strip_prefix(TEXT_MARK))
    bare = text.with_columns(pl.all().str.strip_chars().str.strip_prefix(TEXT_MARK))
    rows: dict[str, Any] = {
        end: pl.coalesce(rows_named(form, f"_{end}", members(end), name) for form in (unmarked, text, bare))
        for end in "ab"
    }
    words, meanings = clean_exact(bare["decision"]), {x: y for y, each in SPELLINGS.items() for x in each}
    found = bare.with_columns(pl.lit(None, pl.String).alias(x) for x in optional if x not in bare).select(
        **rows,
        decision=words.replace_strict(meanings, default=None, return_dtype=pl.String),
        reviewer=pl.col("reviewer").replace("", None).fill_null(pl.lit(reviewer)),
        batch=pl.coalesce("batch", pl.when(pl.col("stratum").is_not_null()).then(pl.lit(SAMPLE))),
        stratum="stratum",
        place=pl.lit(f"{name}, data row ") + (pl.int_range(pl.len()) + 1).cast(pl.String),
    )
    refuse(
        found,
        pl.col("decision").is_null() & words.is_not_null(),
        "that is no decision. Write yes, no, unsure or nothing.",
    )
    for end in "ab" if strict else ():
        refuse(found, pl.col(end).is_null(), f"this result has no such id_{end}. Keep the ids as they were.")
    return found


def with_later(earlier: pl.DataFrame | None, later: pl.DataFrame) -> pl.DataFrame:
    """A reviewer may change their mind."""
    later = later.drop_nulls("decision").select(*SCHEMA)
    return (
        later if earlier is None else pl.concat([earlier.join(later, ["a", "b", "reviewer"], "anti"), later])
    )


def verdicts(decisions: pl.DataFrame) -> pl.DataFrame:
    """Per pair: its `match`, null if nobody is sure, and whether reviewers are in `conflict` on it."""
    settling = pl.col("batch").eq_missing(SETTLE)
    yes, no = ((pl.col("decision") == word).any() for word in ("yes", "no"))
    agreed = (pl.col("decision").filter(~settling & (pl.col("decision") != "unsure")).n_unique() == 1).over(
        "a", "b"
    )
    settled = settling.any().over("a", "b") & ~agreed
    counted = decisions.drop_nulls("decision").filter(settling == settled)
    return counted.group_by("a", "b", maintain_order=True).agg(
        match=pl.when(yes != no).then(yes), conflict=yes & no
    )
