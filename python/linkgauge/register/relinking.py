"""Links some records of a register under its frozen model. Other records stay together as they are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Mask, Rows
from linkgauge.linkage.source_pairs import twos_of
from linkgauge.model.constants import MOST_LOG, SINGLES_OUT
from linkgauge.model.partition import Partition, Two
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.pairs.search import keep_pairs
from linkgauge.register.coded import Coded, Dictionaries, stacked
from linkgauge.register.contents import Contents
from linkgauge.register.nearby import candidates, scorer_for

SPOKESMEN = 32
"""The most records that speak for a unit."""
TOUCHING = -2 * SINGLES_OUT
"""A unit is looked at again if one of its records has these log odds with a free one."""
NO_PAIRS = pl.DataFrame(
    schema={"asked": pl.UInt32, "source": int, "row": pl.UInt32, "unit": int, "log_odds": float}
)


@dataclass(frozen=True, eq=False)
class Relinked:
    members: pl.DataFrame
    """Of each record that was looked at: `source`, `row`, `unit`, new `cluster`, and if it was `free`."""
    links: pl.DataFrame
    """The pairs inside clusters that have a free record: `a` and `b` among the members, `weight` and
    `probability`."""
    equal: pl.DataFrame
    """Per link and field, whether the values are equal, or null if one is missing."""


def alike_records(
    contents: Contents, dictionaries: Dictionaries, asked: Coded, twos: Mapping[int, Two | None]
) -> pl.DataFrame:
    """Each kept pair of an `asked` record with a `row` of one of these sources, and its `log_odds`."""
    frozen, own = contents.frozen, scorer_for(contents, dictionaries, asked).records
    rows = {x: candidates(contents, asked, own, x, frozen.rules_for(two)) for x, two in twos.items()}
    scorer = scorer_for(
        contents, dictionaries, stacked(asked, *(contents.records(x)[y] for x, y in rows.items()))
    )
    found, start, schema = [NO_PAIRS], len(asked), NO_PAIRS.schema
    for source, stored in rows.items():
        pool = (np.arange(*ends, dtype=np.uint32) for ends in ((0, len(asked)), (start, start + len(stored))))
        pairs, log_odds = _scored(contents, scorer, twos[source], *pool)
        row, start = stored[pairs.b - start], start + len(stored)
        columns = pairs.a, np.full(len(row), source), row, contents.units(source)[row], log_odds
        found.append(pl.DataFrame(dict(zip(schema, columns, strict=True)), schema))
    return pl.concat(found)


def _scored(
    contents: Contents, scorer: Scorer, two: Two | None, a: Rows, b: Rows | None
) -> tuple[Compared, Floats]:
    frozen = contents.frozen
    pairs, _ = keep_pairs(scorer, frozen.rules_for(two), frozen.threshold, (a, b), None)
    return pairs, frozen.log_odds(pairs, scorer, two)


def relink(contents: Contents, free: Mapping[int, Rows]) -> Relinked:
    """`free` has, by source, the rows that are bound to no other record."""
    members, frozen = _members(contents, free), contents.frozen
    source, row, is_free = (members[name].to_numpy() for name in ("source", "row", "free"))
    records = stacked(*(contents.records(x)[row[source == x]] for x in range(len(contents.sources))))
    scorer, none = scorer_for(contents, contents.dictionaries, records), np.zeros(0, np.uint32)
    tables = [pl.DataFrame({"a": none, "b": none, "log_odds": np.zeros(0)})]
    for two in twos_of(contents.unique):
        a, b = (np.flatnonzero(source == x).astype(np.uint32) for x in two)
        if len(a) and len(b):
            pairs, log_odds = _scored(contents, scorer, two, a, b if two[0] != two[1] else None)
            tables.append(pl.DataFrame({"a": pairs.a, "b": pairs.b, "log_odds": log_odds}))
    scored = pl.concat(tables)
    edges = _with_bonds(scored, members, frozen.sizes.most_added)
    further = {two: own.further for two, own in frozen.own.items() if own.further}
    a, b, log_odds = (column.to_numpy() for column in edges)
    partition = Partition(frozen.plain(scorer), frozen.sizes, source, contents.unique, further, a, b)
    decision, _ = partition.decide(log_odds)
    linked = decision.assigned[decision.probability[decision.assigned] > 1 / 2]
    a, b, probability = decision.a[linked], decision.b[linked], decision.probability[linked]
    # The bonds come first, but a tie for a place in a unique source could still leave one in doubt.
    bonds = edges.filter(pl.col("log_odds") > MOST_LOG)
    cluster = _core.components(len(source), np.append(a, bonds["a"]), np.append(b, bonds["b"]))
    new = is_free[a] | is_free[b]
    links = pl.DataFrame({"a": a[new], "b": b[new], "probability": probability[new]})
    weights = scored.select("a", "b", weight=pl.col("log_odds") - frozen.sizes.log_odds)
    links = links.join(weights, ["a", "b"], "left", maintain_order="left")
    return Relinked(
        members.with_columns(cluster=cluster), links, equal_fields(records[a[new]], records[b[new]])
    )


def equal_fields(x: Coded, y: Coded) -> pl.DataFrame:
    firsts = {label: (x.of(label)[:, 0], y.of(label)[:, 0]) for label in x.widths}
    return pl.DataFrame(
        [
            pl.Series(label, a == b).set(pl.Series((a == 0) | (b == 0)), None)
            for label, (a, b) in firsts.items()
        ]
    )


def _members(contents: Contents, free: Mapping[int, Rows]) -> pl.DataFrame:
    """The free records, and those that speak for each unit that one of them may belong to."""
    twos, sources, alike = set(twos_of(contents.unique)), range(len(contents.sources)), []
    for source, rows in free.items():
        with_others = {x: two for x in sources if (two := (min(x, source), max(x, source))) in twos}
        alike.append(
            alike_records(contents, contents.dictionaries, contents.records(source)[rows], with_others)
        )
    best = (
        pl.concat([NO_PAIRS, *alike])
        .filter(pl.col("log_odds") > TOUCHING)
        .group_by("source", "row", "unit")
        .max()
    )
    tables = []
    for source in sources:
        units, is_free = contents.units(source), np.zeros(len(contents.units(source)), bool)
        is_free[free.get(source, [])] = True
        rows = np.flatnonzero(is_free | rows_of_units(units, best["unit"].to_numpy())).astype(np.uint32)
        columns = {
            "source": np.full(len(rows), source),
            "row": rows,
            "unit": units[rows],
            "free": is_free[rows],
        }
        tables.append(pl.DataFrame(columns).with_columns(unique=contents.unique[source]))
    members = pl.concat(tables).join(
        best.drop("asked", "unit"), ["source", "row"], "left", maintain_order="left"
    )
    # A record of a unique source must be there to keep out a second one.
    members = members.sort(
        "free", "unique", "log_odds", descending=True, nulls_last=True, maintain_order=True
    )
    speaks = pl.col("free") | pl.col("unique") | (pl.int_range(pl.len()).over("unit") < SPOKESMEN)
    return members.filter(speaks).drop("unique", "log_odds").sort("source", "row")


def rows_of_units(units: Integers, wanted: Integers) -> Mask:
    """A record that has no unit yet has 0, and is in none."""
    marked = np.zeros(int(max(units.max(initial=0), wanted.max(initial=0))) + 1, bool)
    marked[wanted] = True
    marked[0] = False
    return marked[units]


def _with_bonds(scored: pl.DataFrame, members: pl.DataFrame, most_added: float) -> pl.DataFrame:
    """Records that are not free stay with their unit, and need a free record to bring them to another."""
    bound = members.with_row_index("b").filter(~pl.col("free"))
    bonds = bound.select(pl.min("b").over("unit").alias("a"), "b", log_odds=3.0 * MOST_LOG).filter(
        pl.col("a") != pl.col("b")
    )
    free, unit = members["free"], members["unit"]
    a, b, log_odds = scored
    settled = ~(free.gather(a) | free.gather(b))
    apart = settled & (unit.gather(a) != unit.gather(b))
    capped = log_odds.clip(-MOST_LOG, MOST_LOG).zip_with(~apart, log_odds.clip(upper_bound=-most_added - 1))
    edges = pl.concat([bonds, scored.with_columns(capped)]).unique(["a", "b"], keep="first")
    return edges.sort("a", "b")
