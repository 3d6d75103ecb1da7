"""456 key passes over the precision study's 50,000 x 400,000 records, beside a loop of polars joins."""

import itertools
import time

import polars as pl

import linkgauge as lg
from linkgauge.linkage.passes import run_passes

NEAR = "birth_year_near"


def unique_pairs(a: pl.DataFrame, b: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """The pairs that agree on the key and have no rival. A tolerance becomes one row per allowed year."""
    a, b = (side.select("row", *key).drop_nulls() for side in (a, b))
    if NEAR in key:
        a = pl.concat(a.with_columns(pl.col(NEAR) + step) for step in (-1, 0, 1))
    counts = [side.group_by(key).agg(pl.col("row").first(), n=pl.len()) for side in (a, b)]
    if NEAR not in key:
        return counts[0].filter(n=1).join(counts[1].filter(n=1), on=key).select("row", "row_right")
    rivals = a.join(counts[1], on=key).join(counts[0].select(*key, in_a="n"), on=key)
    return rivals.filter(pl.col("n").sum().over("row") == 1, pl.col("in_a") == 1).select("row", "row_right")


def by_polars(a: pl.DataFrame, b: pl.DataFrame, keys: list[list[str]]) -> int:
    a, b = (side.with_row_index("row").with_columns(pl.col("birth_year").alias(NEAR)) for side in (a, b))
    links = pl.DataFrame(schema={"row": pl.UInt32, "row_right": pl.UInt32})
    for key in keys:
        found = (
            unique_pairs(a, b, key).join(links, on="row", how="anti").join(links, on="row_right", how="anti")
        )
        links = pl.concat([links, found], rechunk=True)
    return links.height


def main() -> None:
    study = lg.datasets.precision_study()
    keys = [list(key) for size in range(6, 1, -1) for key in itertools.combinations(study.compare, size)]
    passes = [lg.KeyPass(key) for key in keys]
    start = time.perf_counter()
    job = lg.link(study.a, study.b, compare=study.compare, passes=passes).linkage.job
    whole, start = time.perf_counter() - start, time.perf_counter()
    ours = len(run_passes(job, passes)[0])
    alone, start = time.perf_counter() - start, time.perf_counter()
    theirs = by_polars(study.a, study.b, keys)
    peer = time.perf_counter() - start
    if ours != theirs:
        raise SystemExit(f"The two disagree: {ours:,} and {theirs:,} links.")
    print(f"{len(keys)} key passes, {ours:,} links")
    print(f"linkgauge {alone:.2f} s, polars {peer:.1f} s: {peer / alone:.1f} times faster")
    print(f"The whole job, with encoding, the model and the closed forms, takes {whole:.2f} s.")


if __name__ == "__main__":
    main()
