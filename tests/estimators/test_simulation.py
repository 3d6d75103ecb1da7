"""The simulation against a literal one that draws every pair, and against the paper's four runs."""

import math

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
from linkgauge import kernels
from linkgauge.base.errors import LimitError, SpecError
from linkgauge.base.threads import using_threads
from linkgauge.estimators import SimulatedField, simulate
from linkgauge.spec.passes import KeyPass, WeightPass

FIELDS = {
    "area": SimulatedField([0.9, 0.08], [0.1, 0.88]),
    "day": SimulatedField([0.8, 0.1], [0.05, 0.8]),
    "year": SimulatedField([0.7, 0.2, 0.1], [0.1, 0.15, 0.75], agreeing=2),
    "country": SimulatedField([0.9, 0.1], [0.4, 0.6], frequencies=[0.6, 0.2, 0.1, 0.06, 0.04]),
}
ROWS = {"rows_a": 24, "rows_b": 30}


def dense_pairs(matches, random):
    """Per field, the level and the standard and frequency-based weights of every pair."""
    match = np.zeros(tuple(ROWS.values()), bool)
    match[range(matches), range(matches)] = True

    def draw(m, u):
        point = random.random(match.shape)
        return np.where(match, np.cumsum(m).searchsorted(point), np.cumsum(u).searchsorted(point))

    drawn = {}
    for name, field in FIELDS.items():
        level = draw(field.m, field.u)
        m, u = (np.array([*x, max(1 - sum(x), 1e-9)]) for x in (field.m, field.u))
        standard = by_value = np.log(m / u)[level]
        if (shares := field.frequencies) is not None:
            chance = shares**2 / (shares**2).sum()
            by_value = standard + (level == 0) * np.log(shares / chance)[draw(shares, chance)]
        drawn[name] = level, standard, by_value
    return match, drawn


def dense_links(passes, matches, random, blocks=None):
    match, drawn = dense_pairs(matches, random)
    free, right = np.ones(match.shape, bool) if blocks is None else blocks.copy(), []
    for step in passes:
        if isinstance(step, KeyPass):
            agree = np.all([drawn[x][0] < FIELDS[x].agreeing for x in step.key], axis=0)
            cells = np.argwhere(agree & (agree.sum(0) == 1) & (agree.sum(1, keepdims=True) == 1))
        else:
            weight = sum(drawn[x][1 + step.frequencies] for x in step.weighed(list(FIELDS)))
            blocked = sum(math.prod(drawn[x][0] == 0 for x in rule) for rule in step.block) > 0
            usable = blocked & free & (weight > step.min_weight)
            shaken = (weight + 1e-9 * random.random(match.shape))[usable]
            cells = np.argwhere(usable)
            cells = cells[
                kernels.assign(*cells.T, shaken, method="optimal")
                if step.assign == "optimal"
                else np.argsort(-shaken)
            ]
        for a, b in cells.tolist():
            if free[a, b]:
                free[a] = free[:, b] = False
                right.append(match[a, b])
    return len(right), sum(right)


def assert_alike(simulation, dense):
    fast = simulation.by_pass.sum(axis=1)
    error = dense.std(axis=0) * math.sqrt(1 / len(dense) + 1 / len(fast))
    assert (abs(fast.mean(axis=0) - dense.mean(axis=0)) <= 4 * error).all()
    assert fast.std(axis=0) == pytest.approx(dense.std(axis=0), rel=0.12)


@pytest.mark.parametrize("overlap", [1.0, 0.5])
@pytest.mark.parametrize(
    "passes",
    [
        [WeightPass(frequencies=False)],
        [WeightPass(min_weight=2.5)],
        [WeightPass(min_weight=-math.inf)],
        [WeightPass(block=[["area"]], min_weight=-1)],
        [WeightPass(block=[["area"], ["day"]], min_weight=1)],
        [WeightPass(assign="optimal", min_weight=1, frequencies=False)],
        [KeyPass(["area", "year"]), KeyPass(["day", "year"])],
        [KeyPass(["area", "day"]), WeightPass(block=[["area"]], min_weight=2), WeightPass(min_weight=0.5)],
        [KeyPass(["day"]), WeightPass(min_weight=-math.inf)],
    ],
    ids=lambda passes: "; ".join(map(str, passes)),
)
def test_mean_and_spread_are_those_of_a_dense_simulation(passes, overlap):
    random = np.random.default_rng(0)
    dense = np.array([dense_links(passes, round(24 * overlap), random) for _ in range(600)])
    assert_alike(simulate(FIELDS, passes, **ROWS, overlap=overlap, replicates=3000), dense)


def test_given_blocks_are_those_of_a_dense_simulation():
    sizes, step = ([4, 20], [4, 26]), WeightPass(block=[["block"]], min_weight=-1)
    blocks = np.equal.outer(np.arange(24) < 4, np.arange(30) < 4)
    random = np.random.default_rng(0)
    dense = np.array([dense_links([WeightPass(min_weight=-1)], 24, random, blocks) for _ in range(600)])
    fields = FIELDS | {"block": SimulatedField([1, 0], [0.5, 0.5])}
    assert_alike(simulate(fields, [step], **ROWS, replicates=3000, block_sizes=sizes), dense)


