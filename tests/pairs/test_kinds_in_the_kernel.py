"""Each kind's levels are those of its slow twin, and no screen or blocking key loses a pair."""

import itertools
import random

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
import slow_kinds
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.encode import encode
from linkgauge.spec.chances import Chances
from linkgauge.spec.options import parse_spec

WORDS = [
    "john",
    "jon",
    "jack",
    "j",
    "m",
    "mary",
    "molly",
    "smith",
    "smyth",
    "smiht",
    "van",
    "berg",
    "иван",
    "ivan",
]
VALUES = {
    "first_name": [
        *WORDS,
        "bill",
        "will",
        "william",
        "john m",
        "john mary",
        "john mary j",
        "j m",
        "johnm",
        "伟",
        "伟民",
    ],
    "surname": [*WORDS, "van berg", "vanberg", "smith berg", "berg smith", "smith m", "van", "smithe"],
    "birth_date": [
        "1984",
        "1985",
        "1984-03",
        "1984-07",
        "1984-03-07",
        "1984-07-03",
        "1948-03-07",
        "1984-03-28",
        "1986-02-11",
        "1986-04-01",
        "1984-13-07",
    ],
    "sex": ["m", "f", "x"],
    "identifier": [
        "4001234567",
        "4001234576",
        "400123456",
        "5001234567",
        "4001334568",
        "123",
        "124",
        "1243",
        "1234",
    ],
    "postcode": [
        "ab12cd",
        "ab1",
        "ab12ce",
        "ab21cd",
        "ab112cd",
        "ab",
        "12345",
        "123456789",
        "12354",
        "zq91xx",
    ],
    "phone": ["2079460018", "9460018", "2079460081", "1619460018", "460018", "207946001"],
    "email": ["ann@a.org", "ann@b.org", "anne@a.org", "ann@b.com", "bob@a.org"],
}


def made_up(kind, rng):
    if kind in VALUES:
        return rng.choice(VALUES[kind])
    if kind == "location":
        centre = rng.choice([(0.001, 179.999), (60.0, 10.0)])
        return "{:.4f}, {:.4f}".format(*(x + rng.choice([0, 0, 2, -2, 9, 30, -45]) / 10_000 for x in centre))
    if kind == "address":
        parts = (
            ["", "12", "12a", "3 12", "apt 12 14", "14"],
            ["high", "hihg", "mill", "old mill"],
            ["st", "rd"],
            ["", "oxton", "ely"],
        )
        return " ".join(map(rng.choice, parts))
    return " ".join(
        rng.choices([*WORDS, "2", "23", "foods", "acme", f"rare{rng.randrange(20)}x"], k=rng.randint(1, 3))
    )


def comparison_of(kind):
    return {"kind": kind, "placeholders": False} | ({"within": [50, 400]} if kind == "location" else {})


def records_of(tables, compare, **options):
    return encode(tables, parse_spec("link", "ab"[: len(tables)], {"compare": compare, **options}))


def cleaned(records, field, column=0):
    values = [None, *field.dictionary.values]
    return [values[code] for code in records.codes[:, field.columns[column]]]


def any_scorer(records, seed):
    """Weights in no order, since the early exits may not assume that agreement is worth most."""
    rng, fields = np.random.default_rng(seed), records.fields
    chances = [Chances(*map(tuple, rng.dirichlet(np.ones(x.different + 1), 2).tolist())) for x in fields]
    rarities = [np.append(0, rng.normal(size=len(x.dictionary.values))).astype(np.float32) for x in fields]
    usual = [(None, *(rng.choice([None, rng.normal()]) for _ in range(x.different - 1))) for x in fields]
    return Scorer(records, tuple(chances), tuple(rarities), tuple(usual))


def levels_found(records, seed=0):
    """Of all pairs, by name. A scan at any threshold must find just the pairs that reach it."""
    scorer, pairs = any_scorer(records, seed), list(itertools.combinations(range(len(records)), 2))
    listed = scorer.compare(*np.array(pairs, np.uint32).T.copy())
    weights = dict(zip(pairs, scorer.weights(listed), strict=True))
    for cut in np.quantile(list(weights.values()), [0, 0.5, 0.8, 0.9, 0.97, 0.99]):
        kept = scorer.keep(records.blocking([()], records.rows(0)), cut - 2e-3)
        found = dict(
            zip(zip(kept.a.tolist(), kept.b.tolist(), strict=True), scorer.weights(kept), strict=True)
        )
        assert {pair for pair, weight in weights.items() if weight >= cut} <= found.keys()
        assert all(abs(weight - weights[pair]) < 1e-3 for pair, weight in found.items())
    names = [[*x.comparison.outcomes, "missing", "missing"] for x in records.fields]
    levels = (tuple(map(list.__getitem__, names, row)) for row in listed.patterns[listed.pattern].tolist())
    return dict(zip(pairs, levels, strict=True))


