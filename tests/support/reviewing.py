"""The truth of generated files as a reviewer."""

import polars as pl

import linkgauge as lg

OPTIONS = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}


def answered(pairs, truth):
    """`truth` has true pairs, or the entity of each id."""
    pairs = pairs.drop("decision", strict=False)
    if "entity" in truth:
        entity = dict(truth.select("id", "entity").rows())
        return pairs.with_columns(
            decision=pl.Series([entity[a] == entity[b] for a, b in pairs.select("id_a", "id_b").rows()])
        )
    found = pairs.join(truth.with_columns(decision=True), ["id_a", "id_b"], "left", maintain_order="left")
    return found.with_columns(pl.col("decision").fill_null(False))


def said(*rows):
    return pl.DataFrame(rows, ["id_a", "id_b", "decision"], orient="row")


def links_of(result):
    return set(map(frozenset, result.links.select("id_a", "id_b").rows()))
