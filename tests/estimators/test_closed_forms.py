import numpy as np
import pytest

import linkgauge as lg
from linkgauge.estimators import (
    KeyChances,
    corrected_key_precision,
    enumerate_keys,
    key_precision,
    marginal_precision,
    rank_keys,
)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"q": 0.01, "n": 51}, 198 / 223),
        ({"q": 0.01, "n": 51, "d": 0.5}, 7920 / 13969),
        ({"q": 0.001, "n": 101, "w_value": 0.2}, 999 / 1099),
        ({"q": 0.001, "n": 101, "w_value": 0.2, "d": 0.5}, 199800 / 320699),
    ],
)
def test_published_equations(given, expected):
    assert key_precision(w=0.8, **given) == pytest.approx(expected, rel=1e-12)
    assert key_precision(w=[0.8, 0.8], **given) == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    "bad",
    [{"w": 1.1}, {"q": -1}, {"d": 2}, {"n": 0}, {"w": np.nan}, {"w": "x"}, {"w_value": 0.9}, {"q": [0] * 3}],
)
def test_impossible_inputs(bad):
    with pytest.raises(lg.SpecError):
        key_precision(**{"w": [0.8, 0.8], "q": 0.01, "n": 51} | bad)


@pytest.mark.parametrize("bad", [{"complete": 0.5}, {"rows_a": 101}])
def test_impossible_files(bad):
    with pytest.raises(lg.SpecError):
        corrected_key_precision(**{"w": 0.8, "q": 0.01, "rows_a": 50, "rows_b": 100} | bad)


@pytest.mark.parametrize(("d", "has_a", "has_b"), [(1, 1, 1), (1, 0.6, 1), (0.5, 0.8, 0.7)])
def test_the_corrected_form_agrees_with_linking(d, has_a, has_b):
    random, rows, values = np.random.default_rng(1), 200_000, 300_000
    b = random.integers(values, size=rows)
    matched = random.random(rows) < d
    a = np.where(matched & (random.random(rows) < 0.8), b, random.integers(values, size=rows))
    in_a, in_b = random.random(rows) < has_a, random.random(rows) < has_b
    unique = (np.bincount(a[in_a], minlength=values) == 1) & (np.bincount(b[in_b], minlength=values) == 1)
    true = (matched & in_b & (a == b))[in_a & unique[a]].mean()
    chances = {"w": 0.8 * has_a * has_b, "q": has_a * has_b / values, "d": d}
    found = corrected_key_precision(**chances, rows_a=rows, rows_b=rows, complete=has_a, complete_b=has_b)
    assert found == pytest.approx(true, abs=0.005)
    assert key_precision(**chances, n=rows) < true - 0.02


def test_equation_7():
    made = [[100, 80, 50], [0, 40, 20], [0, 0, 20]]
    found = marginal_precision(possible=[100, 120, 90], precision=[0.99, 0.95, 0.9], made=made)
    assert found.marginal == pytest.approx([0.99, 0.87, 0.705])
    assert found.cumulative[-1] == pytest.approx(0.924375)
    with pytest.raises(lg.SpecError, match="at most possible"):
        marginal_precision(possible=[100, 100, 90], precision=[0.99, 0.95, 0.9], made=made)


def test_equation_7_clips_and_allows_for_blocked_matches():
    given = {"possible": [100, 100], "made": [[100, 50], [0, 20]]}
    assert marginal_precision(**given, precision=[0.9, 0.3]).marginal[1] == 0
    assert marginal_precision(**given, precision=[0.9, 0.8]).marginal[1] == 0.8
    found = marginal_precision(**given, precision=[0.9, 0.55], blocked=[[0, 30], [0, 0]])
    assert found.marginal[1] == pytest.approx(10 / 23)


def test_keys_are_enumerated_and_ranked_from_numbers():
    assert len(enumerate_keys(list("abcdefghi"))) == 456
    assert len(enumerate_keys(list("abcdefghi"), nested=["ab", "cd", "ef"])) == 206
    fields = {"sex": KeyChances(0.99, 0.5), "day": KeyChances(0.95, 0.003), "area": KeyChances(0.9, 0.001)}
    keys = rank_keys(fields, rows_a=1000, rows_b=100_000)["key"].to_list()
    assert keys == [["sex", "day", "area"], ["day", "area"], ["sex", "area"], ["sex", "day"]]
    with pytest.raises(lg.LimitError):
        enumerate_keys([f"x{i}" for i in range(40)])
