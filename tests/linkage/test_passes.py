import itertools

import numpy as np
import polars as pl
import pytest
from scipy.optimize import linear_sum_assignment

import linkgauge as lg

PEOPLE = lg.datasets.two_files(2000, seed=3)
JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}


def pairs(result):
    return set(result.links.select("id_a", "id_b", "pass_number").rows())


def random_file(rng, rows):
    columns = {name: rng.integers(size, size=rows) for name, size in {"x": 9, "y": 6, "year": 25}.items()}
    return pl.DataFrame(columns).with_columns(pl.col("y").replace(0, None))


@pytest.mark.parametrize("seed", range(4))
def test_key_passes_match_a_slow_implementation(seed):
    rng = np.random.default_rng(seed)
    a, b = random_file(rng, 60), random_file(rng, 90)
    compare = {"x": "exact", "y": "exact", "near": lg.Number(columns=["year"], within=1), "year": "exact"}
    keys = [["x", "y", "year"], ["x", "y", "near"], ["x", "year"], ["x", "near"], ["y", "year"], ["near"]]

    def agree(r, s, part):
        return (
            abs(r["year"] - s["year"]) <= 1 if part == "near" else r[part] is not None and r[part] == s[part]
        )

    expected = set()
    for number, key in enumerate(keys, 1):
        every = itertools.product(enumerate(a.to_dicts()), enumerate(b.to_dicts()))
        agreeing = [(i, j) for (i, r), (j, s) in every if all(agree(r, s, part) for part in key)]
        for i, j in agreeing:
            unique = sum(x == i or y == j for x, y in agreeing) == 1
            if unique and not any(x == i or y == j for x, y, _ in expected):
                expected.add((i, j, number))
    assert len({number for *_, number in expected}) >= 3
    assert pairs(lg.link(a, b, compare=compare, passes=[lg.KeyPass(key) for key in keys])) == expected


def test_a_weight_pass_cuts_on_its_own_fields():
    a = pl.DataFrame({"area": [1, 1, 2], "x": ["p", "q", "r"], "y": ["s", None, "u"]})
    b = pl.DataFrame({"area": [1, 1, 3], "x": ["p", "q", "r"], "y": ["t", "v", "u"]})
    compare = {
        "area": lg.Exact(m=[0.9, 0.1], u=[0.1, 0.9]),
        "x": lg.Exact(m=[0.8, 0.2], u=[0.1, 0.9]),
        "y": lg.Exact(m=[0.6, 0.2], u=[0.1, 0.8]),
    }

    def links(*passes):
        return pairs(lg.link(a, b, compare=compare, passes=[{**x, "frequencies": False} for x in passes]))

    # Records 0: ln 8 + ln 1/4 = 0.69. Records 1: ln 8 + ln 2 for the missing value = 2.77.
    blocked = {"block": [["area"]]}
    assert links(blocked | {"min_weight": 0.68}) == {(0, 0, 1), (1, 1, 1)}
    assert links(blocked | {"min_weight": 0.70}) == {(1, 1, 1)}
    assert links(blocked | {"min_weight": 2.78}) == set()
    assert links(blocked | {"min_weight": 1}, {"fields": ["x"]}) == {(1, 1, 1), (0, 0, 2), (2, 2, 2)}


def test_passes_and_audit_measure_quality_as_link_does():
    passes = [lg.KeyPass(["slk"]), lg.WeightPass(block=[["postcode"]], min_weight=5)]
    derive = {"slk": "slk581(surname, first_name, birth_date, sex)"}
    by_passes = lg.link(PEOPLE.a, PEOPLE.b, **JOB, derive=derive, passes=passes)
    audited = lg.audit(PEOPLE.a, PEOPLE.b, links=by_passes.links, **JOB)
    assert audited.links.equals(by_passes.links)
    both = lg.link(PEOPLE.a, PEOPLE.b, **JOB).links.join(by_passes.links, on=["id_a", "id_b"])
    assert both.height > 1400
    assert both["probability"].equals(both["probability_right"])
    assert pairs(by_passes.with_passes(passes[:1])) == {link for link in pairs(by_passes) if link[2] == 1}


