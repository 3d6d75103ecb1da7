"""Small registers, and checks that hold after any change to one."""

import polars as pl

import linkgauge as lg

JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}


def until(people, month):
    return {x: y.filter(pl.col("month") <= month) if "month" in y else y for x, y in people.sources.items()}


def partition(table, column):
    """The units as sets, whatever they are called."""
    members = table.group_by(column).agg(pl.concat_str("source", "id", separator=":").alias("members"))
    return set(map(frozenset, members["members"].to_list()))


def pairs(table, *columns):
    sizes = table.group_by(columns).len()["len"].cast(int)
    return int((sizes * (sizes - 1) // 2).sum())


def f1(units, truth, column="unit"):
    table = units.join(truth, ["source", "id"])
    return 2 * pairs(table, column, "entity") / (pairs(table, column) + pairs(table, "entity"))


def check_explained(before, after, history, used):
    """`used` holds every id so far, and gets the new ones."""
    both = before.join(after, ["source", "id"], suffix="_after").filter(
        pl.col("unit") != pl.col("unit_after")
    )
    moves = history.filter(pl.col("event") != "removed").select("unit", "successor", "records")
    assert sorted(both.group_by("unit", "unit_after").len().rows()) == sorted(moves.rows())
    old, new = set(before["unit"]), set(after["unit"])
    assert old - new == set(history.filter(pl.col("event") != "split")["unit"])
    assert not (new - old) & used
    assert (history.filter(event="merge").select(pl.col("successor") < pl.col("unit")).to_series()).all()
    used |= old | new


def person(id, first_name, surname, birth_date, postcode, sex="F"):
    return pl.DataFrame([{**locals()}], dict.fromkeys(locals(), pl.String))
