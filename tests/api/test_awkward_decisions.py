import os
import signal
import subprocess
import sys

import polars as pl
import pytest

import linkgauge as lg
from awkward import A, B, clean_weights, link, run_command, weights

# Sends itself a signal while it writes one of its tables.
STOPPED_WHILE_WRITING = """
import os, sys, polars
from linkgauge.cli import main
write = polars.DataFrame.write_parquet
def stop(table, path, **options):
    if path.name.endswith("links.parquet"):
        path.write(b"half")
        os.kill(os.getpid(), int(sys.argv[1]))
    else:
        write(table, path, **options)
polars.DataFrame.write_parquet = stop
sys.exit(main(["link", "job.toml", "--out", "out"]))
"""


def test_a_field_that_is_blocked_on_keeps_its_weight():
    blocked, full = weights(link(A, block=[["sex"], ["surname"]]).links), clean_weights()
    shared = blocked.keys() & full.keys()
    assert len(shared) > 0.95 * len(full)
    assert sum(abs(blocked[pair] - full[pair]) for pair in shared) / len(shared) < 0.5


def test_a_level_that_no_match_shows_has_a_finite_weight():
    model = link(A, A).model
    changed = A.with_columns(
        pl.when(pl.int_range(pl.len()) < 5).then(pl.col("surname").str.reverse()).otherwise("surname")
    )
    found = lg.link(A, changed, id="id", model=model).candidates["weight"]
    assert len(found) > 100 and found.is_finite().all()


def test_uniform_frequencies_change_nothing():
    row = pl.int_range(420)
    file = pl.select(x=row % 20, y=row % 21, z=row // 10)

    def found(frequencies):
        field = lg.Exact(m=[0.9, 0.1], frequencies=frequencies)
        return weights(lg.link(file, file, compare=dict.fromkeys("xyz", field)).links)

    assert len(plain := found(False)) == 420
    assert found(True) == pytest.approx(plain, abs=0.01)


def test_a_value_held_by_most_of_a_large_file_is_counted_first():
    file = pl.select(town=pl.int_range(900_000).clip(827_999))
    with pytest.raises(lg.LimitError, match=rf"\['town'\] gives {828_000**2 + 72_000:,} pairs"):
        lg.link(file, file, compare={"town": "exact"}, block=[["town"]])


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stop_while_writing_leaves_earlier_results_whole(tmp_path, name, status):
    A.write_csv(tmp_path / "a.csv")
    _, out = run_command(tmp_path / "a.csv")
    A.head(50).write_csv(tmp_path / "a.csv")
    command = [sys.executable, "-c", STOPPED_WHILE_WRITING, str(int(getattr(signal, name)))]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == status
    assert weights(lg.load(out).links) == clean_weights()


@pytest.mark.parametrize(("method", "taken"), [("greedy", [0, 3]), ("optimal", [1, 2])])
def test_greedy_and_optimal_assignment_differ(method, taken):
    chosen = lg.kernels.assign([0, 0, 1, 1], [0, 1, 0, 1], [0.95, 0.94, 0.93, 0.01], method=method)
    assert sorted(chosen) == taken


def test_markup_and_formulas_stay_text(tmp_path):
    name = "<script>alert(1)</script>"
    a, b = (file.rename({"sex": name}).with_columns(id="=1+" + pl.col("id")) for file in (A, B))
    result = link(a, b, compare={"surname": "name", "birth_date": "date", "postcode": "exact", name: "exact"})
    result.save(tmp_path, format="csv", report=True)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert name not in page and "&lt;script&gt;alert(1)" in page
    assert pl.read_csv(tmp_path / "links.csv")["id_a"].str.starts_with("'=1+").mean() == 1
