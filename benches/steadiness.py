"""How many of the other records' links does junk, a giant, a useless column or another seed change?"""

import argparse
import time

import numpy as np
import polars as pl

import linkgauge as lg
from linkgauge.datasets import COMPARE, one_file, two_files
from situations import SITUATIONS, Job, labelled, placeholders

CHANGES = {name: each for name, each in SITUATIONS.items() if name != "events"} | {
    "seed": lambda job, rng: Job(job.tables, job.options | {"seed": 99})
}


def people(files: int, rows: int, seed: int) -> Job:
    made = (
        two_files(rows, overlap=0.6, seed=seed) if files == 2 else one_file(rows, duplicates=0.3, seed=seed)
    )
    tables = [made.a, made.b] if files == 2 else [made.records]
    return Job(labelled(tables, made.truth), {"id": "id", "compare": COMPARE})


def links(job: Job) -> pl.DataFrame:
    result = (lg.link if len(job.tables) == 2 else lg.dedupe)(*job.tables, **job.options)
    return result.links.select(a=pl.min_horizontal("id_a", "id_b"), b=pl.max_horizontal("id_a", "id_b"))


def changed(files: int, rows: int, seed: int) -> dict[str, float]:
    """By change, the links that came or went, as a share of the links. The giant's own do not count."""
    job = people(files, rows, seed)
    others = pl.concat(job.tables).filter(pl.col("entity") != job.tables[-1].drop_nulls()["entity"][0])["id"]
    among_others = pl.all_horizontal(pl.all().is_in(others.implode()))
    before, shares = set(links(job).filter(among_others).rows()), {}
    for name, change in CHANGES.items():
        after = links(change(job, np.random.default_rng(seed))).filter(among_others)
        shares[name] = len(before ^ set(after.rows())) / len(before)
    return shares


def seconds(job: Job, count: int) -> float:
    job, start = placeholders(job, np.random.default_rng(0), count), time.perf_counter()
    links(job)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    for files in (2, 1):
        worst = pl.DataFrame([changed(files, args.rows, seed) for seed in range(args.seeds)]).max()
        print(f"Files: {files}. At worst:", *(f"{x.name} {x[0]:.2%}" for x in worst), sep="  ")
        few, many = (seconds(people(files, args.rows, 0), count) for count in (500, 5_000))
        print(f"Ten times the placeholders take {many / few:.2f} times as long.")


if __name__ == "__main__":
    main()