@pytest.mark.parametrize("block", [lg.datasets.BLOCK, [["postcode"], ["surname"]], None])
@pytest.mark.parametrize("key", [["surname", "postcode"], ["first_name", "sex"], ["birth_date"]])
def test_an_audit_estimates_poor_links_that_are_not_one_to_one(key, block):
    links = PEOPLE.a.join(PEOPLE.b, on=key).select(id_a="id", id_b="id_right")
    result = lg.audit(PEOPLE.a, PEOPLE.b, links=links, **JOB | {"block": block})
    true = result.evaluate(PEOPLE.truth)
    assert result.quality.links == links.height
    assert true.right == links.join(PEOPLE.truth, on=["id_a", "id_b"]).height
    assert result.quality.precision.estimate == pytest.approx(true.precision, abs=0.01)
    assert result.quality.recall.estimate == pytest.approx(true.recall, abs=0.015)


def test_truth_as_units_gives_the_same_as_pairs():
    result = lg.link(PEOPLE.a, PEOPLE.b, **JOB)
    units = PEOPLE.truth.with_row_index("entity").unpivot(index="entity", value_name="id")
    true = result.evaluate(PEOPLE.truth)
    assert result.evaluate(units) == true
    assert true.curve.filter(links=true.links)["precision"].item() == true.precision


def test_an_audit_refuses_unknown_ids():
    with pytest.raises(lg.InputError, match="'id_b': 1 of the ids are not in the input"):
        lg.audit(PEOPLE.a, PEOPLE.b, links=pl.DataFrame({"id_a": ["a1"], "id_b": ["z"]}), **JOB)


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ([{"key": []}], "at least one column"),
        ([], "at least one pass"),
        ([{"blok": [["sex"]]}], "nearest is 'block'"),
        ([{"assign": "best"}], "'greedy', 'optimal'"),
        ([{"fields": ["country"]}], "fields must be one of"),
    ],
)
def test_impossible_passes(passes, message):
    with pytest.raises(lg.SpecError, match=message):
        lg.link(PEOPLE.a, PEOPLE.b, **JOB, passes=passes)


def test_slk581():
    people = pl.DataFrame(
        {
            "family": ["O'Brien-Smith", "Ng", None],
            "given": ["José", "Al", "Jo"],
            "born": ["1984-03-07", "2001-12-25", "1990-01-02"],
            "sex": ["M", "female", "2"],
        }
    )
    columns = people.columns
    assert people.select(lg.slk581(*columns)).to_series().to_list() == [
        "BREOS070319841",
        "G22L2251220012",
        None,
    ]
    assert people.select(lg.slk581(*columns, partial=True))[2].item() == "999O2020119902"


@pytest.mark.parametrize("seed", range(200))
def test_optimal_assignment_reaches_the_best_total(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(1, 25, size=2)
    weights = rng.integers(-2, 6, shape).astype(float) if seed % 2 else rng.normal(1, 2, shape)
    weights *= rng.random(shape) < rng.random()
    a, b = np.nonzero(weights)
    chosen = lg.kernels.assign(a, b, weights[a, b], method="optimal")
    gains = np.maximum(weights, 0)
    assert len(set(a[chosen])) == len(set(b[chosen])) == len(chosen)
    assert weights[a, b][chosen].sum() == pytest.approx(
        gains[linear_sum_assignment(gains, maximize=True)].sum()
    )


def test_assignment_takes_any_names_and_refuses_nan():
    assert lg.kernels.assign(["p", "p", "q"], [10**12, -1, -1], [3, 2, 1], min_weight=1).tolist() == [0]
    with pytest.raises(lg.SpecError, match="NaN"):
        lg.kernels.assign([0], [0], [np.nan])


def test_one_file_takes_no_passes():
    result = lg.dedupe(lg.datasets.one_file(100).records, compare=lg.datasets.COMPARE)
    with pytest.raises(lg.SpecError, match="two files"):
        result.with_passes([lg.KeyPass(["surname"])])
