"""Links some records of a register under its frozen model. Other records stay together as they are."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Floats, Integers, Mask, Rows
from linkgauge.linkage.source_pairs import twos_of
from linkgauge.model.constants import MOST_LOG, SINGLES_OUT
from linkgauge.model.partition import Two, places_by_two
from linkgauge.pairs.scorer import Scorer
from linkgauge.register.coded import Coded, Dictionaries, stacked
from linkgauge.register.contents import Contents
from linkgauge.register.decisions import among, is_rejected
from linkgauge.register.index import Asked
from linkgauge.register.scoring import scored, scorer_for

SPOKESMEN = 32
"""The most records that speak for a unit."""
LEAD = 1.0
"""By how much, in log odds, a record must beat one that has a place, to take it."""
RIVALS = 4
"""The most units that are compared with each other because one record is like them all."""
PLAUSIBLE = pl.col("log_odds") > -SINGLES_OUT
"""No other pair can bring two groups together."""
NO_ROWS = np.zeros(0, np.uint32)
NO_PAIRS = pl.DataFrame(
    schema={"a": pl.UInt32, "b": pl.UInt32, "log_odds": float, "source": int, "unit": int}
)


@dataclass(frozen=True, eq=False)
class Relinked:
    members: pl.DataFrame
    """Of each record that was looked at: `source`, `row`, `unit`, new `cluster`, and if it was `free`."""
    links: pl.DataFrame
    """The pairs inside clusters that have a free record: `a` and `b` among the members, `weight` and
    `probability`."""
    records: Coded
    """Of the members."""


def alike_records(
    contents: Contents, dictionaries: Dictionaries, asked: Coded, twos: Mapping[int, Two | None]
) -> pl.DataFrame:
    """The kept pairs of each record `a` that is asked with the rows `b` of these sources."""
    blocks = Asked(contents, scorer_for(contents, dictionaries, asked).records, asked)
    rows = {x: blocks.candidates(x, contents.frozen.rules_for(two)) for x, two in twos.items()}
    scorer = scorer_for(
        contents, dictionaries, stacked(asked, *(contents.records(x)[y] for x, y in rows.items()))
    )
    found, start = [NO_PAIRS], len(asked)
    for source, stored in rows.items():
        pool = (np.arange(*ends, dtype=np.uint32) for ends in ((0, len(asked)), (start, start + len(stored))))
        pairs = scored(contents, scorer, twos[source], *pool)
        row, start = stored[pairs["b"].to_numpy() - start], start + len(stored)
        found.append(
            pairs.with_columns(b=row, source=np.full(len(row), source), unit=contents.units(source)[row])
        )
    return pl.concat(found)


def relink(contents: Contents, free: Mapping[int, Rows]) -> Relinked:
    """`free` has, by source, the rows that are bound to no other record."""
    alike, frozen = _pairs_of(contents, free), contents.frozen
    if len(contested := _contested(contents, free, alike.filter(PLAUSIBLE))):
        freed = members_of(contents, contested)
        free = {x: np.union1d(free.get(x, NO_ROWS), freed.get(x, NO_ROWS)) for x in {*free, *freed}}
        alike = pl.concat([alike, _pairs_of(contents, freed)])
    members = _members(contents, free, alike.filter(PLAUSIBLE))
    source, row, is_free = (members[name].to_numpy() for name in ("source", "row", "free"))
    records = stacked(*(contents.records(x)[row[source == x]] for x in range(len(contents.sources))))
    scorer, pairs = scorer_for(contents, contents.dictionaries, records), _among(members, alike)
    decided = among(contents, members)
    bonds, rejected = (
        _bonds(members, decided.filter("match")),
        decided.filter(~pl.col("match")).select("a", "b"),
    )
    edges = pl.concat([bonds, pairs, _between_units(contents, scorer, members, pairs)]).unique(
        ["a", "b"], keep="first"
    )
    edges = edges.join(rejected, ["a", "b"], "anti").sort("a", "b")
    a, b, log_odds = (column.to_numpy() for column in edges)
    decision, _ = frozen.partition(scorer, source, contents.unique, a, b).decide(log_odds, rejected.rows())
    linked = decision.assigned[decision.probability[decision.assigned] > 1 / 2]
    a, b, probability = decision.a[linked], decision.b[linked], decision.probability[linked]
    cluster = _core.components(len(source), np.append(a, bonds["a"]), np.append(b, bonds["b"]))
    new = is_free[a] | is_free[b]
    a, b, probability = a[new], b[new], probability[new]
    weight = _log_odds(contents, scorer, source, a, b) - frozen.sizes.log_odds
    links = pl.DataFrame({"a": a, "b": b, "weight": weight, "probability": probability})
    return Relinked(members.with_columns(cluster=cluster), links, records)


def rows_of_units(units: Integers, wanted: Integers) -> Mask:
    """A record that has no unit yet has 0, and is in none."""
    marked = np.zeros(int(max(units.max(initial=0), wanted.max(initial=0))) + 1, bool)
    marked[wanted] = True
    marked[0] = False
    return marked[units]


def _pairs_of(contents: Contents, asked: Mapping[int, Rows]) -> pl.DataFrame:
    """The kept pairs of these rows, each with the row as `a` and its `own` source."""
    twos, found = set(twos_of(contents.unique)), [NO_PAIRS.with_columns(own=pl.col("source"))]
    for source, rows in asked.items():
        others = {
            x: two for x in range(len(contents.sources)) if (two := (min(x, source), max(x, source))) in twos
        }
        pairs = alike_records(contents, contents.dictionaries, contents.records(source)[rows], others)
        found.append(pairs.with_columns(a=rows[pairs["a"].to_numpy()], own=np.full(pairs.height, source)))
    return pl.concat(found).filter((pl.col("own") != pl.col("source")) | (pl.col("a") != pl.col("b")))


def _contested(contents: Contents, free: Mapping[int, Rows], plausible: pl.DataFrame) -> Integers:
    """The units in which some record clearly prefers a free one to another from the same unique source.

    A relative may have taken a place before the right record came, or twins may have passed for one.
    """
    claims, holders = [plausible.filter(pl.col("own").is_in(np.flatnonzero(contents.unique).tolist()))], {}
    for source in claims[0]["own"].unique():
        holding = rows_of_units(contents.units(source), claims[0].filter(own=source)["unit"].to_numpy())
        holding[free[source]] = False
        if holding.any():
            holders[source] = np.flatnonzero(holding).astype(np.uint32)
    pairs = _pairs_of(contents, holders)
    for source, rows in holders.items():
        held = pl.DataFrame({"a": rows, "unit": contents.units(source)[rows]})
        claims.append(pairs.filter(own=source).join(held, ["a", "unit"], "semi"))
    table = pl.concat(x.with_columns(holds=at > 0) for at, x in enumerate(claims)).filter(pl.col("unit") > 0)
    table = table.with_columns(
        pl.col("log_odds") + LEAD * pl.col("holds"), held=pl.col("holds").any().over("own", "unit")
    )
    best = table.sort("log_odds", "a").unique(["own", "source", "b"], keep="last").filter(~pl.col("holds"))
    return (
        best.filter(pl.col("held") | (pl.n_unique("a").over("own", "unit") > 1))["unit"].unique().to_numpy()
    )


def members_of(contents: Contents, units: Integers) -> dict[int, Rows]:
    """By source, the rows of these units."""
    sources = range(len(contents.sources)) if len(units) else ()
    rows = {x: np.flatnonzero(rows_of_units(contents.units(x), units)).astype(np.uint32) for x in sources}
    return {source: own for source, own in rows.items() if len(own)}


def _members(contents: Contents, free: Mapping[int, Rows], plausible: pl.DataFrame) -> pl.DataFrame:
    """The free records, and those that speak for each unit that one of them may belong to."""
    tables = []
    for source, unique in enumerate(contents.unique):
        units = contents.units(source)
        chosen, own = rows_of_units(units, plausible["unit"].to_numpy()), free.get(source, NO_ROWS)
        chosen[own] = True
        rows = np.flatnonzero(chosen).astype(np.uint32)
        columns = {
            "source": np.full(len(rows), source),
            "row": rows,
            "unit": units[rows],
            "free": np.isin(rows, own),
        }
        tables.append(pl.DataFrame(columns).with_columns(unique=unique))
    best = plausible.group_by("source", row="b").agg(pl.max("log_odds"))
    members = pl.concat(tables).join(best, ["source", "row"], "left", maintain_order="left")
    members = members.sort("log_odds", descending=True, nulls_last=True, maintain_order=True)
    # A record of a unique source, or of a rejected pair, must be there to keep another out.
    speaks = (
        pl.col("free")
        | pl.col("unique")
        | is_rejected(contents)
        | (pl.int_range(pl.len()).over("unit") < SPOKESMEN)
    )
    return members.filter(speaks).drop("unique", "log_odds").sort("source", "row")


def _among(members: pl.DataFrame, alike: pl.DataFrame) -> pl.DataFrame:
    """The pairs of which both records are members, by their places."""
    places = members.select("source", "row").with_row_index("place")
    both = alike.join(places, left_on=["own", "a"], right_on=["source", "row"])
    both = both.join(places, left_on=["source", "b"], right_on=["source", "row"])
    ends = "place", "place_right"
    pairs = both.group_by(a=pl.min_horizontal(ends), b=pl.max_horizontal(ends)).agg(pl.max("log_odds"))
    return pairs.with_columns(pl.col("log_odds").clip(-MOST_LOG, MOST_LOG))


def _bonds(members: pl.DataFrame, accepted: pl.DataFrame) -> pl.DataFrame:
    """Pairs that hold each unit together, and outweigh any others."""
    bound = members.with_row_index("b").filter(~pl.col("free"))
    bonds = pl.concat([bound.select(pl.min("b").over("unit").alias("a"), "b"), accepted.select("a", "b")])
    return bonds.filter(pl.col("a") != pl.col("b")).with_columns(log_odds=3.0 * MOST_LOG)


def _between_units(
    contents: Contents, scorer: Scorer, members: pl.DataFrame, pairs: pl.DataFrame
) -> pl.DataFrame:
    """The pairs of two units that one free record may belong to. They can stop a merge, and start none."""
    bound = members.with_row_index("place").filter(~pl.col("free")).select("place", "unit")
    plausible = pairs.filter(PLAUSIBLE)
    ways = (plausible.select("log_odds", free=x, place=y) for x, y in ("ab", "ba"))
    claims = pl.concat(ways).join(bound, "place").group_by("free", "unit").agg(pl.max("log_odds"))
    claims = claims.sort(-pl.col("log_odds"), "unit").group_by("free").head(RIVALS).drop("log_odds")
    rivals = claims.join(claims, "free").filter(pl.col("unit") < pl.col("unit_right")).drop("free").unique()
    both, ends = (
        rivals.join(bound, "unit").join(bound, left_on="unit_right", right_on="unit"),
        ("place", "place_right"),
    )
    a, b = (x.to_numpy() for x in both.select(a=pl.min_horizontal(ends), b=pl.max_horizontal(ends)))
    log_odds = _log_odds(contents, scorer, members["source"].to_numpy(), a, b)
    return pl.DataFrame({"a": a, "b": b, "log_odds": log_odds.clip(-MOST_LOG, -SINGLES_OUT)})


def _log_odds(contents: Contents, scorer: Scorer, source: Integers, a: Rows, b: Rows) -> Floats:
    log_odds = np.zeros(len(a))
    for two, own in places_by_two(source, a, b).items():
        log_odds[own] = contents.frozen.log_odds(scorer.compare(a[own], b[own]), scorer, two)
    return log_odds
