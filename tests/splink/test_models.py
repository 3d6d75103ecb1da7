"""Splink's models, against Splink itself."""

import json
import re

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from splink_jobs import A, B, cl, cll, flat, linker, predicted, settings_of, splink


def assert_weights(ours, theirs, model):
    both = ours.join(theirs, on=["id_a", "id_b"])
    assert both.height == ours.height > 0
    assert (model.match_weight(both["weight"]) - both["match_weight"]).abs().max() < 1e-4


def assert_same_weights(job, saved=None):
    """For the pairs as given, and for those that a scan finds."""
    theirs = predicted(job)
    model = lg.from_splink(saved or job.misc.save_model_to_json())
    ours = lg.audit(A, B, links=theirs.select("id_a", "id_b"), model=model)
    assert ours.links.height == theirs.height
    assert_weights(ours.links, theirs, model)
    fit = ours.linkage.job.fit
    blocking = fit.pairs.records.blocking(fit.pairs.rules, *fit.pairs.records.pool)
    weights = ours.links["weight"]
    for least in {-1e9, *(weights.quantile(x, "lower") - 0.001 for x in (0.5, 0.9, 0.99, 1))}:
        kept = fit.scorer.weights(fit.scorer.keep(blocking, least))
        assert sorted(kept) == pytest.approx(sorted(weights.filter(weights >= least)), abs=1e-4)
    return theirs


def custom(column, *levels):
    return cl.CustomComparison([cll.NullLevel(column), *levels, cll.ElseLevel()], column)


def name_of(comparison):
    return type(comparison).__name__


IN_BOTH_DIALECTS = [
    cl.ExactMatch("first").configure(term_frequency_adjustments=True),
    cl.LevenshteinAtThresholds("name", [1, 3]),
    cl.DamerauLevenshteinAtThresholds("name", [1, 2, 3]),
    cl.JaroAtThresholds("first", [0.9, 0.5]),
    cl.JaroWinklerAtThresholds("first", [0.97, 0.7]),
    cl.JaccardAtThresholds("name", [0.8, 0.6, 0.5]),
    cl.NameComparison("first"),
    cl.NameComparison("first", dmeta_col_name="sounds"),
    cl.ForenameSurnameComparison("first", "last"),
    cl.ForenameSurnameComparison("first", "last", forename_surname_concat_col_name="whole"),
    cl.DateOfBirthComparison("born", input_is_string=True),
    cl.DateOfBirthComparison("born", input_is_string=True, invalid_dates_as_null=False),
    cl.DateOfBirthComparison("day", input_is_string=False),
    cl.AbsoluteDateDifferenceAtThresholds("day", input_is_string=False, metrics="day", thresholds=3),
    cl.AbsoluteDateDifferenceAtThresholds(
        "born", input_is_string=True, metrics="day", thresholds=3, term_frequency_adjustments=True
    ),
    cl.AbsoluteTimeDifferenceAtThresholds("seen", input_is_string=True, metrics="hour", thresholds=2),
    cl.PostcodeComparison("postcode"),
    cl.PostcodeComparison("postcode", invalid_postcodes_as_null=True),
    cl.PostcodeComparison("code", lat_col="lat", long_col="long"),
    cl.EmailComparison("email"),
    *(
        cl.ExactMatch(splink.ColumnExpression("tags").access_extreme_array_element(x))
        for x in ("first", "last")
    ),
    cl.DistanceInKMAtThresholds("lat", "long", [0.1, 1, 10, 100]),
    cl.ArrayIntersectAtSizes("sounds", [2, 1]),
    cl.PairwiseStringDistanceFunctionAtThresholds("sounds", "jaro_winkler", [0.9, 0.7]),
    cl.CosineSimilarityAtThresholds("vector"),
    cl.DistanceFunctionAtThresholds("name", "levenshtein", [1, 2], higher_is_more_similar=False),
    custom("size", cll.PercentageDifferenceLevel("size", 0.1), cll.AbsoluteDifferenceLevel("size", 5)),
]
IN_DUCKDB = [
    cl.JaroAtThresholds("name", [0.9, 0.8, 0.75, 0.7, 0.5]),
    cl.JaroWinklerAtThresholds("name", [0.9, 0.85, 0.8, 0.7]),
    cl.ArrayIntersectAtSizes("tags", [3, 2, 1]),
    cl.PairwiseStringDistanceFunctionAtThresholds("tags", "damerau_levenshtein", [1, 3]),
    cl.DistanceFunctionAtThresholds("code", "hamming", [1, 2], higher_is_more_similar=False),
    cl.DateOfBirthComparison("short", input_is_string=True, datetime_format="%d/%m/%y"),
    cl.LevenshteinAtThresholds(splink.ColumnExpression("name").lower().substr(2, 3).nullif("a"), 1),
    cl.ExactMatch(splink.ColumnExpression("name").regex_extract(r"^.(\w+)", 1)),
    cl.CustomComparison([cll.ExactMatchLevel("first"), cll.ElseLevel()], "no_null_level"),
    custom("day", cll.CustomLevel("levenshtein(day_l::VARCHAR, day_r::VARCHAR) <= 1")),
    custom(
        "first",
        cll.LiteralMatchLevel("first", "Li", "string"),
        cll.And(cll.ExactMatchLevel("first"), cll.Not(cll.ExactMatchLevel("last"))),
        cll.Not(cll.Or(cll.LevenshteinLevel("last", 5), cll.CustomLevel("size_l <> size_r"))),
        cll.Or(cll.ColumnsReversedLevel("first", "last", symmetrical=True), cll.NullLevel("last")),
        cll.DistanceInKMLevel("lat", "long", 1, not_null=True),
    ),
]


