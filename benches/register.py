"""Adds 10,000 records to a register of 5 million, beside linking all again and beside Splink.

Splink keeps the records, the trained model and its term frequencies in a DuckDB file. It predicts between the
new records and the old, and within the new, and stores the records and the pairs. It makes no clusters or ids.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import duckdb
import polars as pl
from splink import DuckDBAPI, Linker

import accuracy
import linkgauge as lg
from measure import measure
from run import COMMAND
from run_splink import THRESHOLD, trained_linker
from verbs import JOB, seconds

NEW, EXTRACTS, LOOKUPS = 10_000, 3, 50
RECORDS_PER_PERSON = 1.8
WITH_FREQUENCIES = [name for name, kind in JOB["compare"].items() if kind != "date"]


def prepare_splink(folder: Path, sources: dict[str, pl.DataFrame]) -> None:
    pl.concat(x.select("id", *JOB["compare"]) for x in sources.values()).write_parquet(folder / "all.parquet")
    with duckdb.connect(folder / "splink.duckdb") as connection:
        connection.read_parquet(str(folder / "all.parquet")).to_table("records")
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
        inference.predict_between(self.records, new, **cut)
        inference.predict_within(new, **cut)
        self.connection.execute(f"INSERT INTO records SELECT * FROM {name}")


def main(records: int, folder: Path) -> None:
    people = lg.datasets.many_files(round(records / RECORDS_PER_PERSON))
    later = people.sources["admissions"].tail((EXTRACTS + 1) * NEW)
    sources = people.sources | {"admissions": people.sources["admissions"].head(-later.height)}
    extracts = [folder / f"extract{number}.parquet" for number in range(EXTRACTS + 1)]
    for path, table in zip(extracts, later.iter_slices(NEW), strict=True):
        table.write_parquet(path)
    *extracts, last = extracts
    spine, options = folder / "spine", JOB | {"unique": people.unique}
    again = seconds(lambda: lg.link_many(sources, **options))
    created = seconds(lambda: lg.Register.create(spine, sources, **options))
    size = sum(path.stat().st_size for path in spine.iterdir())
    print(f"{sum(map(len, sources.values())):,} records: link_many {again:.1f} s, create {created:.1f} s, {size / 1e6:.0f} MB")
    prepare_splink(folder, sources)

    opened, taken = {}, {}
    for name, start, add in (
        ("Splink", lambda: OpenSplink(folder), lambda tool, path: tool.add(path)),
        ("linkgauge", lambda: lg.Register(spine), lambda tool, path: tool.add("admissions", path)),
    ):
        opening = seconds(lambda: opened.update({name: start()}))  # noqa: B023
        first, *rest = (seconds(lambda: add(opened[name], path)) for path in extracts)  # noqa: B023
        taken[name] = {"opening and adding": opening + first, "adding when open": statistics.mean(rest)}
    for what, ours in taken["linkgauge"].items():
        theirs = taken["Splink"][what]
        print(f"{what}: {ours:.2f} s, {again / ours:.0f} times linking again, {theirs / ours:.1f} times Splink")
    cost = measure(*COMMAND, "register", "add", spine, "admissions", last)
    print(f"the command: {cost.seconds:.2f} s, {cost.peak_bytes / 1e6:.0f} MB, {again / cost.seconds:.0f} times linking again")

    register = opened["linkgauge"]
    first, *rest = (seconds(lambda: register.lookup(later[row])) for row in range(LOOKUPS))  # noqa: B023
    usual = statistics.median(rest)
    print(f"lookup: {usual:.3f} s, 1/{again / usual:,.0f} of linking again; the first takes {first:.2f} s")
    print(f"F1 {accuracy.of_clusters(register.units.rename({'unit': 'cluster'}), people.truth).f1:.2%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=5_050_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().records, Path(scratch))
