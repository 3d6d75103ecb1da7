"""Adds 10,000 records to a register of 5 million, beside linking all again and beside Splink.

Splink keeps the records, their pairs and its term frequencies in a DuckDB file. With its trained model it
predicts between the new records and the old, and within the new, and stores both. To get units it must then
cluster all pairs. The old ones are linkgauge's links, which spares Splink finding them.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from splink import DuckDBAPI, Linker
from splink.clustering import cluster_pairwise_predictions_at_threshold

import accuracy
import linkgauge as lg
from measure import measure
from run import COMMAND
from run_splink import THRESHOLD, trained_linker
from verbs import JOB

NEW, EXTRACTS, LOOKUPS = 10_000, 3, 50
RECORDS_PER_PERSON = 1.8
WITH_FREQUENCIES = [name for name, kind in JOB["compare"].items() if kind != "date"]


def prepare_splink(folder: Path, sources: dict[str, pl.DataFrame], links: pl.DataFrame) -> None:
    links.select(id_l="id_a", id_r="id_b").write_parquet(folder / "pairs.parquet")
    pl.concat(x.select("id", *JOB["compare"]) for x in sources.values()).write_parquet(folder / "all.parquet")
    with duckdb.connect(folder / "splink.duckdb") as connection:
        connection.read_parquet(str(folder / "all.parquet")).to_table("records")
        connection.read_parquet(str(folder / "pairs.parquet")).to_table("pairs")
        linker = trained_linker(JOB, ["records"], DuckDBAPI(connection))
        for name in WITH_FREQUENCIES:
            linker.table_management.compute_tf_table(name).as_duckdbpyrelation().to_table(f"tf_{name}")
        (folder / "model.json").write_text(json.dumps(linker.misc.save_model_to_json()))


class OpenSplink:
    def __init__(self, folder: Path) -> None:
        self.connection = duckdb.connect(folder / "splink.duckdb")
        self.api = DuckDBAPI(self.connection)
        self.records = self.api.register("records")
        self.linker = Linker(self.records, str(folder / "model.json"), log_level="WARNING")
        for name in WITH_FREQUENCIES:
            self.linker.table_management.register_term_frequency_lookup(self.api.register(f"tf_{name}"), name)

    def add(self, extract: Path) -> None:
        name, inference = extract.stem, self.linker.inference
        self.connection.read_parquet(str(extract)).select("id", *JOB["compare"]).to_table(name)
        new, cut = self.api.register(name), {"threshold_match_probability": THRESHOLD}
        for pairs in (
            inference.predict_between(self.records, new, **cut),
            inference.predict_within(new, **cut),
        ):
            self.connection.execute(f"INSERT INTO pairs SELECT id_l, id_r FROM {pairs.physical_name}")
        self.connection.execute(f"INSERT INTO records SELECT * FROM {name}")

    def cluster(self) -> None:
        cluster_pairwise_predictions_at_threshold(self.records, self.api.register("pairs"), self.api, "id")


def main(records: int, folder: Path) -> None:
    people = lg.datasets.many_files(round(records / RECORDS_PER_PERSON))
    later = people.sources["admissions"].tail((EXTRACTS + 1) * NEW)
    sources = people.sources | {"admissions": people.sources["admissions"].head(-later.height)}
    extracts = [folder / f"extract{number}.parquet" for number in range(EXTRACTS + 1)]
    for path, table in zip(extracts, later.iter_slices(NEW), strict=True):
        table.write_parquet(path)
    *extracts, last = extracts
    spine, options = folder / "spine", JOB | {"unique": people.unique}
    again, result = timed(lg.link_many, sources, **options)
    prepare_splink(folder, sources, result.links)
    del result
    created, _ = timed(lg.Register.create, spine, sources, **options)
    records, size = sum(map(len, sources.values())), sum(path.stat().st_size for path in spine.iterdir())
    print(f"{records:,} records: link_many {again:.0f} s, create {created:.0f} s, {size / 1e6:.0f} MB")

    opening, splink = timed(OpenSplink, folder)
    first, *rest = (timed(splink.add, path)[0] for path in extracts)
    theirs, clustering = (opening + first, statistics.mean(rest)), timed(splink.cluster)[0]
    print(
        f"Splink: pairs in {theirs[0]:.2f} s at first, then {theirs[1]:.2f} s; clusters in {clustering:.1f} s"
    )
    opening, register = timed(lg.Register, spine)
    first, *rest = (timed(register.add, "admissions", path)[0] for path in extracts)
    times = {"open and add": opening + first, "add when open": statistics.mean(rest)}
    for (what, ours), peer in zip(times.items(), theirs, strict=True):
        ratios = f"{peer / ours:.1f} times Splink's pairs, {(peer + clustering) / ours:.1f} with its clusters"
        print(f"{what}: {ours:.2f} s, {again / ours:.0f} times linking again, {ratios}")
    cost = measure(*COMMAND, "register", "add", spine, "admissions", last)
    print(f"command: {cost.seconds:.2f} s, {again / cost.seconds:.0f} times, {cost.peak_bytes / 1e6:.0f} MB")

    first, *rest = (timed(register.lookup, later[row])[0] for row in range(LOOKUPS))
    usual = statistics.median(rest)
    print(f"lookup: {usual:.3f} s, 1/{again / usual:,.0f} of linking again; the first takes {first:.2f} s")
    print(f"F1 {accuracy.of_clusters(register.units.rename({'unit': 'cluster'}), people.truth).f1:.2%}")


def timed(work: Callable[..., Any], *given: Any, **named: Any) -> tuple[float, Any]:
    start, result = time.perf_counter(), work(*given, **named)
    return time.perf_counter() - start, result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5_050_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().records, Path(scratch))