@pytest.mark.parametrize("comparison", IN_BOTH_DIALECTS + IN_DUCKDB, ids=name_of)
def test_every_pair_gets_splinks_weight(comparison):
    theirs = assert_same_weights(linker([comparison]))
    assert theirs["match_weight"].n_unique() >= min(len(comparison.create_comparison_levels()) - 1, 3)


def test_every_class_of_the_library_is_tried():
    classes = {name for name, x in vars(cl).items() if isinstance(x, type) and name[0].isupper()}
    assert set(map(name_of, IN_BOTH_DIALECTS + IN_DUCKDB)) == classes


@pytest.mark.parametrize("comparison", IN_BOTH_DIALECTS, ids=name_of)
def test_a_model_saved_on_spark_weighs_as_its_twin_on_duckdb(comparison):
    assert_same_weights(linker([comparison]), settings_of([comparison], dialect="spark"))


@pytest.mark.parametrize(
    ("function", "left", "right", "similarity"),
    [
        ("jaro_sim", "abcdef", "bcadef", 0.9166666666666666),
        ("jaro_sim", "martha", "marhta", 0.9444444444444445),
        ("jaro_sim", "b", "b", 0),
        ("jaro_winkler", "abcdef", "bcadef", 0.9166666666666666),
        ("jaro_winkler", "martha", "marhta", 0.9611111111111111),
    ],
)
def test_jaro_is_sparks_own(function, left, right, similarity):
    """The similarities are what Splink's functions returned on Spark 4."""
    a, b = (pl.DataFrame({"unique_id": [1], "x": [x]}) for x in (left, right))
    for least, met in ((similarity, True), (similarity + 1e-9, False)):
        result = lg.link(a, b, model=saved_with(f"{function}(`x_l`, `x_r`) >= {least:.17f}"))
        assert (result.explain(1, 1).weight > 0) == met


def test_rules_and_ids_saved_on_spark():
    rules = [splink.block_on("substr(email, 1, 2)", "first"), "l.`day`::STRING = r.`day`::STRING"]
    saved = settings_of([cl.ExactMatch("first")], rules, dialect="spark") | {
        "unique_id_column_name": "`unique_id`"
    }
    twin = [rules[0], "l.day::VARCHAR = r.day::VARCHAR"]
    assert_same_weights(linker([cl.ExactMatch("first")], twin), saved)