@pytest.mark.parametrize("before", [[], [KeyPass(["area", "day"])]])
def test_a_later_cut_is_a_pass_with_that_cut_off(before):
    def run(cut):
        return simulate(FIELDS, [*before, WeightPass(min_weight=cut)], **ROWS, replicates=3000)

    low, high = run(-2), run(3)
    assert low.at(3).precision.estimate == pytest.approx(high.precision.estimate, abs=0.008)
    assert low.at(3).links.estimate == pytest.approx(high.links.estimate, abs=0.2)
    assert low.curve.filter(pl.col("min_weight") > 3)["links"][-1] == low.at(3).links.estimate
    assert low.passes["cumulative_precision"][-1] == pytest.approx(low.precision.estimate)


STUDY = {
    "mesh": SimulatedField([0.9216, 0.0784], [0.0002, 0.9998]),
    "area": SimulatedField([0.9504, 0.0496], [0.001, 0.999]),
    "day": SimulatedField([0.8924, 0.0184], [0.0025, 0.9083]),
    "year": SimulatedField([0.94, 0.05], [0.018, 0.972]),
    "near_year": SimulatedField([0.988, 0.002], [0.054, 0.936]),
    "eye": SimulatedField([0.8, 0.1], [0.18, 0.72]),
    "sex": SimulatedField([0.999, 0.001], [0.5, 0.5]),
    "country": SimulatedField([0.97, 0.01], [0.5575, 0.4225]),
    "overseas": SimulatedField([0.235, 0.005], [0.0033, 0.2367]),
}
STUDY_ROWS = {"rows_a": 50_000, "rows_b": 400_000}
# The rule, the weighed fields, the number of blocks, and the share of A and of B that is in one.
RUNS = {
    1: (["mesh"], ["day", "year", "eye", "country"], 5000, 1, 1),
    2: (["day", "year"], ["area", "eye", "sex", "country"], 366 * 55, 0.98, 0.92),
    3: (["area", "sex"], ["day", "near_year", "eye", "overseas"], 2000, 1, 1),
    4: (["day", "sex"], ["year", "eye", "overseas"], 732, 0.99, 0.92),
}


@pytest.mark.parametrize(
    ("run", "cut", "expected"),
    [
        (1, 0, (96.4, 94.3, 90.8)),
        (2, -4, (83.8, 97.9, 82.0)),
        (2, 0, (99.7, 79.9, 79.6)),
        (3, 3, (98.0, 93.1, 91.3)),
        (4, 0, (50.2, 99.0, 49.7)),
        (4, 6, (89.1, 22.0, 19.6)),
    ],
)
def test_the_four_runs_of_the_paper(run, cut, expected):
    rule, weighed, blocks, share_a, share_b = RUNS[run]
    random, even = np.random.default_rng(run), np.full(blocks, 1 / blocks)
    a = random.multinomial(round(50_000 * share_a), even)
    kept = random.binomial(a, math.prod(STUDY[x].m[0] for x in rule) / share_a)
    b = kept + random.multinomial(round(400_000 * share_b) - kept.sum(), even)
    step = WeightPass(block=[rule], fields=weighed, min_weight=-math.inf)
    found = simulate(STUDY, [step], **STUDY_ROWS, block_sizes=(a, b)).at(cut)
    percents = [100 * x.estimate for x in (found.precision, found.link_rate, found.recall)]
    assert percents == pytest.approx(expected, abs=0.7)


def test_a_coarser_field_adds_nothing_to_a_key():
    fine, both = (
        simulate(STUDY, [KeyPass(key)], **STUDY_ROWS, nested={"mesh": "area"})
        for key in (["mesh", "day"], ["mesh", "area", "day"])
    )
    assert both.precision.estimate == pytest.approx(fine.precision.estimate, abs=0.003)
    assert both.curve["min_weight"].to_list() == [None]


