"""The decisions that a register obeys. It keeps a record as its source, and then its row, in one number."""

from typing import Any

import numpy as np
import polars as pl

from linkgauge.assess.review.contradictions import check_pairs, check_units
from linkgauge.assess.review.decisions import read_decisions, verdicts, with_later
from linkgauge.assess.review.known import names_a_column
from linkgauge.base.arrays import Integers, Mask
from linkgauge.base.errors import SpecError
from linkgauge.model.partition import places_in
from linkgauge.register.contents import Contents
from linkgauge.tables.links import with_names

ROWS = 1 << 32


def by_stacked_row(contents: Contents) -> pl.DataFrame:
    """As a linkage of all the sources has them."""
    starts, table = _starts(contents), contents.decisions
    ends = {x: np.divmod(table[x].to_numpy(), ROWS) for x in "ab"}
    return table.with_columns(
        **{x: (starts[source] + row).astype(np.uint32) for x, (source, row) in ends.items()}
    )


def put_stacked(contents: Contents, decisions: pl.DataFrame) -> None:
    starts, ends = _starts(contents), {}
    for end in "ab":
        source = np.searchsorted(starts, rows := decisions[end].to_numpy(), "right") - 1
        ends[end] = source * ROWS + rows - starts[source]
    contents.put_decisions(decisions.with_columns(**ends))


def take_decisions(contents: Contents, known: Any) -> Integers:
    """Keeps them, and gives the units that do not obey them."""
    if known is None:
        return np.zeros(0, int)
    if any(map(names_a_column, known if isinstance(known, list | tuple) else [known])):
        raise SpecError("Only a new register takes a column of known ids. Give later decisions as pairs.")
    members = contents.members
    read = read_decisions(known, lambda _end: members, one_file=True)
    found = verdicts(decisions := with_later(by_stacked_row(contents), read))

    def named(pairs: pl.DataFrame) -> pl.DataFrame:
        return with_names(pairs, members, members)

    check_pairs(found, (False, False), named)
    source = np.arange(len(contents.sources)).repeat(list(contents.sizes.values()))
    check_units(found, places_in(contents.unique, source), named)
    put_stacked(contents, decisions)
    units = np.concatenate([contents.units(at) for at in range(len(contents.sources))])
    new = found.join(read, ["a", "b"], "semi")
    a, b = (units[new[end].to_numpy()] for end in "ab")
    disobeying = new["match"].ne_missing(pl.Series(a == b)).to_numpy()
    return np.append(a[disobeying], b[disobeying])


def among(contents: Contents, members: pl.DataFrame) -> pl.DataFrame:
    """The verdicts on pairs of these records, which are named by their places."""
    places = members.select(key=pl.col("source") * ROWS + pl.col("row")).with_row_index("place")
    found = verdicts(contents.decisions).drop_nulls("match").join(places, left_on="a", right_on="key")
    return found.join(places, left_on="b", right_on="key").select("match", a="place", b="place_right")


def is_rejected(contents: Contents) -> pl.Expr:
    """Whether the record of a `source` and `row` is in a rejected pair."""
    rejected = contents.decisions.filter(decision="no")
    return (pl.col("source") * ROWS + pl.col("row")).is_in(
        pl.concat([rejected["a"], rejected["b"]]).implode()
    )


def forget_decisions(contents: Contents, source: int, gone: Mask) -> None:
    """Those on the rows that are taken out. Later rows move up."""
    table, keys = contents.decisions, source * ROWS + np.flatnonzero(gone)
    table = table.filter(~pl.any_horizontal(pl.col("a", "b").is_in(pl.Series(keys).implode())))
    ends = {x: table[x].to_numpy() for x in "ab"}
    contents.put_decisions(
        table.with_columns(
            **{x: y - np.searchsorted(keys, y) * (y // ROWS == source) for x, y in ends.items()}
        )
    )


def _starts(contents: Contents) -> Integers:
    return np.cumsum([0, *(len(contents.ids(at)) for at in range(len(contents.sources)))])