def adjusted(level, column="first", **options):
    return level.configure(tf_adjustment_column=column, **options)


TUNED = [
    custom(
        "first",
        adjusted(cll.ExactMatchLevel("first"), tf_adjustment_weight=0.5, tf_minimum_u_value=0.15),
        adjusted(cll.LevenshteinLevel("first", 1), tf_adjustment_weight=0.8),
        adjusted(cll.LevenshteinLevel("first", 4), "last", disable_tf_exact_match_detection=True),
    ),
    custom("name", cll.ExactMatchLevel("name"), adjusted(cll.JaroLevel("name", 0.7), "name")),
    cl.EmailComparison("email"),
]


def test_term_frequencies_with_every_option():
    assert assert_same_weights(linker(TUNED))["match_weight"].n_unique() > 100


def test_term_frequencies_within_one_file():
    job = linker(TUNED, tables=[A])
    theirs = pl.from_arrow(job.inference.predict().as_pyarrow_table())
    model = lg.from_splink(job.misc.save_model_to_json())
    ours = lg.dedupe(A, model=model).candidates
    ours = ours.with_columns(id_a=pl.min_horizontal("id_a", "id_b"), id_b=pl.max_horizontal("id_a", "id_b"))
    assert_weights(ours, theirs.rename({"unique_id_l": "id_a", "unique_id_r": "id_b"}), model)


@pytest.mark.parametrize("dialect", ["duckdb", "spark"])
def test_the_command_line_gives_splinks_weights_from_csv(tmp_path, dialect):
    comparisons = [
        *TUNED[::2],
        cl.PostcodeComparison("code", lat_col="lat", long_col="long"),
        cl.DateOfBirthComparison("day", input_is_string=False),
        cl.ForenameSurnameComparison("last", "name"),
    ]
    (tmp_path / "splink.json").write_text(json.dumps(settings_of(comparisons, dialect=dialect)))
    flat(A).write_csv(tmp_path / "a.csv")
    flat(B).write_csv(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text('a = "a.csv"\nb = "b.csv"\nmodel = "splink.json"')
    assert main(["link", str(tmp_path / "job.toml"), "--out", str(tmp_path / "out")]) == 0
    saved = lg.load(tmp_path / "out")
    assert saved.model.compare == lg.from_splink(tmp_path / "splink.json").compare
    ours = saved.candidates.cast({"id_a": pl.Int64, "id_b": pl.Int64})
    assert_weights(ours, predicted(linker(comparisons)), saved.model)


def test_text_that_a_level_needs_as_a_number_is_refused_unquoted():
    saved = saved_with("abs(x_l - x_r) <= 1")
    table = pl.DataFrame({"unique_id": [1, 2], "x": ["1", "secret"]})
    with pytest.raises(lg.InputError, match="'x': 2 of the values are not numbers") as error:
        lg.link(table, table, model=saved)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "when",
    [
        {"test": "equal", "places": [0, 3]},
        {"test": "equal", "places": [0]},
        {"test": "equal", "places": [0, 1], "steps": [["read_csv", "other.csv"]]},
        {"test": "any"},
        {"sql": "1"},
    ],
)
def test_a_damaged_model_is_refused(tmp_path, when):
    saved = lg.from_splink(saved_with()).to_json()
    saved["compare"]["x"]["levels"][0]["when"] = when
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(lg.InputError, match="not a whole linkgauge model"):
        lg.Model.load(tmp_path / "model.json")


def test_exploded_arrays_block_on_any_item():
    job = linker(
        [cl.ArrayIntersectAtSizes("sounds")], [splink.block_on("sounds", arrays_to_explode=["sounds"])]
    )
    ours = lg.link(A, B, model=job.misc.save_model_to_json()).linkage.job.fit.pairs
    assert (
        len(ours.scorer.keep(ours.records.blocking(ours.rules, *ours.records.pool), -1e9))
        == predicted(job).height
    )


