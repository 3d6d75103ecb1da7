import json
import re
import subprocess
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg
from linkgauge.cli import main
from linkgauge.datasets import BLOCK, COMPARE

PEOPLE = lg.datasets.two_files(500)
FILES = 'a = "a.parquet"\nb = "b.parquet"\n'
FIELD = 'compare = { surname = "name" }\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    assert main(["link", str(PEOPLE.write(folder)), "--out", str(folder / "out"), "--threads", "1"]) == 0
    return folder


def test_the_command_writes_what_python_returns(folder):
    result = lg.link(PEOPLE.a, PEOPLE.b, id="id", compare=COMPARE, block=BLOCK)
    assert_frame_equal(pl.read_parquet(folder / "out/links.parquet"), result.links)
    assert_frame_equal(pl.read_parquet(folder / "out/curve.parquet"), result.curve)
    quality = json.loads((folder / "out/quality.json").read_bytes())
    assert (quality["format"], quality["links"]) == (2, result.links.height)
    assert quality["recall"] == pytest.approx(vars(result.quality.recall))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("a = ", "not TOML"),
        ('a = "a.parquet"', "must give b"),
        ("a = 1\nb = 2", "path of a file"),
        ('a = "~no such user/a.csv"\nb = "b.parquet"\n' + FIELD, "a.csv"),
        ('a = "a\\u0000.csv"\nb = "b.parquet"\n' + FIELD, ".csv"),
        ('a = "gone.csv"\nb = "b.parquet"\n' + FIELD, "gone.csv"),
        (FILES + "[compare]", "compare must name"),
        (FILES + FIELD + "blocks = []", "nearest is 'block'"),
        (FILES + FIELD + 'id = "sex"', "'sex'"),
        (FILES + FIELD + 'model = "a.parquet"', "cannot be read"),
        (FILES + 'compare = { surnme = "name" }', "'surname'"),
    ],
)
def test_a_bad_spec_is_one_line_and_leaves_earlier_output_whole(spec, message, folder, capsys):
    before = {path: path.read_bytes() for path in (folder / "out").iterdir()}
    (folder / "bad.toml").write_text(spec)
    assert main(["link", str(folder / "bad.toml"), "--out", str(folder / "out")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("linkgauge: error: ") and message in line
    assert {path: path.read_bytes() for path in (folder / "out").iterdir()} == before


def test_an_output_folder_that_is_a_file(folder, capsys):
    assert main(["link", str(folder / "job.toml"), "--out", str(folder / "a.parquet")]) == 1
    assert "Cannot write" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [[], ["lnk"], ["link", "job.toml"], ["demo", "--rows", "x"]])
def test_bad_arguments_are_one_line(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert len(capsys.readouterr().err.splitlines()) == 1


def test_the_demo_sets_estimates_beside_the_truth():
    command = [sys.executable, "-m", "linkgauge", "demo", "--rows", "3000"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for name in ("precision", "recall"):
        estimate, truth = re.search(rf"{name} +([\d.]+)% \(.*\) +([\d.]+)%", shown).groups()
        assert float(estimate) == pytest.approx(float(truth), abs=2.5)
