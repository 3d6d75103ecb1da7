"""Link counts against every pair, and their figures against files whose duplicates are known."""

import json

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.kernels import count_links

KEY = ["surname", "born"]
COMPARE = {"surname": "exact", "born": "exact", "height": lg.Number(within=1)}


def people(size, seed=0):
    random = np.random.default_rng(seed)
    shares = 1 / np.arange(10, 5_010)
    return pl.DataFrame(
        {
            "unit": np.arange(size),
            "surname": random.choice(len(shares), size, p=shares / shares.sum()),
            "born": random.integers(0, 4_000, size),
            "height": random.integers(150, 200, size),
            "region": random.choice(["north", "south"], size),
        }
    )


def with_errors(frame):
    """One record in ten gets another date."""
    return frame.with_columns(born=(pl.col("born") + (pl.col("unit") % 10 == 0) * 77) % 4_000)


def holds(value, truth):
    return value.low <= truth <= value.high


@pytest.fixture(scope="module")
def records():
    units = people(60_000)
    return pl.concat([units, with_errors(units.head(3_000))])


@pytest.mark.parametrize("seed", range(40))
def test_keys_agree_with_testing_every_pair(seed):
    random = np.random.default_rng(seed)
    a, b = (random.integers(0, 2 + seed % 7, (random.integers(0, 150), 5)) for _ in "ab")
    keys = [random.choice(5, random.integers(1, 4)).tolist() for _ in range(1 + seed % 6)]
    for other in (None, b):
        equal = (a[:, None] == (a if other is None else b)) & (a[:, None] != 0)
        linked = np.any([equal[..., key].all(axis=2) for key in keys], axis=0)
        expected = linked.sum(axis=1) - (linked.diagonal() if other is None else 0)
        assert count_links(a, other, keys=keys, missing=0).tolist() == expected.tolist()


@pytest.mark.parametrize(
    "values",
    [
        ["x", "x", "y", None, None],
        ["x", "x", "y", np.nan, np.nan],
        [0.0, -0.0, 2.5, np.nan, np.nan],
        [0, 0, -1, 2**62, 2**32],
        [0, 0, -1, -2, 5],
        np.array(["a", "a", "b", "c", "d"]),
        np.array(["2020-01-01", "2020-01-01", "2021-01-01", "NaT", "NaT"], "datetime64[D]"),
    ],
)
def test_values_of_any_kind(values):
    assert count_links(values).tolist() == [1, 1, 0, 0, 0]


def test_a_giant_block_on_many_keys():
    assert (count_links(np.ones((100_000, 30), int), keys=[[k] for k in range(30)]) == 99_999).all()


@pytest.mark.parametrize("two_files", [False, True])
def test_levels_agree_with_testing_every_pair(two_files):
    random = np.random.default_rng(3)
    a, b = (random.integers(0, (40, 60), (400, 2)) for _ in "ab")
    b = b if two_files else a
    frames = [pl.DataFrame(x, ["area", "height"]) for x in (a, b)[: 1 + two_files]]
    linked = (a[:, :1] == b[:, 0]) & (abs(a[:, 1:] - b[:, 1]) <= 2) & (a[:, 1:] > 0) & (b[:, 1] > 0)
    found = lg.link_counts(
        *frames, rule={"area": "equal", "height": lg.Within(2)}, missing={"height": 0}, components=1
    )
    expected = linked.sum(axis=1) - (0 if two_files else linked.diagonal())
    assert found.counts["links"].to_list() == expected.tolist()


@pytest.mark.parametrize("method", ["exposure", "mixture"])
def test_a_known_duplicate_rate_gives_recall_and_what_is_left(records, method):
    found = lg.link_counts(
        records, rule=KEY, method=method, frequency_strata="surname", duplicate_rate=6 / 63
    )
    kept = records.unique(KEY)
    assert found.method == method
    assert holds(found.recall, 0.9)
    assert holds(found.precision, 5_400 / found.counts["links"].sum())
    assert holds(found.residual_duplicates, 300)
    assert holds(found.under_coverage, 1 - (kept.height - 300) / 60_000)
    assert found.identified == (method == "exposure")  # Common surnames defeat the mixture.
    assert found.by_stratum[-5].identified
    assert found.table["records"].sum() == 63_000
    assert json.loads(json.dumps(found.to_json(), allow_nan=False))["rule"] == "surname + born"


def test_a_known_recall_gives_the_duplicate_rate_even_among_rare_values(records):
    found = lg.link_counts(records, rule=KEY, frequency_strata="surname", recall=0.9)
    assert found.duplicate_rate.estimate == pytest.approx(6 / 63, rel=0.03)
    assert found.pooled.duplicate_rate.estimate == pytest.approx(6 / 63, rel=0.1)
    assert found.pooled.records < found.records


