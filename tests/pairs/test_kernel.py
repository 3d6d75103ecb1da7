"""The fused kernel finds exactly the pairs, levels and weights of the slow one."""

import datetime
import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkgauge as lg
import slow_kernel
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.encode import encode
from linkgauge.spec.chances import Chances
from linkgauge.spec.options import parse_spec

ROUNDING = 1e-3  # The kernel adds weights in single precision.
SCHEMA = {
    **dict.fromkeys(["name", "alias", "title", "area", "town"], pl.String),
    "size": pl.Float64,
    "born": pl.Date,
    "died": pl.Date,
}
LETTER_TESTS = [lg.Jaro(0.613), lg.Jaro(0.871), lg.JaroWinkler(0.751), lg.JaroWinkler(0.913)]
LETTER_TESTS += [lg.Levenshtein(1), lg.Levenshtein(3), lg.DamerauLevenshtein(1), lg.DamerauLevenshtein(2)]


def levels_of(tests, *columns):
    return st.builds(
        lambda equal, near, columns: lg.Levels([lg.Equal()] * equal + near, columns=columns),
        st.booleans(),
        st.lists(st.sampled_from(tests), min_size=1, max_size=3, unique=True),
        st.sampled_from(columns),
    )


FIELDS = st.one_of(
    levels_of(LETTER_TESTS, ["name"], ["name", "alias"]),
    levels_of([lg.Cosine(0.813), lg.Cosine(0.377), lg.Levenshtein(2), lg.Jaccard(0.6)], ["title"]),
    levels_of([lg.Within(1), lg.Within(2.5), lg.WithinShare(0.25)], ["size"]),
    levels_of([lg.Difference(1), lg.PercentageDifference(0.25)], ["size"]),
    levels_of([lg.DateSlip(), lg.DateParts()], ["born"], ["born", "died"]),
    st.just(lg.Date(within=10, columns=["born"])),
    st.sampled_from([["area"], ["town"], ["area", "town"]]).map(lambda c: lg.Exact(columns=c)),
)
RULES = st.lists(st.lists(st.sampled_from(["area", "town", "name", "born"]), max_size=2), max_size=4)


def made_up(rng, rows):
    """Records drawn from few values, so that every level and every overlap of rules turns up."""
    stems = ["".join(rng.choices("abcdq5李", k=rng.choice([1, 3, 5, 8, 8, 66]))) for _ in range(2)]

    def mistyped():
        stem = rng.choice(stems)
        at = rng.randrange(len(stem))
        middle = rng.choice(["", "x", stem[at], stem[at : at + 2][::-1], stem[at : at + 2] + "zy"])
        return stem[:at] + middle + stem[at + rng.choice([1, 2]) :] or "a"

    names = [mistyped() for _ in range(6)]
    titles = [" ".join(rng.choices(["red", "reed", "fox", "a"], k=rng.randint(1, 4))) for _ in range(6)]
    days = [datetime.date(y, m, d) for y in (1984, 1948, 1985) for m in (1, 3, 10) for d in (1, 3, 10)]
    sizes = [-2.0, 0.0, 0.5, 1.0, 3.0, 4.0, 5.5]
    values = [names, names, titles, "pqr", "pq", sizes, days, days]
    return [
        {c: rng.choice(v) if rng.random() > 0.15 else None for c, v in zip(SCHEMA, values, strict=True)}
        for _ in range(rows)
    ]


def any_weights(records, rng):
    """Weights in no order, since the early exits may not assume that agreement is worth most."""

    def chances(field):
        return tuple(rng.dirichlet(np.ones(field.different + 2))[:-1].tolist())

    rarities = [np.append(0, rng.normal(size=len(f.dictionary.values))) for f in records.fields]
    return Scorer(
        records,
        tuple(Chances(chances(field), chances(field)) for field in records.fields),
        tuple(each.astype(np.float32) for each in rarities),
        ((),) * len(rarities),
    )


