"""A save loses none of the user's files, and leaves one whole run."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import linkgauge as lg
from awkward import COMPARE, A, B, link
from linkgauge.cli import main

OLD = link(A)
NEW = link(A[:150], groups=["sex"])
SPEC = 'id = "id"\n[compare]\n' + "\n".join(f'{name} = "{kind}"' for name, kind in COMPARE.items())


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def whole_run(folder):
    """Which of the two runs the folder holds."""
    loaded = lg.load(folder)
    (run,) = (each for each in (OLD, NEW) if each.quality == loaded.quality)
    assert loaded.candidates.equals(run.candidates)
    assert loaded.model.to_json() == run.model.to_json()
    return run


def test_inputs_with_the_names_of_outputs_are_spared_before_any_work(tmp_path, capsys, monkeypatch):
    A.write_csv(tmp_path / "candidates.csv")
    B.write_csv(tmp_path / "unlinked.csv")
    (tmp_path / "job.toml").write_text(f'a = "candidates.csv"\nb = "unlinked.csv"\n{SPEC}')
    before, result = contents(tmp_path), link(tmp_path / "candidates.csv", tmp_path / "unlinked.csv")
    with pytest.raises(lg.OutputError, match=r"candidates\.csv is an input"):
        result.save(tmp_path, format="csv")
    with pytest.raises(lg.OutputError, match="not a file that an earlier save wrote"):
        OLD.save(tmp_path, format="csv")
    monkeypatch.setattr(lg, "link", None)
    assert main(["link", str(tmp_path / "job.toml"), "--out", str(tmp_path), "--format", "csv"]) == 1
    assert "candidates.csv is an input" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_an_audit_spares_the_links_that_it_judges(tmp_path):
    OLD.save(tmp_path)
    A.write_csv(tmp_path / "a.csv")
    B.write_csv(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text(f'a = "a.csv"\nb = "b.csv"\nlinks = "links.parquet"\n{SPEC}')
    before = contents(tmp_path)
    with pytest.raises(lg.OutputError, match=r"links\.parquet is an input"):
        lg.audit(A, B, links=tmp_path / "links.parquet", id="id", compare=COMPARE).save(
            tmp_path, format="csv"
        )
    assert main(["audit", str(tmp_path / "job.toml"), "--out", str(tmp_path)]) == 1
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["links.csv", "report.html", "quality.json"])
def test_a_file_that_was_edited_is_spared(tmp_path, name):
    OLD.save(tmp_path, format="csv", report=True)
    (tmp_path / name).write_text(
        (tmp_path / name).read_text().replace("weight", "note").replace("seed", "note")
    )
    before = contents(tmp_path)
    with pytest.raises(lg.OutputError, match=f"{name} has changed"):
        NEW.save(tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_of_format_1_is_replaced_unless_it_was_edited(tmp_path):
    released = next(Path(__file__).parents[1].glob("released/format-1/*/links.parquet")).parent
    folder = shutil.copytree(released, tmp_path / "out")
    later = (folder / "quality.json").stat().st_ctime + 60
    os.utime(folder / "links.parquet", (later, later))
    with pytest.raises(lg.OutputError, match=r"links\.parquet has changed"):
        NEW.save(folder)
    (folder / "links.parquet").unlink()
    NEW.save(folder)
    assert whole_run(folder) is NEW


def test_generated_files_spare_the_users_too(tmp_path):
    for seed in range(2):
        lg.datasets.two_files(50, seed=seed).write(tmp_path)
    A.write_parquet(tmp_path / "a.parquet")
    with pytest.raises(lg.OutputError, match=r"a\.parquet has changed"):
        lg.datasets.two_files(50).write(tmp_path)


def test_a_save_without_a_report_leaves_no_old_one(tmp_path):
    OLD.save(tmp_path, report=True)
    NEW.save(tmp_path)
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("name", ["curve.parquet", "model.json"])
def test_a_mix_of_runs_is_refused(tmp_path, name):
    OLD.save(tmp_path / "old")
    NEW.save(tmp_path / "new")
    shutil.copy(tmp_path / "old" / name, tmp_path / "new")
    with pytest.raises(lg.InputError, match="different runs"):
        lg.load(tmp_path / "new")


class Killed(BaseException):
    pass


@pytest.mark.parametrize("killed", [True, False], ids=["kill", "ctrl-c"])
def test_a_save_that_is_stopped_at_any_step_leaves_one_whole_run(tmp_path, monkeypatch, killed):
    """A kill is an error after which nothing more reaches the disk."""
    OLD.save(tmp_path / "old", report=True)
    NEW.save(tmp_path / "new")
    old, new, left, seen = contents(tmp_path / "old"), contents(tmp_path / "new"), [0], []

    def stopping(step):
        def run(*arguments, **options):
            left[0] -= 1
            if left[0] == -1 or (left[0] < 0 and killed):
                raise Killed
            return step(*arguments, **options)

        return run

    for steps in range(100):
        folder, left[0] = shutil.copytree(tmp_path / "old", tmp_path / str(steps)), steps
        with monkeypatch.context() as patch:
            for owner, name in (
                (os, "replace"),
                (os, "unlink"),
                (os, "rmdir"),
                (os, "mkdir"),
                (pl.DataFrame, "write_parquet"),
            ):
                patch.setattr(owner, name, stopping(getattr(owner, name)))
            try:
                NEW.save(folder)
                break
            except Killed:
                pass
        seen.append(whole_run(folder))
        in_sight = {path.name: path.read_bytes() for path in folder.glob("[a-z]*")}.items()
        assert in_sight <= old.items() or in_sight <= new.items()
        OLD.save(folder, report=True)
        assert contents(folder) == old
    assert seen.count(OLD) > 5
    assert seen.count(NEW) > 10
    assert contents(folder) == new


def test_saves_at_once_take_turns(tmp_path):
    OLD.save(tmp_path / "old")
    NEW.save(tmp_path / "new")
    code = "import sys, linkgauge as lg; r = lg.load(sys.argv[1]); [r.save(sys.argv[2]) for _ in range(15)]"

    def save(name):
        subprocess.run([sys.executable, "-c", code, tmp_path / name, tmp_path / "out"], check=True)

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(save, ["old", "new", "old"]))
    assert whole_run(tmp_path / "out") in (OLD, NEW)
    assert not list((tmp_path / "out").glob(".*"))


def test_ids_in_csv_join_back_and_can_be_audited(tmp_path):
    odd = ["=1+1", "'=1+1", "-x", "@home", "'t", "007", "-5"]
    first = OLD.links["id_a"].head(len(odd))
    a = A.with_columns(pl.col("id").replace(first, odd))
    result = link(a)
    result.save(tmp_path, format="csv")
    written = set(pl.read_csv(tmp_path / "links.csv", infer_schema=False)["id_a"])
    assert written - set(a["id"]) == {"''=1+1", "'-x", "'@home"}
    assert "=1+1" not in written
    assert lg.load(tmp_path).links.equals(result.links)
    audited = lg.audit(a, B, links=tmp_path / "links.csv", id="id", compare=COMPARE)
    assert {*audited.links.select("id_a", "id_b").rows()} == {*result.links.select("id_a", "id_b").rows()}


def test_a_report_that_was_added_to_its_run_goes_with_it(tmp_path):
    OLD.save(tmp_path)
    OLD.report(tmp_path / "report.html")
    assert whole_run(tmp_path) is OLD
    NEW.save(tmp_path)
    assert not (tmp_path / "report.html").exists()
    OLD.report(tmp_path / "report.html")
    OLD.save(tmp_path)
    assert (tmp_path / "report.html").exists()


def test_a_report_or_a_model_replaces_no_table(tmp_path):
    A.write_csv(path := tmp_path / "a.csv")
    for write in (OLD.report, OLD.model.save):
        with pytest.raises(lg.OutputError, match="holds something else"):
            write(path)
    assert path.read_text("utf-8") == A.write_csv()