@pytest.mark.parametrize("kind", slow_kinds.MET)
def test_every_level_of_every_kind(kind):
    reached = set()
    for seed in range(3):
        rng = random.Random(seed)
        table = pl.DataFrame({"x": [made_up(kind, rng) for _ in range(120)] + [None]})
        records = records_of([table], {"x": comparison_of(kind)})
        (field,) = records.fields
        values, dictionary = cleaned(records, field), frozenset(field.dictionary.values)
        for (i, j), (level,) in levels_found(records, seed).items():
            assert level == slow_kinds.level(field.comparison, values[i], values[j], dictionary), (
                values[i],
                values[j],
            )
            reached.add(level)
    assert reached == {*field.comparison.outcomes, "missing"}


@pytest.mark.parametrize("seed", range(3))
def test_a_swap_needs_both_names_and_a_former_surname_counts(seed):
    rng = random.Random(seed)
    table = pl.DataFrame({x: rng.choices([*WORDS[:10], None], k=100) for x in ("first", "last", "maiden")})
    records = records_of([table], {"first": "first_name", "last": lg.Surname(columns=["last", "maiden"])})
    first, last = records.fields
    people = list(
        zip(cleaned(records, first), cleaned(records, last), cleaned(records, last, 1), strict=True)
    )
    found, order = levels_found(records, seed), last.comparison.outcomes
    for (i, j), levels in found.items():
        a, b = people[i], people[j]
        swap = slow_kinds.is_swap(a[:2], b[:2])
        expected = [
            "names swapped" if swap and a[f] != b[f] else slow_kinds.level(field.comparison, a[f], b[f], None)
            for f, field in enumerate(records.fields)
        ]
        former = [slow_kinds.level(last.comparison, a[x], b[y], None) for x, y in ((1, 2), (2, 1))]
        agreeing = [level for level in (expected[1], *former) if level in order[:-1]]
        assert levels == (expected[0], min(agreeing, key=order.index, default=expected[1]))
    assert ("names swapped", "names swapped") in found.values()


@pytest.mark.parametrize("seed", range(3))
def test_lists_agree_on_their_best_elements(seed):
    rng = random.Random(seed)
    table = pl.DataFrame({"x": [rng.sample([*VALUES["phone"], None], rng.randrange(4)) for _ in range(80)]})
    records = records_of([table], {"x": comparison_of("phone")})
    (field,), lists = records.fields, table["x"].gather(records.files[0].order).list.drop_nulls().to_list()
    for (i, j), (level,) in levels_found(records, seed).items():
        each = [slow_kinds.level(field.comparison, x, y, None) for x in lists[i] for y in lists[j]]
        assert level == min(each, key=field.comparison.outcomes.index, default="missing")


def blocked_pairs(records, rules):
    kept = any_scorer(records, 0).keep(records.blocking(rules, *records.pool), -1e9)
    pairs = list(zip(kept.a.tolist(), kept.b.tolist(), strict=True))
    assert len(pairs) == len(set(pairs))
    return set(pairs)


@pytest.mark.parametrize("sizes", [[90], [30, 70], [70, 30]])
def test_keys_block_the_pairs_that_they_name_once_each(sizes):
    rng = random.Random(1)

    def table(size):
        columns = {x: rng.choices([*WORDS[:8], None], k=size) for x in ("first", "last", "maiden")}
        columns |= {x: [made_up(x, rng) for _ in range(size)] for x in ("birth_date", "location")}
        return pl.DataFrame(columns | {"tags": [rng.sample("pqrstu", rng.randrange(4)) for _ in range(size)]})

    tables = list(map(table, sizes))
    compare = {"first": "first_name", "last": lg.Surname(columns=["last", "maiden"]), "tags": lg.Exact()}
    records = records_of(tables, compare | {x: comparison_of(x) for x in ("birth_date", "location")})
    rows = [row for x, file in zip(tables, records.files, strict=True) for row in x[file.order].to_dicts()]
    pairs = (
        itertools.product(*map(records.rows, (0, 1)))
        if len(sizes) > 1
        else itertools.combinations(range(90), 2)
    )
    pairs = [(int(i), int(j)) for i, j in pairs]
    keys = {
        "initial(first)": lambda x: {x["first"] and x["first"][0]},
        "year(birth_date)": lambda x: {x["birth_date"][:4]},
        "either_order(first)": lambda x: {x["first"] and x["last"] and frozenset([x["first"], x["last"]])},
        "any(last)": lambda x: {x["last"], x["maiden"]},
        "tags": lambda x: set(x["tags"]),
    }
    for rules in [[[key]] for key in keys] + [
        [["tags", "any(last)"], ["tags", "initial(first)"], ["either_order(first)"]]
    ]:
        expected = {
            (i, j)
            for i, j in pairs
            if any(all(keys[key](rows[i]) & keys[key](rows[j]) - {None} for key in rule) for rule in rules)
        }
        assert blocked_pairs(records, rules) == expected != set()
    place = records.field("location")
    places, near = cleaned(records, place), blocked_pairs(records, [["near(location)"]])
    close = {
        (i, j)
        for i, j in pairs
        if slow_kinds.level(place.comparison, places[i], places[j], None) in ("equal", "within 50 m")
    }
    assert close and close <= near and len(near) < 0.6 * len(pairs)
