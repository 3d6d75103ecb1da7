"""The register's file under crashes, other processes, and prying eyes."""

import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import threading

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from registers import JOB, person, until

KILLED_AT_COMMIT = """
import os, signal, sqlite3, sys, linkgauge
connect = sqlite3.connect
def dying(*given, **named):
    connection = connect(*given, **named)
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(
        lambda sql: sql == "COMMIT" and connection.total_changes and os.kill(os.getpid(), signal.SIGKILL)
    )
    return connection
sqlite3.connect = dying
linkgauge.Register(sys.argv[1]).add("admissions", sys.argv[2])
"""


def state(path):
    register = lg.Register(path)
    return register.units.rows(), register.history.drop("time").rows()


def at_each_statement(monkeypatch, watch):
    connect = sqlite3.connect

    def watched(*given, **named):
        connection = connect(*given, **named)
        connection.execute("PRAGMA cache_size = 1")  # So that pages reach the file before the commit.
        connection.set_trace_callback(watch)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)


def test_the_files_at_any_point_of_an_add_are_the_register_before_it(spine, extract, tmp_path, monkeypatch):
    before, copies = state(spine.path), []
    with monkeypatch.context() as patch:
        at_each_statement(
            patch,
            lambda sql: (
                sql[:6] != "SELECT"
                and copies.append(shutil.copytree(spine.path, tmp_path / str(len(copies))))
            ),
        )
        spine.add("admissions", extract)
    journals = [path for copy in copies for path in copy.glob("*-journal")]
    assert len(journals) > 10 and {stat.S_IMODE(path.stat().st_mode) for path in journals} == {0o600}
    assert all(state(copy) == before for copy in copies)
    lg.Register(copies[-1]).add("admissions", extract)
    assert state(copies[-1]) == state(spine.path) != before


def test_a_killed_process_leaves_it_as_it_was(spine, extract, tmp_path):
    before = state(spine.path)
    extract.write_parquet(tmp_path / "extract.parquet")
    run = subprocess.run([sys.executable, "-c", KILLED_AT_COMMIT, spine.path, tmp_path / "extract.parquet"])
    assert run.returncode == -signal.SIGKILL and (spine.path / "register.sqlite-journal").exists()
    assert state(spine.path) == before and spine.add("admissions", extract).added == extract.height


def test_an_interrupted_add_or_create_leaves_nothing_behind(spine, people, extract, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = spine.units
    with monkeypatch.context() as patch:
        patch.setattr("linkgauge.register.settling.named", interrupt)
        for step in (
            lambda: spine.add("admissions", extract),
            lambda: lg.Register.create(tmp_path / "new", until(people, 2), **JOB),
        ):
            with pytest.raises(KeyboardInterrupt):
                step()
    assert spine.units.equals(before)
    with pytest.raises(lg.InputError, match="did not finish"):
        lg.Register(tmp_path / "new")
    assert lg.Register.create(tmp_path / "new", until(people, 2), **JOB).units.height


def test_a_second_writer_waits_or_says_why_not(spine, extract):
    other = sqlite3.connect(spine.path / "register.sqlite", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    with pytest.raises(lg.OutputError, match="Another process is using"):
        lg.Register(spine.path, wait=0).add("admissions", extract)
    assert lg.Register(spine.path, wait=0).units.height
    threading.Timer(0.2, other.close).start()
    assert spine.add("admissions", extract).added == extract.height


def test_an_open_register_sees_what_another_did(spine, extract):
    record = person("x", "Annaliese", "Quartermain", "1961-03-14", "77001")
    assert spine.lookup(record)["unit"].item() is None
    unit = lg.Register(spine.path).add("admissions", record).units["unit"].item()
    assert spine.lookup(record)["unit"].item() == unit


def test_only_the_owner_can_read_it(people, tmp_path):
    mask = os.umask(0)
    try:
        (tmp_path / "spine").mkdir()
        lg.Register.create(tmp_path / "spine", until(people, 1), **JOB)
    finally:
        os.umask(mask)
    assert [
        stat.S_IMODE(x.stat().st_mode) for x in (tmp_path / "spine", *(tmp_path / "spine").iterdir())
    ] == [0o700, 0o600]


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize("way", ["remove", "correct"])
def test_values_that_are_gone_leave_no_trace(spine, extract, refit, way):
    values = ("a-very-long-record-id", "zebulonathaniel", "featherstonehaugh", "18770203", "9918273")
    spine.add("admissions", pl.concat([extract, person(*values, "M")], how="diagonal"), refit=refit)
    spine.add("deaths", person("other", "Annaliese", "Quartermain", "1961-03-14", "77001"))

    def traces():
        return [x for x in values if any(x.encode() in path.read_bytes() for path in spine.path.iterdir())]

    assert traces() == list(values)
    if way == "remove":
        spine.remove("admissions", values[:1])
    else:
        spine.correct("admissions", person(values[0], "Ann", "Lee", "1961-03-14", "77001"))
    assert traces() == list(values[: way == "correct"])
    assert spine.lookup(person(*values, "M"))["unit"].item() is None
    assert spine.refit().quality.links


def test_other_files_are_neither_replaced_nor_misread(spine, people, tmp_path):
    for path, message in ((spine.path, "holds a register already"), (tmp_path, "is not empty")):
        with pytest.raises(lg.OutputError, match=message):
            lg.Register.create(path, people.sources, **JOB)
    with pytest.raises(lg.InputError, match="holds no register"):
        lg.Register(tmp_path / "absent")
    sqlite3.connect(spine.path / "register.sqlite").execute("PRAGMA user_version = 2").connection.close()
    with pytest.raises(lg.InputError, match="has format 2"):
        lg.Register(spine.path)
    (spine.path / "register.sqlite").write_bytes(b"x" * 5000)
    with pytest.raises(lg.InputError, match="cannot be read"):
        lg.Register(spine.path)


def test_the_command_keeps_a_register(people, tmp_path, monkeypatch, capsys):
    def run(line, status=0):
        assert main(["register", *line.split()]) == status
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    for name, table in until(people, 9).items():
        table.write_csv(f"{name}.csv")
    later = people.sources["deaths"].filter(month=10).rename({"surname": "family"})
    later.with_columns(id="=" + pl.col("id")).write_csv("later.csv")
    (tmp_path / "job.toml").write_text(
        'unique = ["census", "deaths"]\n[sources]\n' + "".join(f'{x} = "{x}.csv"\n' for x in people.sources)
    )
    assert "deaths: " in run("create spine job.toml").out
    assert "no column 'surname'" in run("add spine deaths later.csv", 1).err
    assert (
        f"{later.height} added" in run("add spine deaths later.csv --derive surname=family --out new.csv").out
    )
    assert "does not exist yet" in run("add spine deaths later.csv --out new.csv", 1).err
    assert "unchanged" in run("correct spine deaths later.csv").out
    found = pl.read_csv(run("lookup spine later.csv --source deaths").out.encode())
    assert found["id"].str.starts_with("'=").all() and set(found["unit"]) <= set(
        pl.read_csv("new.csv")["unit"]
    )
    units = lg.Register("spine").units
    _, alone, unit = units.filter(~pl.col("unit").is_duplicated(), source="census").row(0)
    assert "1 removed" in run(f"remove spine census {alone}").out
    told = run(f"history spine --unit {unit}")
    assert f"removed,{unit}," in told.out and "is not in the register" in told.err
    assert "fitted again" in run("refit spine --report spine.html").out and (tmp_path / "spine.html").exists()
    run("export spine --out release")
    assert pl.read_parquet("release/units.parquet").equals(lg.Register("spine").units)
    assert "units among" in run("show spine").out