def slow_scores(scorer, raw, pairs):
    records, scores = scorer.records, dict.fromkeys(pairs, ((), 0.0))
    for field, weights, rarity in zip(records.fields, scorer.level_weights(), scorer.rarities, strict=True):
        columns = field.comparison.columns or [field.label]
        comparison = lg.Levels(field.comparison.tests, columns=columns)
        dictionary = frozenset(record[c] for record in raw for c in columns) - {None}
        for (i, j), (levels, weight) in scores.items():
            level, shared = slow_kernel.compare(comparison, raw[i], raw[j], dictionary)
            code = records.codes[i, field.columns[columns.index(shared)]] if shared else 0
            scores[i, j] = ((*levels, level), weight + weights[level] + rarity[code])
    return scores


def fast_scores(scorer, kept):
    pairs = list(zip(kept.a.tolist(), kept.b.tolist(), strict=True))
    assert len(set(pairs)) == len(pairs)
    levels = map(tuple, kept.patterns[kept.pattern].tolist())
    return dict(zip(pairs, zip(levels, scorer.weights(kept), strict=True), strict=True))


def check(files, fields, rules, seed, quantiles):
    options = {"compare": {f"f{n}": field for n, field in enumerate(fields)}, "block": rules}
    spec = parse_spec("link", ["a", "b"][: len(files)], options)
    records = encode([pl.DataFrame(rows, schema=SCHEMA) for rows in files], spec)
    raw = [rows[row] for rows, file in zip(files, records.files, strict=True) for row in file.order]
    scorer = any_weights(records, np.random.default_rng(seed))
    pool = [rows if rows is None else rows.tolist() for rows in records.pool]
    pairs = slow_kernel.blocked(raw, spec.block, *pool)
    expected = slow_scores(scorer, raw, pairs)

    def assert_same(found):
        assert {p: levels for p, (levels, _) in found.items()} == {p: expected[p][0] for p in found}
        assert all(abs(weight - expected[p][1]) < ROUNDING for p, (_, weight) in found.items())

    listed = fast_scores(scorer, scorer.compare(*np.array(pairs, np.uint32).reshape(-1, 2).T.copy()))
    assert list(listed) == pairs
    assert_same(listed)
    blocking = records.blocking(spec.block, *records.pool)
    for cut in [-1e6, *np.quantile([weight for _, weight in expected.values()] or [0], quantiles)]:
        found = fast_scores(scorer, scorer.keep(blocking, cut - 2 * ROUNDING))
        assert found.keys() >= {p for p in pairs if expected[p][1] >= cut - ROUNDING}
        assert found.keys() <= {p for p in pairs if expected[p][1] >= cut - 3 * ROUNDING}
        assert_same(found)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    sizes=st.lists(st.sampled_from([12, 20, 5, 1, 0]), min_size=1, max_size=2),
    fields=st.lists(FIELDS, min_size=1, max_size=5),
    rules=RULES,
    seed=st.integers(0, 2**32),
)
def test_any_job(sizes, fields, rules, seed):
    records = made_up(random.Random(seed), sum(sizes))
    files = [records[: sizes[0]], records[sizes[0] :]][: len(sizes)]
    check(files, fields, rules, seed, [0.3, 0.7, 0.95, 1])


@pytest.mark.parametrize("sizes", [(9, 1100), (1100, 9)])
def test_blocks_larger_than_a_tile(sizes):
    records = made_up(random.Random(3), sum(sizes))
    fields = [lg.Name(columns=["name"]), lg.Date(columns=["born"]), lg.Exact(columns=["area"])]
    check([records[: sizes[0]], records[sizes[0] :]], fields, [["town"], []], 3, [0.5, 0.99])


def test_one_file_larger_than_a_tile():
    check([made_up(random.Random(4), 530)], [lg.Name(columns=["name"])], [], 4, [0.99])


def test_more_pairs_than_32_bits_are_counted():
    table = pl.DataFrame({"town": ["p"] * 70_000})
    spec = parse_spec("link", ["a", "b"], {"compare": {"town": "exact"}})
    records = encode([table, table], spec)
    assert records.blocking([["town"]], *records.pool).pairs() == [70_000**2]
