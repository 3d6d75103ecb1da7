"""Which level two values reach, read from the weight of a hand-written model."""

import dataclasses
import math

import polars as pl
import pytest

import linkgauge as lg


def outcome(comparison, a, b):
    count = len(comparison.outcomes)
    m = [(count - n) / sum(range(count + 1)) * 0.9 for n in range(count)]
    pinned = dataclasses.replace(comparison, m=m, u=[0.95 / count] * count, frequencies=False)
    model = lg.Model({"x": pinned, "key": lg.Exact(m=[0.9, 0.1], u=[0.009, 0.991], frequencies=False)})
    files = [pl.DataFrame([(x if isinstance(x, dict) else {"x": x}) | {"key": "k"}]) for x in (a, b)]
    weight = lg.link(*files, model=model).candidates["weight"].item() - math.log(100)
    return model.weights.filter((pl.col("weight") - weight).abs() < 1e-5, field="x")["level"].item()


EDITS = lg.Levels([lg.Equal(), lg.Levenshtein(1), lg.DamerauLevenshtein(1)])
FORMER = lg.Name(columns=["x", "former"])


@pytest.mark.parametrize(
    ("comparison", "a", "b", "expected"),
    [
        (lg.Exact(), "ANN", "ann ", "equal"),
        (lg.Exact(), "Jos\u00e9", "Jose\u0301", "equal"),
        (lg.Exact(), 800, "800.0", "equal"),
        (lg.Exact(), 501, "00501", "equal"),
        (lg.Exact(), "501", "00501", "different"),
        (lg.Exact(), "Null", "Null", "equal"),
        (lg.Exact(), " ", " ", "missing"),
        (lg.Exact(), math.nan, 1.0, "missing"),
        (lg.Exact(), None, "a", "missing"),
        (lg.Name(), "José O'Neil", "Jose ONeil", "equal"),
        (lg.Name(), "Martha", "Marhta", "Jaro-Winkler ≥ 0.9"),
        (lg.Name(), "Dwayne", "Duane", "Jaro-Winkler ≥ 0.8"),
        (lg.Name(), "Martha", "Zoe", "different"),
        (FORMER, {"x": "Lee", "former": "Ek"}, {"x": "Ek"}, "equal"),
        (FORMER, {"x": "Lee", "former": "Ek"}, {"x": "Day", "former": "Ek"}, "different"),
        (EDITS, "王小明", "王晓明", "edits ≤ 1"),
        (EDITS, "smith", "simth", "edits or swaps ≤ 1"),
        (lg.Text(), "High St., Flat #4", "flat 4 high st", "cosine ≥ 0.8"),
        (lg.Text(), "red fox", "blue whale", "different"),
        (lg.Date(), "1984-03-07", "7 Mar 1984", "equal"),
        (lg.Date(format=["%d/%m/%Y", "%m/%d/%Y"]), "07/03/1984", "03/07/1984", "equal"),
        (lg.Date(), "1984-03-07", "1984-07-03", "date slip"),
        (lg.Date(), "1984-03-07", "1975-03-07", "date parts"),
        (lg.Date(within=2), "1984-12-31", "1985-01-02", "within 2"),
        (lg.Date(), "1984-12-31", "1985-01-02", "different"),
        (lg.Number(within=2), "1,5", 1.5, "equal"),
        (lg.Number(within=[5, 0.1]), 1.0, 1.1, "within 0.1"),
        (lg.Number(within=2), 170, 173, "different"),
        (lg.Levels([lg.WithinShare(0.1)]), 90, 100, "within 10.0%"),
    ],
)
def test_outcome(comparison, a, b, expected):
    assert outcome(comparison, a, b) == expected


def test_a_table_of_options_is_the_class():
    chances = {"m": [0.8, 0.1, 0.1], "u": [0.1, 0.1, 0.8]}
    written = {"x": {"levels": ["equal", {"jaro": 0.9}], **chances}}
    assert lg.Model(written) == lg.Model({"x": lg.Levels([lg.Equal(), lg.Jaro(0.9)], **chances)})


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("nmae", "must be one of"),
        (3, "must map names"),
        ({"kind": "number", "withn": 2}, "nearest is 'within'"),
        ({"kind": "number", "within": -1}, "at least 0"),
        ({"kind": "date", "within": "a"}, "must be a number"),
        ({"kind": "name", "thresholds": [2]}, "from 0 to 1"),
        ({"kind": "levels"}, "from 1 to 30 levels"),
        ({"levels": [{"jaro": 0.9, "cosine": 0.5}]}, "one test"),
        ({"m": [0.9]}, "one probability for each"),
        ({"m": [0.9, 0.9]}, "adds up to 1.8"),
        ({"columns": []}, "at least one column"),
        ({"kind": "date", "format": ["%Y"]}, "list of two"),
    ],
)
def test_bad_comparison(spec, message):
    with pytest.raises(lg.SpecError, match=f"compare.x: .*{message}"):
        lg.Model({"x": spec})