def test_strata_from_a_column_and_from_given_frequencies(records):
    table = lg.link_counts(records, rule=KEY, strata="region").table
    assert table.select("stratum", "records").rows() == sorted(records["region"].value_counts().rows())
    names = pl.DataFrame({"name": ["Ng", "NG", "Li", "Oz", None]})
    for given in (
        {"ng": 0.01, "li": 0.0005},
        pl.DataFrame({"value": ["ng", "li"], "frequency": [0.01, 0.0005]}),
    ):
        table = lg.link_counts(names, rule="name", frequency_strata="name", frequencies=given).table
        assert table.select("stratum", "records").rows() == [(-4, 2), (-2, 2), (None, 1)]


def test_the_check_on_two_files_finds_what_blocking_loses():
    b = people(20_000)
    a = with_errors(b.head(5_000))
    result = lg.link(a, b, compare=COMPARE, block=[KEY], overlap=1.0, checks=["link_counts"])
    check = result.checks["link_counts"]
    assert check["rule"] == "surname + born"
    assert 450 < check["missed_matches"]["low"] <= 500 <= check["missed_matches"]["high"] < 550
    records = result.linkage.job.records
    kept = result.linkage.job.fit.scorer.only([0, 2]).keep(records.blocking([["born"]], *records.pool), 5)
    weighed = result.link_counts(lg.WeightPass(block=[["born"]], min_weight=5), components=1)
    assert weighed.counts["links"].sum() == len(kept) > 0


def test_the_check_on_one_file(records):
    check = lg.dedupe(records, compare=COMPARE, block=[["born"]], checks=["link_counts"]).checks[
        "link_counts"
    ]
    assert check["method"] == "exposure"
    assert check["p_bar"]["estimate"] == pytest.approx(5.4 / 63, rel=0.05)


def test_a_rate_that_the_links_contradict_is_questioned(records):
    assert "more true links" in repr(lg.link_counts(records, rule=KEY, duplicate_rate=0.01))


@pytest.mark.parametrize("size", [0, 1, 2])
def test_tiny_files(size):
    found = lg.link_counts(people(size), rule=KEY, frequency_strata="surname", recall=1.0)
    assert (found.records, found.precision) == (size, lg.Estimate())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": None}, "Give a rule"),
        ({"rule": []}, "at least one column"),
        ({"rule": ["surnam"]}, "surnam"),
        ({"rule": {"surname": "near"}}, "its levels are"),
        ({"rule": lg.WeightPass()}, "needs a model"),
        ({"rule": "surname", "method": "exposure"}, "two or more fields"),
        ({"overlap": 1.0}, "give duplicate_rate"),
        ({"recall": 1.0, "duplicate_rate": 0.1}, "not both"),
        ({"recall": 0}, "recall must be"),
        ({"strata": "unit"}, "the limit is 200"),
        ({"frequency_strata": "surname", "frequencies": {"x": 1}}, "no value"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(lg.LinkgaugeError, match=message):
        lg.link_counts(people(300), **{"rule": KEY} | options)


def test_the_mixture_is_not_trusted_where_units_have_many_records():
    units = people(3_000)
    records = pl.concat([units, units.head(600), units.head(400), units.head(200)])
    found = lg.dedupe(records, compare=COMPARE, block=[["born"]]).link_counts(KEY, components=1)
    assert not found.identified
    assert (found.precision.low, found.precision.high) == pytest.approx((0, 1))
    assert "three or more records" in repr(found)


def test_a_few_large_components_among_pairs_widen_the_interval():
    units = people(3_000)
    stock = people(60, seed=1).with_columns(
        surname=9_000 + pl.col("unit") % 4, born=9_000 + pl.col("unit") % 4
    )
    plain = pl.concat([units, units.head(400)])
    assert lg.link_counts(plain, rule=KEY).identified
    found = lg.link_counts(pl.concat([plain, stock]), rule=KEY)
    assert found.precision.estimate > 0.9 and not found.identified
    assert holds(found.precision, 800 / found.counts["links"].sum())
    assert "larger than a pair" in repr(found)


def test_the_interval_spans_a_model_that_disagrees():
    """Housemates share a surname and a postcode, which the counts alone take for duplication."""
    random = np.random.default_rng(0)
    homes = {name: random.integers(0, 3_000, 1_500).repeat(2) for name in ("surname", "postcode")}
    own = {name: random.integers(0, 10**6, 3_000) for name in ("born", "phone", "email", "card")}
    units = pl.DataFrame(homes | own).filter((pl.int_range(3_000) % 2 == 0) | (pl.int_range(3_000) < 400))
    records = pl.concat([units, units.tail(600)])
    result = lg.dedupe(records, compare=dict.fromkeys(units.columns, "exact"), block=[["postcode"], ["born"]])
    found, alone = result.link_counts(list(homes)), lg.link_counts(records, rule=list(homes))
    assert alone.precision.low > 0.9 and found.precision.estimate == pytest.approx(alone.precision.estimate)
    assert holds(found.precision, 600 / 800) and holds(found.by_stratum["all"].p_bar, 1_200 / records.height)
    assert not found.identified and "the default model gives" in repr(found)
    assert not result.link_counts(["born", "phone"]).warnings
