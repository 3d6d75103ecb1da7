import json

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import linkgauge as lg
from linkgauge.estimators import check_independence, classical_em

FIELDS = ["area", "birthday", "birth_year", "eye", "sex"]


def outcomes(seed, rows=3000, fields=5):
    random = np.random.default_rng(seed)
    return np.where(random.random((rows, fields)) < 0.1, -1, random.random((rows, fields)) < 0.8)


@pytest.fixture(scope="module")
def study():
    return lg.datasets.precision_study(4000, 20_000)


def test_a_pair_is_the_usual_g_test():
    found = check_independence([[1, 1], [1, 0], [0, 1], [0, 0], [-1, 0]], [80, 10, 6, 4, 50])
    expected = chi2_contingency([[80, 10], [6, 4]], correction=False, lambda_="log-likelihood")
    for row in (found.terms.row(0, named=True), found.models.row(1, named=True)):
        assert (row["g2"], row["p_value"]) == pytest.approx((expected.statistic, expected.pvalue))


def test_a_triple_is_the_deviance_of_the_two_way_model():
    found = check_independence(outcomes(1, fields=3))
    triple = next(row for row in found.terms.to_dicts() if len(row["fields"]) == 3)
    assert triple["g2"] == pytest.approx(found.models["deviance"][1], abs=1e-4)
    assert found.models["df"].to_list() == [0, 3, 4]


def test_dependent_fields_are_named_among_many():
    table = outcomes(2, fields=30)
    table[:1000, 1] = table[:1000, 0]
    table[:, 2:4] = np.random.default_rng(0).integers(2, size=(3000, 2))
    table[:, 4] = table[:, 2] ^ table[:, 3]
    found = check_independence(table)
    assert set(found.dependent) == {("0", "1"), ("2", "3", "4")}
    assert found.models["p_value"][-1] < 1e-9


def test_independent_fields_are_seldom_named():
    assert sum(bool(check_independence(outcomes(seed)).dependent) for seed in range(60)) <= 7


@pytest.mark.parametrize("table", [np.ones((0, 3)), np.ones((5, 3)), -np.ones((5, 3)), [[1], [0]]])
def test_nothing_to_test(table):
    assert check_independence(table).to_json()["tested"] == 0


@pytest.mark.parametrize("estimator", [check_independence, classical_em])
@pytest.mark.parametrize(
    "bad", [([1, 0], None), ([[2, 0, 1]], None), ([[1, 0, 1]], [-1]), ([[1, 0, 1]], [1, 1])]
)
def test_bad_outcomes(estimator, bad):
    with pytest.raises(lg.SpecError):
        estimator(*bad)


def test_a_job_names_its_nested_fields(study, tmp_path):
    compare = dict.fromkeys([*FIELDS, "mesh_block"], "exact")
    checks = ["independence", "classical_em"]
    result = lg.link(study.a, study.b, id="id", compare=compare, block=[["sex"]], checks=checks)
    assert result.independence(study.truth).dependent == [("area", "mesh_block")]
    result.save(tmp_path)
    saved = json.loads((tmp_path / "quality.json").read_text())
    assert saved["independence"]["dependent"][0]["fields"] == ["area", "mesh_block"]
    assert "sex" not in saved["classical_em"]["m"]


def test_the_classical_em_recovers_exact_counts():
    m = np.array([[0.9, 0.05, 0.05], [0.8, 0.1, 0.1], [0.95, 0.05, 0], [0.85, 0.1, 0.05]])
    u = np.array([[0.01, 0.9, 0.09], [0.1, 0.8, 0.1], [0.02, 0.98, 0], [0.05, 0.9, 0.05]])
    levels = np.array(list(np.ndindex(3, 3, 3, 3)))
    counts = 1000 * m[range(4), levels].prod(axis=1) + 1e6 * u[range(4), levels].prod(axis=1)
    found = classical_em(1 - levels, counts, matches=300)
    assert found.converged
    assert found.matches == pytest.approx(1000, rel=1e-4)
    assert np.array([found.m, found.u]) == pytest.approx(np.array([m, u])[..., :2], abs=1e-4)
    capped = classical_em(1 - levels, counts, max_rounds=2)
    assert (capped.rounds, capped.converged) == (2, False)


def test_the_classical_em_of_a_job_is_that_of_its_listed_pairs(study):
    free = ["birthday", "birth_year", "eye", "sex", "country"]
    result = lg.link(
        study.a, study.b, id="id", compare=dict.fromkeys(["area", *free], "exact"), block=[["area"]]
    )
    pairs = study.a.join(study.b, on="area")
    listed = np.column_stack([(pairs[x] == pairs[f"{x}_right"]).cast(int).fill_null(-1) for x in free])
    found, slow = result.classical_em(), classical_em(listed)
    assert found.pairs == pairs.height
    assert found.matches == pytest.approx(slow.matches, rel=1e-4)
    assert found.matches == pytest.approx(4000 * 0.95, rel=0.03)
    assert np.array(list(found.m.values())) == pytest.approx(np.array(slow.m), abs=1e-4)
    assert lg.link(study.a, study.b, id="id", model=found.model).evaluate(study.truth).f1 > 0.93
