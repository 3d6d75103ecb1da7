"""NeighbourhoodBlock: worked cases, its definition applied to every pair, and the recordlinkage package."""

import importlib
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_index_equal

import linkgauge.recordlinkage as rl
from linkgauge.recordlinkage.contrib.index import NeighbourhoodBlock

A = pd.DataFrame({"age": [50, 10, None, 90], "town": list("abab")})
B = pd.DataFrame({"town": list("bac"), "age": [10, 70, 50]}, index=list("xyz"))


@pytest.fixture
def original():
    return pytest.importorskip("recordlinkage.contrib.index").NeighbourhoodBlock


def job(seed):
    """One file or two, and settings."""
    rng = np.random.default_rng(seed)
    columns = rng.integers(1, 5)
    frames = [
        pd.DataFrame(rng.integers(0, rng.choice([3, 40], columns), (rows, columns)))
        .mask(rng.random((rows, columns)) < 0.2)
        .add_prefix("c")
        for rows in (40, 30)[: 1 + seed % 2]
    ]
    nulls, misses = rng.integers(0, 3, 2).tolist()
    windows = rng.choice([1, 3, 5, 21], columns).tolist()
    return frames, {"max_nulls": nulls, "max_non_matches": misses, "windows": windows}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [(1, "x")]),
        ({"left_on": "age"}, [(0, "z"), (1, "x")]),
        ({"right_on": "age"}, [(0, "z"), (1, "x")]),
        ({"windows": [3, 1]}, [(0, "y"), (1, "x")]),
        ({"windows": 3}, [(0, "x"), (0, "y"), (1, "x"), (1, "z"), (3, "y")]),
        ({"max_nulls": 1}, [(1, "x"), (2, "y")]),
        ({"max_nulls": None}, [(1, "x"), (2, "y")]),
        ({"max_non_matches": 1}, [(0, "y"), (0, "z"), (1, "x"), (2, "y"), (3, "x")]),
    ],
)
@pytest.mark.parametrize("dtype", [float, "Int64"])
def test_worked_cases(settings, expected, dtype):
    frames = (frame.astype({"age": dtype}) for frame in (A, B))
    assert list(rl.Index(NeighbourhoodBlock(**settings)).index(*frames)) == expected


@pytest.mark.parametrize("frames", [(A[:0], B), (A, B[:0]), (A[:1],), (A[:0],)])
def test_too_few_records_give_no_pairs(frames):
    assert len(NeighbourhoodBlock(max_non_matches=2).index(*frames)) == 0


@pytest.mark.parametrize("seed", range(100))
def test_pairs_are_those_of_the_definition(seed, monkeypatch):
    monkeypatch.setattr("linkgauge.recordlinkage.joins._PART", 16)
    frames, settings = job(seed)
    ranks = pd.concat(frames).rank(method="dense").to_numpy()
    gaps = abs(ranks[: len(frames[0]), None] - ranks[None, -len(frames[-1]) :])
    unexcused = (np.isnan(gaps).sum(axis=2) - settings["max_nulls"]).clip(0)
    paired = (gaps > np.array(settings["windows"]) // 2).sum(axis=2) + unexcused <= settings[
        "max_non_matches"
    ]
    expected = np.nonzero(paired if len(frames) == 2 else np.tril(paired, -1))
    assert list(NeighbourhoodBlock(**settings).index(*frames)) == list(zip(*expected, strict=True))


@pytest.mark.parametrize("seed", range(30))
def test_pairs_match_the_original(original, seed):
    frames, settings = job(seed)
    frames = [frame.rename_axis("id") for frame in frames]
    got, expected = (kind(**settings).index(*frames) for kind in (NeighbourhoodBlock, original))
    assert_index_equal(got, expected.sort_values())


@pytest.mark.parametrize("ordered", [None, False, True])
def test_text_and_categories_sort_as_in_the_original(original, ordered):
    names = ["c", "", "é", "a", "B"]
    frame = pd.DataFrame({"name": [*names, None] * 2})
    frame = frame if ordered is None else frame.astype(pd.CategoricalDtype(names, ordered))
    got, expected = (kind("name", windows=3) for kind in (NeighbourhoodBlock, original))
    assert list(got.index(frame)) == sorted(expected.index(frame))
    assert repr(got) == repr(expected)


def spread(rows):
    """Any one column agrees in millions of pairs, but few pairs agree in three."""
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.integers(0, 100, (rows, 4))) for _ in range(2)]
    return frames, {"max_non_matches": 1}


def just_apart(rows):
    """The files' common values are just out of reach, so all their pairs are tried and none is kept."""
    frames = [pd.DataFrame({"x": [0, *[1] * rows, 2]}), pd.DataFrame({"x": [0, *[4] * rows, 3]})]
    return frames, {"windows": 5}


@pytest.mark.parametrize(("frames", "settings"), [spread(20_000), just_apart(3_000)])
def test_memory_follows_the_records_and_pairs(frames, settings):
    tracemalloc.start()
    try:
        pairs = NeighbourhoodBlock(**settings).index(*frames)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 0 < len(pairs) < 20_000
    assert peak < 15e6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"windows": 2}, "odd whole number"),
        ({"windows": []}, "0 windows"),
        ({"windows": [1, 3, 5]}, "3 windows"),
        ({"max_nulls": -1}, "max_nulls must"),
        ({"max_non_matches": 0.5}, "max_non_matches must"),
        ({"left_on": ["age", "town"], "right_on": "age"}, "do not pair off"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        NeighbourhoodBlock(**settings).index(A, B)


def test_files_without_a_shared_column_are_refused():
    with pytest.raises(ValueError, match="share no column"):
        NeighbourhoodBlock().index(A[["age"]], B[["town"]])


def test_import_paths():
    module = importlib.import_module(
        "linkgauge.recordlinkage.contrib.index.neighbourhoodblock.neighbourhoodblock"
    )
    assert module.NeighbourhoodBlock is rl.contrib.index.NeighbourhoodBlock
