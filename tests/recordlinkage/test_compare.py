"""Comparing: worked cases, and the same results as the recordlinkage package."""

import importlib

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from linkgauge.recordlinkage import Compare
from linkgauge.recordlinkage import compare as ours
from linkgauge.recordlinkage.algorithms import string

pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::RuntimeWarning:(recordlinkage|pandas)"
)

METHODS = ["jaro", "jw", "levenshtein", "dl", "qgram", "cosine", "sw", "lcs"]
CURVES = ["step", "linear", "squared", "exp", "gauss"]
INDEXES = {
    "range": pd.RangeIndex,
    "backwards": lambda n: pd.Index(np.arange(n)[::-1] * 3 - 7, name="id"),
    "text": lambda n: pd.Index([f"é{i}" for i in range(n)]),
    "dates": lambda n: pd.date_range("2000", periods=n),
}


@pytest.fixture
def original():
    return pytest.importorskip("recordlinkage")


def people(seed, index, n=40):
    rng = np.random.default_rng(seed)
    letters = [*"aaabbbcA  \té李😀", "e\u0301", "\r\n"]
    words = ["".join(rng.choice(letters, size)) for size in [0, 1, 35, 70, *rng.integers(0, 9, n - 4)]]
    parts = {"year": [2000, 2001], "month": [6, 7, 9, 10], "day": [6, 7, 10]}
    frame = pd.DataFrame(
        {
            "name": words,
            "sex": rng.choice(["f", "m", ""], n),
            "x": rng.integers(0, 12, n) / 2,
            "y": rng.normal(size=n),
            "born": pd.to_datetime({part: rng.choice(values, n) for part, values in parts.items()}),
        }
    )
    frame = frame.mask(rng.random(frame.shape) < 0.1).assign(age=rng.integers(0, 5, n))
    frame.loc[9, "name"] = None
    frame["kind"] = pd.Categorical(frame["sex"])
    return frame.set_axis(INDEXES[index](n))


FEATURES = [
    *[
        ("String", ["name", "name"], {"method": m, **more})
        for m in METHODS
        for more in ({"missing_value": np.nan}, {"threshold": 0.5, "missing_value": 9})
    ],
    *[
        ("Numeric", [on, on], {"method": m, "offset": 0.5, "scale": 2, "origin": 1})
        for m in CURVES
        for on in ("x", "age")
    ],
    *[("Geographic", ["x", "y", "x", "y"], {"method": m, "offset": 50, "scale": 200}) for m in CURVES],
    *[
        ("Exact", [on, on], more)
        for on in ("sex", "x", "age", "born")
        for more in (
            {},
            {"missing_value": np.nan},
            {"agree_value": 0.5, "missing_value": 2.0},
            {"agree_value": "value"},
            {"agree_value": "yes", "disagree_value": "no"},
            {"agree_value": True, "disagree_value": False},
        )
    ],
    ("Exact", ["kind", "kind"], {"label": "kind"}),
    *[("Exact", ["sex", "sex"], {key: "?"}) for key in ("missing_value", "disagree_value")],
    ("Exact", ["sex", "sex"], {"disagree_value": np.nan}),
    ("Numeric", ["x", "x"], {"missing_value": "?"}),
    ("Date", ["born", "born"], {}),
    *[("Date", ["born", "born"], {"swap_month_day": score}) for score in ("?", np.nan, 123.45)],
    ("Date", ["born", "born"], {"missing_value": "?"}),
    ("Date", ["born", "born"], {"swap_month_day": 0, "swap_months": None}),
    ("Date", ["born", "born"], {"swap_months": [(6, 9, 2), (7, 6, 0.1)], "missing_value": np.nan}),
    ("Variable", ["x", "sex"], {"label": ["left", "right"]}),
    ("VariableA", ["age"], {"label": "age"}),
    ("VariableB", ["x"], {"missing_value": -1}),
    ("Frequency", ["sex", "age"], {}),
    ("FrequencyA", ["sex"], {"normalise": False, "missing_value": np.nan}),
    ("FrequencyB", ["age"], {}),
]


@pytest.mark.parametrize("case", range(len(FEATURES)), ids=[str(feature) for feature in FEATURES])
def test_features_match_the_original(original, case):
    name, on, options = FEATURES[case]
    index = list(INDEXES)[case % len(INDEXES)]
    a, b = people(case, index), people(case + 100, index)
    pairs = pd.MultiIndex.from_product([a.index, b.index])[50:]
    expected = original.Compare([getattr(original.compare, name)(*on, **options)]).compute(pairs, a, b)
    found = Compare([getattr(ours, name)(*on, **options)]).compute(pairs, a, b)
    assert_frame_equal(found, expected, rtol=0, atol=0 if name == "String" else 1e-12)