def test_a_trained_model_keeps_its_weights_and_rules(tmp_path):
    rules = [splink.block_on("substr(email, 1, 2)", "postcode"), splink.block_on("born"), "l.size = r.size"]
    dates = cl.DateOfBirthComparison("born", input_is_string=True)
    job = linker([cl.NameComparison("name"), dates, cl.ExactMatch("email")], rules)
    job.training.estimate_u_using_random_sampling(1e4, seed=1)
    job.training.estimate_parameters_using_expectation_maximisation(splink.block_on("postcode"))
    assert_same_weights(job)

    job.misc.save_model_to_json(str(tmp_path / "splink.json"))
    flat(A).write_csv(tmp_path / "a.csv")
    flat(B).write_csv(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text('a = "a.csv"\nb = "b.csv"\nmodel = "splink.json"')
    assert main(["link", str(tmp_path / "job.toml"), "--out", str(tmp_path / "out")]) == 0
    direct = lg.link(A, B, model=json.loads((tmp_path / "splink.json").read_text()))
    again = lg.link(A, B, model=tmp_path / "out")
    assert again.candidates.equals(direct.candidates)
    assert direct.model.prior == 0.01


def test_rules_cover_the_pairs_that_splinks_do():
    rules = [splink.block_on("substr(email, 1, 2)", "left(postcode, 2)"), splink.block_on("day")]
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
        (cl.DistanceFunctionAtThresholds("name", "my_function", 0.9), "1=1", "my_function"),
        (custom("name", adjusted(cll.JaroLevel("name", 0.9), "name")), "1=1", "need an exact match"),
        (cl.DateOfBirthComparison("born", input_is_string=True, datetime_format="%j %G"), "1=1", "%j %G"),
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
        "t.x_l = t.x_r",
        "levenshtein(x_l, x_r) < 2",
        "levenshtein(x_l, x_r) <= '2'",
        "levenshtein(x_l, x_r) <= 1 + 1",
        "levenshtein(x_l, x_r) <= $number",
        "levenshtein(x_l, x_r, 3) <= 2",
        "substr(x_l, 1, 2) = substr(x_r, 1, 3)",
        "substr(x_l, 0, 2) = substr(x_r, 0, 2)",
        "x_l = (SELECT x_r FROM read_csv('other.csv'))",
        "lower(read_text('other.csv')) = lower(x_r)",
        "regexp_extract(x_l, '(', 0) = regexp_extract(x_r, '(', 0)",
        "try_cast(x_l AS int) = try_cast(x_r AS int)",
        "abs(x_l - x_r) / (CASE WHEN x_r > x_l THEN x_l ELSE x_r END) < 0.1",
    ],
)
def test_a_level_that_nearly_fits_is_refused(level):
    with pytest.raises(lg.SpecError, match=re.escape(f"`{level}`")):
        lg.from_splink(saved_with(level))


@pytest.mark.parametrize(
    "key",
    [
        "substr(@.x, 0, 2)",
        "left(@.x, -1)",
        "cast(@.x AS int)",
        "soundex(@.x)",
        "@.x || y",
        "@.x[1]",
        "@.*",
        "lower((SELECT @.x FROM read_csv('other.csv')))",
    ],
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
        ("@.x::VARCHAR", 'cast("x" as varchar)'),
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


def test_a_long_vector_is_compared_whole():
    def padded(table):
        vectors = [[0.001] * 2500 + x if x else None for x in table["vector"].to_list()]
        return table.with_columns(vector=pl.Series(vectors, dtype=pl.Array(pl.Float32, 2503)))

    tables = [padded(A[:20]), padded(B[:20])]
    job = linker([cl.CosineSimilarityAtThresholds("vector")], tables=tables)
    model = lg.from_splink(job.misc.save_model_to_json())
    result, theirs = lg.link(*tables, model=model), predicted(job)
    assert theirs["match_weight"].n_unique() > 1
    assert_weights(result.candidates, theirs, model)
