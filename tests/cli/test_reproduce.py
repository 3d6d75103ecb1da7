import sys

import polars as pl

from linkgauge.cli import main


def test_the_precision_study_at_a_small_scale(tmp_path, capsys):
    assert main(["reproduce", "precision", "--rows", "2000", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "summary.md").read_text() in capsys.readouterr().out
    for number in (3, 4, 5):
        assert (tmp_path / f"figure-6.{number}.png").read_bytes().startswith(b"\x89PNG")
    runs = pl.read_csv(tmp_path / "runs.csv").filter(min_weight=0.0)
    assert runs["run"].to_list() == [1, 2, 3, 4]
    assert (runs["actual_recall"] - runs["simulated_recall"]).abs().max() < 0.04
    keys = pl.read_csv(tmp_path / "keys.csv").group_by("keys", maintain_order=True).last()
    assert keys["pass_number"].to_list() == [456, 206]
    assert (keys["actual_precision"] - keys["equation_7_precision"]).abs().max() < 0.04


def test_without_matplotlib_the_remedy_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert main(["reproduce", "precision", "--out", str(tmp_path)]) == 1
    assert "linkgauge[plots]" in capsys.readouterr().err
