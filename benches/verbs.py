"""The verbs and estimators that have no peer, each beside the linkage of the same files as its baseline."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import linkgauge as lg
from measure import measure
from run import COMMAND

JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}
FIELD = {"categories": 2000, "error_rate": 0.05}
PLAN = "[compare]\n" + "".join(f"{name} = {{ categories = 2000, error_rate = 0.05 }}\n" for name in "xyz")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(rows: int, folder: Path) -> None:
    people = lg.datasets.two_files(rows)
    result, spec = lg.link(people.a, people.b, **JOB), people.write(folder)
    result.links.write_parquet(folder / "links.parquet")
    (folder / "audit.toml").write_text(f'links = "links.parquet"\n{spec.read_text()}')
    (folder / "plan.toml").write_text(f"rows_a = {rows}\nrows_b = {rows}\n{PLAN}")
    in_python = {
        "link": lambda: lg.link(people.a, people.b, **JOB),
        "audit": lambda: lg.audit(people.a, people.b, links=result.links, **JOB),
        "plan": lambda: lg.plan(rows_a=rows, rows_b=rows, compare=dict.fromkeys("xyz", FIELD)),
        "simulate": result.simulate,
        "link_counts": result.link_counts,
        "classical_em": result.classical_em,
        "independence": result.independence,
        "search_keys": result.search_keys,
        "recall_by": lambda: result.recall_by("country"),
        "report": lambda: result.report(folder / "report.html"),
    }
    python = {name: seconds(work) for name, work in in_python.items()}
    specs = {"link": spec, "audit": folder / "audit.toml", "plan": folder / "plan.toml"}
    command = {
        verb: measure(*COMMAND, verb, path, "--out", folder / verb).seconds for verb, path in specs.items()
    }
    for interface, times in [("Python", python), ("command", command)]:
        for name, taken in times.items():
            print(f"{rows:>9,} {interface:8}{name:14}{taken:7.2f} s{taken / times['link']:6.2f} of link")


if __name__ == "__main__":
    for rows in (1_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            main(rows, Path(scratch))
