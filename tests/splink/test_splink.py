"""Splink's models and output, against Splink itself."""

import datetime
import json
import random
import re

import pandas as pd
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main

splink = pytest.importorskip("splink")
cl = pytest.importorskip("splink.comparison_library")
cll = pytest.importorskip("splink.comparison_level_library")
COMPARE = {"name": "name", "born": "date", "email": "exact"}


def people(seed, rows=60):
    rng = random.Random(seed)

    def word():
        return rng.choice("ab") + "".join(rng.choices("abcd.-", k=rng.randint(1, 7)))

    def day():
        return datetime.date(rng.choice([1980, 1981, 1990]), rng.choice([1, 2, 10, 11]), rng.randint(1, 12))

    makers = {
        "name": word,
        "born": lambda: rng.choice([str(day())] * 9 + ["1980-02-31"]),
        "day": day,
        "seen": lambda: f"2020-01-0{rng.randint(1, 2)}T0{rng.randint(0, 5)}:00:0{rng.randint(0, 1)}Z",
        "email": lambda: (
            f"{rng.choice(['jo.li', 'jo.lin', 'al', word()])}@{rng.choice(['x.io', 'longer.org'])}"
        ),
        "postcode": lambda: rng.choice(["n1 1", "n1 2", "n12 1", "se1 1", "9"]) + rng.choice(["aa", "ab"]),
        "size": lambda: rng.choice([1.0, 1.1, 90.0, 91.0, 100.0, 102.0, -5.0, -50.0]),
    }
    columns = {
        name: [make() if rng.random() > 0.1 else None for _ in range(rows)] for name, make in makers.items()
    }
    return pl.DataFrame({"unique_id": range(rows), **columns})


A, B = people(1), people(2)


def linker(comparisons, rules=(), tables=(A, B), **more):
    kind = "link_only" if len(tables) == 2 else "dedupe_only"
    settings = splink.SettingsCreator(kind, list(comparisons), list(rules), 0.01, **more)
    settings = settings.get_settings("duckdb").as_dict()
    for comparison in settings["comparisons"]:
        for level in comparison["comparison_levels"]:
            level.pop("tf_adjustment_column", None)
    api = splink.DuckDBAPI()
    names = ("zebra", "aardvark")
    frames = [api.register(x.to_arrow(), dataset_display_name=n) for x, n in zip(tables, names, strict=False)]
    return splink.Linker(frames, settings)


def predicted(job):
    """Splink sorts the sources by name, so its left record is from B."""
    table = pl.from_arrow(job.inference.predict().as_pyarrow_table())
    assert set(table["source_dataset_l"]) == {"aardvark"}
    return table.with_columns(id_a="unique_id_r", id_b="unique_id_l")


def assert_same_weights(job):
    theirs = predicted(job)
    model = lg.from_splink(job.misc.save_model_to_json(), frequencies=False)
    ours = lg.audit(A, B, links=theirs.select("id_a", "id_b"), model=model)
    both = ours.links.join(theirs, on=["id_a", "id_b"])
    assert both.height == theirs.height > 0
    assert (model.match_weight(both["weight"]) - both["match_weight"]).abs().max() < 1e-4
    return theirs


def custom(column, *levels):
    return cl.CustomComparison([cll.NullLevel(column), *levels, cll.ElseLevel()], column)


@pytest.mark.parametrize(
    "comparison",
    [
        cl.LevenshteinAtThresholds("name", [1, 3]),
        cl.DamerauLevenshteinAtThresholds("name", [1, 2, 3]),
        cl.JaroAtThresholds("name", [0.9, 0.8, 0.75, 0.7, 0.5]),
        cl.JaroWinklerAtThresholds("name", [0.9, 0.85, 0.8, 0.7]),
        cl.JaccardAtThresholds("name", [0.8, 0.6, 0.5]),
        cl.NameComparison("name"),
        cl.DateOfBirthComparison("born", input_is_string=True),
        cl.DateOfBirthComparison("day", input_is_string=False),
        cl.AbsoluteDateDifferenceAtThresholds("day", input_is_string=False, metrics="day", thresholds=3),
        cl.AbsoluteTimeDifferenceAtThresholds("seen", input_is_string=True, metrics="hour", thresholds=2),
        cl.PostcodeComparison("postcode"),
        cl.PostcodeComparison("postcode", invalid_postcodes_as_null=True),
        cl.EmailComparison("email"),
        custom("size", cll.AbsoluteDifferenceLevel("size", 0.1), cll.PercentageDifferenceLevel("size", 0.1)),
    ],
    ids=lambda comparison: type(comparison).__name__,
)
def test_every_pair_gets_splinks_weight(comparison):
    theirs = assert_same_weights(linker([comparison]))
    assert theirs["match_weight"].n_unique() >= 4


