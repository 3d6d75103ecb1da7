"""Whatever the tables and the spec, a verb gives sound figures, or a refusal that the input has earned."""

import collections
import datetime
import math
import os
import re
import tempfile

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import linkgauge as lg

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
seeded = settings(
    max_examples=int(os.environ.get("LINKGAUGE_EXAMPLES", 20)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
ODD = ["", " ", "=1+1", "'t Hart", "李", "a\nb", "NA", "0", "-", "é" * 300]
VALUES = {
    "name": lambda n: ODD[n % 10] if n % 13 == 12 else "".join("aeiklmnrst"[int(x)] for x in str(n * 7919)),
    "text": lambda n: f"{n % 7} high street {n}",
    "exact": lambda n: f"v{n}",
    "number": lambda n: [0.0, 1e300, -1.5, math.nan][n % 4] if n % 11 == 10 else float(n),
    "date": lambda n: datetime.date(1950, 1, 1) + datetime.timedelta(n),
}
TYPES = {"number": pl.Float64, "date": pl.Date}
SIZES = st.sampled_from([0, 1, 2, 3, 5, 19, 20, 21, 40, 120])
SHARES = st.sampled_from([0.0, 1e-9, 0.01, 0.5, 0.99, 1.0])
CUTS = st.dictionaries(st.sampled_from(["min_probability", "min_precision"]), SHARES, max_size=1)
FORMATS = st.sampled_from(["parquet", "csv"])


@st.composite
def jobs(draw, files):
    """Tables of records drawn from one population, which may be of one unit, and options to read them."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    kinds = {
        f"f{n}": x
        for n, x in enumerate(draw(st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=5)))
    }
    units = draw(st.sampled_from([1, 2, 5, 40, 130, 5000]))
    truth = {name: rng.integers(draw(st.sampled_from([1, 2, 10, 9000])), size=units) for name in kinds}
    ids = draw(st.sampled_from([None, lambda n: n, lambda n: f"={n:03}"]))
    tables = []
    for _ in range(files):
        size, errors = draw(SIZES), draw(st.sampled_from([0, 0.1, 1]))
        who, columns = np.resize(rng.permutation(units), size), []
        for name, kind in kinds.items():
            numbers = np.where(rng.random(size) < errors, rng.integers(9000, size=size), truth[name][who])
            absent = rng.random(size) < draw(st.sampled_from([0, 0, 0, 0.3, 0.95, 1]))
            values = [None if gap else VALUES[kind](int(n)) for n, gap in zip(numbers, absent, strict=True)]
            columns.append(pl.Series(name, values, TYPES.get(kind, pl.String)))
        tables.append(pl.DataFrame(columns + ([pl.Series("id", map(ids, range(size)))] if ids else [])))
    return tables, {"compare": kinds, "id": "id" if ids else None}


def keys(names, least=1):
    return st.lists(st.sampled_from(list(names)), min_size=least, max_size=3, unique=True)


def rules(names):
    return st.lists(keys(names, 0), min_size=1, max_size=3)


def passes(names):
    weights = st.sampled_from([-50.0, 0.0, 3.0, 500.0])
    by_weight = st.builds(dict, block=rules(names), min_weight=weights)
    return st.lists(st.builds(dict, key=keys(names)) | by_weight, min_size=1, max_size=3)


def chances():
    return st.sampled_from([[0.9, 0.1], [0.01, 0.99], [1.0, 0.0], [0.0, 1.0], [0.5, 0.5], [0.3, 0.3]])


def further_options(draw, options, **more):
    names = list(options["compare"])
    checks = st.lists(st.sampled_from(["link_counts", "independence", "classical_em"]), max_size=1)
    optional = {"block": rules(names), "groups": keys(names), "checks": checks, **more}
    options = options | draw(st.fixed_dictionaries({}, optional=optional)) | draw(CUTS)
    if draw(st.integers(0, 4)) == 4:
        compare = {name: lg.Exact(m=draw(chances()), u=draw(chances())) for name in draw(keys(names))}
        options |= {"compare": None, "model": lg.Model(compare)}
    return options


def most_give_a_result(example):
    """A test that draws many examples. Each returns its verb's result, or None after a fair refusal."""

    def test():
        refused = collections.Counter()

        @seeded
        @given(st.data())
        def run(data):
            refused[example(data.draw) is None] += 1

        run()
        assert refused[True] < refused[False], "Most examples were refused, so little was tested."

    return test


def attempt(verb, tables, options):
    try:
        return verb(*tables, **options)
    except lg.LinkgaugeError as error:
        fair = [words for kind, words in fair_refusals(verb, tables, options) if isinstance(error, kind)]
        if "\n" in str(error) or not any(re.search(words, str(error)) for words in fair):
            raise
        return None


def fair_refusals(verb, tables, options):
    """The error and its words, for each fault that this input has."""
    labels = options.get("compare") or options["model"].comparisons
    blocks = [each["block"] for each in options.get("passes", ()) if "block" in each]
    if verb is lg.plan and "passes" not in options:
        blocks = [options.get("block", [[]])]
    if any(all(set(labels) <= set(rule) for rule in block) for block in blocks):
        yield lg.SpecError, "blocks on all its fields"
    if options.get("recall", 1) == 0:
        yield lg.SpecError, "recall must be a number from"
    if verb is lg.link and options.get("cardinality") != "many:1":
        a, b = tables
        if options.get("overlap", 0) * a.height > b.height + 0.5:
            yield lg.SpecError, "An overlap of .* matches, but b has"


def assert_ordered(figure, most=math.inf):
    if figure.estimate is not None:
        assert math.isfinite(figure.estimate)
        assert 0 <= figure.low <= figure.estimate <= (most if figure.high is None else figure.high) <= most


def assert_sound(result):
    quality = result.quality
    assert_ordered(quality.precision, 1)
    assert_ordered(quality.recall, 1)
    assert_ordered(quality.link_rate)
    assert_ordered(quality.matches)
    tables = [result.curve]
    if isinstance(result, lg.Result):
        tables += [result.candidates, *result.tables.values()]
        assert result.candidates["probability"].is_between(0, 1).all()
        assert result.candidates["weight"].is_finite().all()
    for table in tables:
        assert not [column.name for column in table if column.dtype.is_float() and column.is_nan().any()]
    assert "nan" not in repr(result).replace("%", " ").split()


def assert_usable(result, tables, draw):
    """Once there is a result, nothing that is done with it may fail, even with a typed error."""
    assert_sound(result)
    if isinstance(result, lg.Result) and (cut := draw(CUTS)):
        assert_sound(result := result.at(**cut))
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder, format=draw(FORMATS))
        loaded = lg.load(folder)
    assert loaded.quality == result.quality
    if isinstance(result, lg.Result):
        assert_frame_equal(loaded.links, result.links, check_exact=True)
        assert result.joined().height == (result.links.height if len(tables) == 2 else tables[0].height)
        for pair in result.candidates.tail(1).iter_rows(named=True):
            assert result.explain(pair["id_a"], pair["id_b"]).weight == pytest.approx(
                pair["weight"], abs=1e-4
            )


def check(verb, draw, *tables, **options):
    result = attempt(verb, tables, options)
    if result is not None:
        assert_usable(result, tables, draw)
    return result


@most_give_a_result
def test_link(draw):
    tables, options = draw(jobs(2))
    more = draw(
        st.sampled_from(
            [
                {},
                {"cardinality": st.sampled_from(["many:1", "1:many"]), "overlap": SHARES},
                {"passes": passes(options["compare"])},
                {"where": st.sampled_from(["a_f0 = b_f0", "a_f0 <> b_f0"])},
            ]
        )
    )
    return check(lg.link, draw, *tables, **further_options(draw, options, **more))


@most_give_a_result
def test_dedupe(draw):
    tables, options = draw(jobs(1))
    return check(lg.dedupe, draw, *tables, **further_options(draw, options))


@most_give_a_result
def test_audit(draw):
    tables, options = draw(jobs(1) | jobs(2))
    ids = [x["id"] if options["id"] else pl.int_range(x.height, eager=True) for x in (tables[0], tables[-1])]
    count = draw(SIZES) if all(map(len, ids)) else 0
    ends = [each.sample(count, with_replacement=True, seed=seed) for seed, each in enumerate(ids)]
    links = pl.DataFrame({"id_a": ends[0], "id_b": ends[1]})
    return check(lg.audit, draw, *tables, links=links, **further_options(draw, options))


@most_give_a_result
def test_plan(draw):
    described = st.fixed_dictionaries(
        {"categories": st.sampled_from([2, 50, 10**9]), "error_rate": SHARES.map(lambda x: x / 2)},
        optional={"missing_rate": SHARES},
    )
    fields = described | st.builds(dict, m=chances(), u=chances())
    compare = draw(st.dictionaries(st.sampled_from("wxyz"), fields, min_size=1))
    strategy = st.just({}) | st.builds(dict, block=rules(compare)) | st.builds(dict, passes=passes(compare))
    optional = st.fixed_dictionaries({}, optional={"overlap": SHARES, "min_precision": SHARES})
    rows_a, rows_b = sorted(draw(st.tuples(SIZES, SIZES)))
    options = draw(strategy) | draw(optional)
    return check(lg.plan, draw, rows_a=rows_a + 1, rows_b=rows_b + 1, compare=compare, **options)


@most_give_a_result
def test_link_counts(draw):
    tables, options = draw(jobs(1) | jobs(2))
    names = st.sampled_from(list(options["compare"]))
    optional = draw(st.sampled_from([{"strata": names}, {"frequency_strata": names}])) | {"recall": SHARES}
    more = draw(st.fixed_dictionaries({}, optional=optional))
    found = attempt(lg.link_counts, tables, options | more | {"rule": draw(keys(options["compare"]))})
    if found is not None:
        for name in ("precision", "recall", "duplicate_rate", "overlap"):
            assert_ordered(getattr(found, name), 1)
        assert "nan" not in repr(found).replace("%", " ").split()
    return found


@pytest.mark.parametrize("value", [None, "0"])
def test_where_compares_text_that_one_file_has_blank_or_in_digits(value):
    a, b = (pl.DataFrame({"f0": [each]}, {"f0": pl.String}) for each in (value, "a"))
    assert lg.link(a, b, compare={"f0": "name"}, where="a_f0 = b_f0").candidates.is_empty()