def test_uneven_blocks_from_frequencies_are_like_real_ones():
    shares = np.array([0.5, *[0.5 / 100] * 100])
    fields = STUDY | {"town": SimulatedField([0.9, 0.1], [shares @ shares, 1 - shares @ shares], shares)}
    passes, rows = [WeightPass(block=[["town"]], fields=["day", "year"], min_weight=5)], 20_000
    sizes = (np.round(shares * rows / 4), np.round(shares * rows))
    drawn, given = (
        simulate(fields, passes, rows_a=rows // 4, rows_b=rows, block_sizes=x) for x in (None, sizes)
    )
    assert drawn.precision.estimate == pytest.approx(given.precision.estimate, abs=0.01)


def test_many_fields_give_a_short_curve():
    fields = {f"f{i}": SimulatedField([0.7 + i / 201, 0.05], [0.3 + i / 97, 0.2]) for i in range(40)}
    curve = simulate(fields, [WeightPass(min_weight=-math.inf)], rows_a=20_000, rows_b=20_000).curve
    assert 100 < curve.height < 4200
    assert curve["min_weight"].is_sorted(descending=True)
    assert curve["links"][-1] == 20_000


@pytest.mark.parametrize("passes", [[WeightPass()], [KeyPass(["day"]), WeightPass()]])
def test_one_seed_gives_one_answer(passes):
    def curve(threads, seed):
        with using_threads(threads):
            return simulate(FIELDS, passes, **ROWS, seed=seed).curve

    assert curve(1, 5).equals(curve(3, 5))
    assert not curve(1, 5).equals(curve(1, 6))


def test_too_many_pairs_are_refused():
    with pytest.raises(LimitError, match="Raise min_weight"):
        simulate(FIELDS, [WeightPass(assign="optimal")], rows_a=10**6, rows_b=10**6)


@pytest.mark.parametrize(
    "wrong",
    [
        lambda: SimulatedField([0.9, 0.2], [0.1, 0.9]),
        lambda: SimulatedField([0.9, math.nan], [0.1, 0.9]),
        lambda: SimulatedField([0.9], [0.1, 0.9]),
        lambda: SimulatedField([0.9, 0.1], [0.1, 0.9], agreeing=2),
        lambda: SimulatedField([0.9, 0.1], [0.1, 0.9], frequencies=[0, 0]),
        lambda: simulate(FIELDS, [WeightPass()], **ROWS, overlap=1.1),
        lambda: simulate(FIELDS, [WeightPass()], rows_a=30, rows_b=20),
        lambda: simulate(FIELDS, [WeightPass()], **ROWS, replicates=0),
        lambda: simulate(FIELDS, [WeightPass()], **ROWS, block_sizes=([99], [1])),
        lambda: simulate(FIELDS, [WeightPass()], **ROWS, nested={"country": "day"}),
        lambda: simulate(FIELDS, [WeightPass()], **ROWS).at(-1),
        lambda: simulate(FIELDS, [KeyPass(["days"])], **ROWS),
        lambda: simulate(FIELDS, [], **ROWS),
        lambda: kernels.weights([[2]], [[0.9, 0.1]], [[0.1, 0.9]]),
        lambda: kernels.simulate_comparisons([True], [[0.9, 0.2]], [[0.1, 0.9]]),
    ],
)
def test_impossible_parameters(wrong):
    with pytest.raises(SpecError):
        wrong()


def test_kernel_weights_of_a_worked_case():
    m, u, vectors = [[0.8, 0.1], [0.9, 0.1]], [[0.2, 0.6], [0.5, 0.5]], [[1, 0], [-1, 1], [0, -1]]
    assert np.exp(kernels.weights(vectors, m, u)) == pytest.approx([4 / 5, 0.9, 1 / 6])
    by_value = kernels.weights(vectors, m, u, frequencies=[None, [3, 1]], values=[[0, 0], [0, 2], [0, 0]])
    assert np.exp(by_value) == pytest.approx([4 / 5, 0.9 * 0.25 / 0.1, 1 / 6])


def test_kernel_draws_follow_m_u_and_frequencies():
    match = np.arange(100_000) % 2 == 0
    vectors, values = kernels.simulate_comparisons(match, [[0.8, 0.15]], [[0.3, 0.5]], frequencies=[[3, 1]])
    for kind, outcomes, rare in ((match, [0.05, 0.15, 0.8], 0.25), (~match, [0.2, 0.5, 0.3], 0.1)):
        assert np.bincount(vectors[kind, 0] + 1) / 50_000 == pytest.approx(outcomes, abs=0.01)
        assert (values[kind] == 2).sum() / (values[kind] > 0).sum() == pytest.approx(rare, abs=0.01)
    assert ((values > 0) == (vectors == 1)).all()


@pytest.mark.parametrize(
    "passes",
    [
        None,
        [WeightPass(block=[["area"]], min_weight=2)],
        [KeyPass(["code", "eye"]), WeightPass(block=[["area"], ["day"]], min_weight=6)],
    ],
)
def test_a_job_is_simulated_close_to_its_truth(passes, tmp_path):
    random = np.random.default_rng(0)
    sizes = {"area": 200, "day": 366, "year": 60, "eye": 5, "town": 30, "code": 20_000}
    b = {name: random.integers(size, size=9000) for name, size in sizes.items()}
    a = {
        x: np.where(random.random(4000) < 0.08, random.integers(n, size=4000), b[x][:4000])
        for x, n in sizes.items()
    }
    file_a = pl.DataFrame(a).with_row_index("id").with_columns(day=pl.when(pl.col("id") % 10 > 0).then("day"))
    file_b = pl.DataFrame(b).with_row_index("id")[1000:]
    compare = dict.fromkeys(["area", "day", "year", "eye", "town"], "exact")
    result = lg.link(
        file_a,
        file_b,
        id="id",
        compare=compare,
        block=[["area"], ["day"]],
        passes=passes,
        checks=["simulation"],
    )
    simulation, right = result.simulate(), result.links["id_a"] == result.links["id_b"]
    assert simulation.precision.estimate == pytest.approx(right.mean(), abs=0.025)
    assert simulation.links.estimate == pytest.approx(len(right), rel=0.05)
    result.save(tmp_path)
    assert lg.load(tmp_path).checks["simulation"] == simulation.to_json()