def test_a_trained_model_keeps_its_weights_and_rules(tmp_path):
    rules = [splink.block_on("substr(name, 1, 2)", "postcode"), splink.block_on("born"), "l.size = r.size"]
    dates = cl.DateOfBirthComparison("born", input_is_string=True)
    job = linker([cl.NameComparison("name"), dates, cl.ExactMatch("email")], rules)
    job.training.estimate_u_using_random_sampling(1e4, seed=1)
    job.training.estimate_parameters_using_expectation_maximisation(splink.block_on("postcode"))
    assert_same_weights(job)

    job.misc.save_model_to_json(str(tmp_path / "splink.json"))
    A.write_csv(tmp_path / "a.csv")
    B.write_csv(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text('a = "a.csv"\nb = "b.csv"\nmodel = "splink.json"')
    assert main(["link", str(tmp_path / "job.toml"), "--out", str(tmp_path / "out")]) == 0
    direct = lg.link(A, B, model=json.loads((tmp_path / "splink.json").read_text()))
    again = lg.link(A, B, model=tmp_path / "out")
    assert again.candidates.equals(direct.candidates)
    assert direct.model.prior == 0.01


def test_rules_cover_the_pairs_that_splinks_do():
    rules = [splink.block_on("substr(name, 1, 2)", "left(postcode, 2)"), splink.block_on("day")]
    job = linker([cl.ExactMatch("email")], rules)
    ours = lg.link(A, B, model=job.misc.save_model_to_json()).linkage.job.fit
    records = ours.pairs.records
    blocked = ours.scorer.keep(records.blocking(ours.pairs.rules, *records.pool), -1e9)
    assert len(blocked) == predicted(job).height


def test_frequency_weights_follow_the_model_unless_turned_off():
    comparisons = [cl.NameComparison("name"), cl.ExactMatch("born")]
    saved = splink.SettingsCreator("link_only", comparisons).get_settings("duckdb").as_dict()
    for wanted in (True, False):
        loaded = lg.from_splink(saved, frequencies=wanted).comparisons
        assert [each.frequencies for each in loaded.values()] == [wanted, False]


@pytest.mark.parametrize(
    ("comparison", "rule", "quoted"),
    [
        (cl.ForenameSurnameComparison("name", "email"), "1=1", '"name_l" = "name_r"'),
        (custom("name", cll.CustomLevel("soundex(name_l) = soundex(name_r)")), "1=1", "soundex(name_l)"),
        (custom("size", cll.CustomLevel("size_l = size_l")), "1=1", "size_l = size_l"),
        (cl.ExactMatch("name"), "l.name = r.email", "l.name = r.email"),
        (cl.ExactMatch("name"), "l.name = r.name OR l.day = r.day", "l.name = r.name OR l.day = r.day"),
    ],
)
def test_other_sql_is_quoted(comparison, rule, quoted):
    saved = splink.SettingsCreator("link_only", [comparison], [rule]).get_settings("duckdb").as_dict()
    with pytest.raises(lg.SpecError) as error:
        lg.from_splink(saved)
    assert quoted in str(error.value)


def saved_with(level="x_l = x_r", rule="1=1", null="x_l IS NULL OR x_r IS NULL"):
    levels = [
        {"sql_condition": null, "is_null_level": True},
        {"sql_condition": level},
        {"sql_condition": "ELSE"},
    ]
    return {"comparisons": [{"comparison_levels": levels}], "blocking_rules_to_generate_predictions": [rule]}


@pytest.mark.parametrize(
    "level",
    [
        "",
        "x_l",
        "x_l = 'open",
        "x_l = x_r; SELECT 1",
        "x_l = x_r AND 1 = 0",
        "NOT x_l = x_r",
        "t.x_l = t.x_r",
        "levenshtein(x_l, x_r) < 2",
        "levenshtein(x_l, x_r) <= '2'",
        "levenshtein(x_l, x_r) <= 1 + 1",
        "levenshtein(x_l, x_r) <= $number",
        "levenshtein(x_l, x_r, 3) <= 2",
        "substr(x_l, 1, 2) = substr(x_r, 1, 3)",
        "substr(x_l, 2, 2) = substr(x_r, 2, 2)",
        "try_cast(x_l AS int) = try_cast(x_r AS int)",
        "nullif(regexp_extract(x_l, '(a)b', 1), '') = nullif(regexp_extract(x_r, '(a)b', 1), '')",
        "abs(x_l - x_r) / (CASE WHEN x_r > x_l THEN x_l ELSE x_r END) < 0.1",
    ],
)
def test_a_level_that_nearly_fits_is_refused(level):
    with pytest.raises(lg.SpecError, match=re.escape(f"`{level}`")):
        lg.from_splink(saved_with(level))


@pytest.mark.parametrize(
    "key",
    ["substr(@.x, 0, 2)", "left(@.x, -1)", "cast(@.x AS int)", "soundex(@.x)", "@.x || y", "@.x[1]", "@.*"],
)
def test_a_key_that_polars_might_read_otherwise_is_refused(key):
    rule = f"{key.replace('@', 'l')} = {key.replace('@', 'r')}"
    with pytest.raises(lg.SpecError, match=re.escape(f"`{rule}`")):
        lg.from_splink(saved_with(rule=rule))


@pytest.mark.parametrize(
    ("key", "sql"),
    [
        ("SUBSTR(@.x, 1, 2)", 'substr("x",1,2)'),
        ('(substring(@."x y", 2))', 'substring("x y",2)'),
        ("LTRIM(upper(@.x), 'A')", """ltrim(upper("x"),'A')"""),
        ("CAST(@.x AS VARCHAR) || 'it''s' || @.y", """cast("x" as varchar)||'it''s'||"y\""""),
    ],
)
def test_a_key_is_named_as_it_was_written(key, sql):
    rule = f"((l.z = r.z) AND {key.replace('@', 'r')} = {key.replace('@', 'l')}) AND true -- why"
    model, name = lg.from_splink(saved_with(rule=rule)), sql.replace('"', "")
    assert (model.block, model.derive) == ((("z", name),), {name: sql})


def test_a_date_format_may_hold_a_comma_and_its_column_brackets():
    left, right = (f"""try_strptime("born (""d"")_{side}", '%b %d, %Y')""" for side in "lr")
    level, null = f"abs(epoch({left}) - epoch({right})) <= 86400", f"{left} IS NULL OR {right} IS NULL"
    a = pl.DataFrame({"unique_id": [1, 2], 'born ("d")': ["Mar 01, 1980", "Mar 09, 1980"]})
    b = pl.DataFrame({"unique_id": [1], 'born ("d")': ["Mar 02, 1980"]})
    result = lg.link(a, b, model=saved_with(level, null=null))
    assert result.explain(1, 1).weight > 0 > result.explain(2, 1).weight


def audited(links, *tables, **options):
    return set(lg.audit(*(tables or (A, B)), links=links, compare=COMPARE, **options).links[:, :2].rows())


def test_predictions_in_every_form(tmp_path):
    job = linker([cl.ExactMatch("name")], [splink.block_on("born")])
    links, expected = job.inference.predict(), set(predicted(job).select("id_a", "id_b").rows())
    links.to_csv(str(tmp_path / "links.csv"))
    for form in (links, links.as_pandas_dataframe(), tmp_path / "links.csv"):
        assert audited(form) == expected
    assert audited(links, B, A) == {(b, a) for a, b in expected}

    bare = pl.from_arrow(links.as_pyarrow_table()).select("^(unique_id|source_dataset)_.$")
    with pytest.raises(lg.InputError, match="source_datasets"):
        audited(bare)
    assert audited(bare, source_datasets=["zebra", "aardvark"]) == expected
    assert audited(bare.clear()) == set()
    shifted = bare.with_columns(pl.col("unique_id_l") + 100)
    assert audited(shifted, A, B.with_columns(pl.col("unique_id") + 100)) == {
        (a, b + 100) for a, b in expected
    }


@pytest.mark.parametrize("files", [1, 2])
def test_clusters_with_an_id_column_of_their_own(files):
    tables = [x.rename({"unique_id": "key"}) for x in (A, B)[:files]]
    job = linker([cl.ExactMatch("born")], [splink.block_on("born")], tables, unique_id_column_name="key")
    links = job.inference.predict()
    clusters = job.clustering.cluster_pairwise_predictions_at_threshold(links, 0.5)
    pairs = tables[0].join(tables[-1], on="born").select("key", "key_right").rows()
    expected = {(a, b) for a, b in pairs if files == 2 or a < b}
    for form in (links, clusters):
        assert {x if files == 2 else tuple(sorted(x)) for x in audited(form, *tables, id="key")} == expected


def test_pairs_in_a_pandas_index_name_index_labels():
    a, b = (
        A.to_pandas().set_axis(range(59, -1, -1)),
        B.to_pandas().rename(index="r{}".format).rename_axis("name"),
    )
    pairs = pd.MultiIndex.from_tuples([(3, "r7"), (0, "r1")])
    for form in (pairs, pd.Series(1.0, pairs), pd.DataFrame({0: 1.0}, pairs)):
        assert audited(form, a, b) == set(pairs)
    assert audited(pairs[:0], a, b) == set()
