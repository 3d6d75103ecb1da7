"""Little memory, forked workers and narrow terminals. Each needs a process of its own."""

import os
import subprocess
import sys

import polars as pl
import pytest

import linkgauge as lg
from awkward import A, B, link
from linkgauge.cli import main

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and RLIMIT_AS")
CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
import numpy as np, polars as pl, linkgauge as lg
rng = np.random.default_rng(0)
options = {"compare": dict.fromkeys("xyz", "exact"), "block": [[*"xyz"]], "threads": 2}
weak = lambda rows: pl.DataFrame({name: rng.integers(6, size=rows) for name in "xyz"})
people = lg.datasets.one_file(30_000).records
assert lg.link(weak(2000), weak(2000), **options).quality.links >= 0
try:
    %s
except lg.LimitError as error:
    print(error)
"""
FORKED = """
import multiprocessing, linkgauge as lg
people = lg.datasets.two_files(300)
def job(_):
    try:
        return lg.link(people.a, people.b, compare=lg.datasets.COMPARE).quality.links
    except lg.LimitError as error:
        return str(error)
print(job(0))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map(job, [0])[0])
"""


def python(*arguments, **environment):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, timeout=120, env=os.environ | environment
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.decode("cp1252")


@linux
@pytest.mark.parametrize(
    "job",
    [
        "lg.link(weak(130_000), weak(130_000), **options)",
        "lg.dedupe(weak(80_000), **options)",
        "lg.dedupe(pl.concat([people, people.drop_nulls()[[0] * 9000]]), compare=lg.datasets.COMPARE)",
    ],
)
def test_a_job_that_is_too_large_is_refused(job):
    assert "GB are free" in python("-c", CAPPED % job, POLARS_MAX_THREADS="2", MALLOC_ARENA_MAX="4")


@linux
def test_a_forked_worker_runs_or_names_spawn():
    in_parent, in_worker = python("-c", FORKED).splitlines()
    assert in_worker == in_parent or "spawn" in in_worker


def test_output_that_the_terminal_cannot_show(tmp_path):
    A.write_csv(tmp_path / "a.csv")
    arguments = ["-m", "linkgauge", "dedupe", tmp_path / "a.csv", "--out", tmp_path / "Łódź"]
    assert "Results are in" in python(*arguments, PYTHONIOENCODING="cp1252")


def test_init_across_drives(tmp_path, monkeypatch):
    def no_way(path, start):
        raise ValueError("on another drive")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os.path, "relpath", no_way)
    A.write_csv("a.csv")
    assert main(["init", "a.csv", "--out", "job.toml"]) == main(["dedupe", "job.toml", "--out", "out"]) == 0


@pytest.mark.parametrize(("m", "u"), [([0, 0], [0, 0]), ([0, 0], [0.5, 0.5]), ([0.9, 0.1], [0, 0])])
def test_a_model_with_no_chances_is_refused(m, u):
    with pytest.raises(lg.SpecError):
        lg.link(A, B, model=lg.Model({"sex": lg.Exact(m=m, u=u)}))


def test_groups_with_few_links_have_figures():
    a = A.with_columns(group=pl.format("g{}", pl.int_range(pl.len()).sqrt().cast(int)))
    table = link(a, B[:40]).recall_by("group")
    assert (table["links"] == 0).any()
    assert not table.select(pl.any_horizontal(pl.col(pl.Float64).is_nan().any())).item()
    assert table.filter(pl.col("links") > 0)["recall"].null_count() == 0