@pytest.mark.parametrize(
    ("function", "options"),
    [
        ("qgram", {"include_wb": False, "ngram": (1, 3)}),
        ("cosine", {"ngram": (4, 5)}),
        ("smith_waterman", {"norm": "min", "match": 2.5, "gap_start": -1, "gap_continue": -0.5}),
        ("smith_waterman", {"norm": "max"}),
        ("longest_common_substring", {"norm": "jaccard", "min_len": 1}),
        ("longest_common_substring", {"norm": "overlap", "min_len": 3}),
    ],
)
def test_string_options_match_the_original(original, function, options):
    theirs = importlib.import_module("recordlinkage.algorithms.string")
    left, right = (people(seed, "range", 400)["name"] for seed in (1, 2))
    found, expected = (getattr(m, f"{function}_similarity")(left, right, **options) for m in (string, theirs))
    assert type(found) is type(expected)
    np.testing.assert_array_equal(found, expected)


def test_own_functions_match_the_original(original):
    frame = people(0, "text")
    pairs = pd.MultiIndex.from_product([frame.index, frame.index[:5]], names=["a", "b"])
    results = []
    for comparer in (Compare(), original.Compare()):
        comparer.compare_vectorized(lambda x, y, by, plus: x * by - y + plus, "x", "y", 2, plus=1)
        comparer.compare_vectorized(lambda *s: np.column_stack(s), ("x", "y"), "age")
        comparer.compare_vectorized(lambda x, y: (x, y.to_numpy()), "name", "age", label=["p", "q"])
        comparer.compare_vectorized(lambda x, _: pd.DataFrame({"n": x.index.get_level_values("b")}), [], [])
        results.append(comparer.compute(pairs, frame))
    assert_frame_equal(*results)


def test_worked_case():
    frame = pd.DataFrame(
        {
            "name": ["martha", "marhta", None],
            "age": [30, 31, 40],
            "born": pd.to_datetime(["1990-03-04", "1990-04-03", None]),
        }
    )
    comparer = Compare().string("name", "name", "jaro").string("name", "name", "dl", label="edits")
    comparer.exact("name", "name", missing_value=9).numeric("age", "age").date("born", "born")
    comparer.exact("name", "name", "value", missing_value=0)
    found = comparer.compute(pd.MultiIndex.from_tuples([(0, 0), (0, 1), (1, 2)]), frame)
    assert list(found.columns) == [0, "edits", 2, 3, 4, 5]
    assert found.pop(5).tolist() == ["martha", 0, 0]
    np.testing.assert_allclose(found, [[1, 1, 1, 1, 1], [17 / 18, 5 / 6, 0, 0.5, 0.5], [0, 0, 9, 0, 0]])


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("records", [30, 200])
def test_many_pairs_score_as_few_do(method, records):
    frame, rng = people(0, "range", records), np.random.default_rng(0)
    pairs = pd.MultiIndex.from_arrays(rng.integers(0, records, (2, 9000)))
    comparer = Compare().string("name", "name", method)
    assert_frame_equal(comparer.compute(pairs, frame)[-500:], comparer.compute(pairs[-500:], frame))
    assert comparer.compute(pairs[:0], frame).shape == (0, 1)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_subclass_gets_series(n_jobs):
    class Caseless(ours.Exact):
        def _compute_vectorized(self, left, right):
            return super()._compute_vectorized(left.str.lower(), right.str.lower())

    frame = pd.DataFrame({"name": ["Ann", "ANN", "Bo"]})
    pairs = pd.MultiIndex.from_tuples([(0, 1), (0, 2), (1, 0)])
    assert Compare(Caseless("name", "name"), n_jobs).compute(pairs, frame)[0].tolist() == [1, 0, 1]
    assert Caseless("name", "name").compute(pairs, frame).tolist() == [1, 0, 1]


def test_bad_input_is_named():
    frame, pairs = pd.DataFrame({"n": [1, 2]}), pd.MultiIndex.from_tuples([(0, 1)])
    with pytest.raises(KeyError, match="no column 'm'"):
        Compare().exact("n", "m").compute(pairs, frame)
    with pytest.raises(KeyError, match="No record has"):
        Compare().exact("n", "n").compute(pairs, frame[:1])
    with pytest.raises(ValueError, match="several records"):
        Compare().exact("n", "n").compute(pairs, pd.concat([frame, frame]))
    with pytest.raises(TypeError, match="not text"):
        Compare().string("n", "n").compute(pairs, frame)
