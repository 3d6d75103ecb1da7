import json
import pickle

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from registers import JOB, f1, pairs, partition


@pytest.fixture(scope="module")
def people():
    return lg.datasets.many_files(2_000, seed=1)


@pytest.fixture(scope="module")
def result(people):
    return lg.link_many(people.sources, unique=people.unique, **JOB)


def test_the_tables_describe_one_set_of_units(people, result):
    clusters = result.clusters
    assert clusters.drop("cluster").equals(people.truth.drop("entity"))
    assert not clusters.filter(pl.col("source").is_in(people.unique)).drop("id").is_duplicated().any()
    ends = [
        result.links.join(
            clusters, left_on=[f"source_{x}", f"id_{x}"], right_on=["source", "id"], maintain_order="left"
        )
        for x in "ab"
    ]
    assert ends[0]["cluster"].equals(ends[1]["cluster"])
    assert result.links.height == pairs(clusters, "cluster") == result.source_pairs["links"].sum()
    sets = clusters.group_by("cluster").agg((pl.col("source") == x).any().alias(x) for x in people.sources)
    assert sorted(result.overlaps.rows()) == sorted(sets.group_by(*people.sources).len().rows())
    assert result.unlinked.height == (~clusters["cluster"].is_duplicated()).sum()
    assert result.joined().select("source", "id", "cluster").equals(clusters)


def test_it_beats_dedupe_and_its_intervals_hold_over_seeds():
    held, gains = [], []
    for seed in range(5):
        people = lg.datasets.many_files(2_000, dependent=True, errors=1.5, seed=seed)
        result = lg.link_many(people.sources, unique=people.unique, **JOB)
        stacked = lg.dedupe(pl.concat(people.sources.values(), how="diagonal"), **JOB)
        gains.append(result.evaluate(people.truth).f1 - stacked.evaluate(people.truth.drop("source")).f1)
        parts = [(result.between(*x), x) for x in result.source_pairs.select("source_a", "source_b").rows()]
        for part, names in [*parts, (result, list(people.sources))]:
            true = part.evaluate(people.truth.filter(pl.col("source").is_in(names)))
            for name in ("precision", "recall"):
                estimate = getattr(part.quality, name)
                held.append(estimate.low <= getattr(true, name) <= estimate.high)
    assert sum(gains) > 0 and min(gains) > -0.002
    assert sum(held) >= 0.93 * len(held)


def test_two_unique_sources_give_the_links_of_link():
    people = lg.datasets.two_files(1_500, errors=2)
    many, two = (
        lg.link_many({"x": people.a, "y": people.b}, unique=True, **JOB),
        lg.link(people.a, people.b, **JOB),
    )
    found = many.between("x", "y").links.join(two.links, ["id_a", "id_b"], "full")
    assert found.height == two.links.height == many.links.height
    assert (found["probability"] - found["probability_right"]).abs().max() < 0.02


def test_each_two_sources_have_their_own_error_rates(result):
    def equal_surnames(*names):
        return result.between(*names).model.weights.filter(field="surname", level="equal")["m"].item()

    assert equal_surnames("census", "deaths") > equal_surnames("admissions", "admissions") + 0.08
    turned = result.between("deaths", "census").links
    assert turned.select(id_a="id_b", id_b="id_a").equals(result.between("census", "deaths").links[:, :2])
    with pytest.raises(lg.SpecError, match="is unique"):
        result.between("census", "census")


def test_sources_with_no_field_in_common_link_through_a_third():
    people = lg.datasets.many_files(1_500, errors=0.3)
    census = people.sources["census"]
    names, places = (
        census.select("id", "first_name", "surname"),
        census.select("id", "birth_date", "postcode"),
    )
    result = lg.link_many(
        {"names": names, "places": places, "whole": census}, unique=True, id="id", compare=JOB["compare"]
    )
    part = result.between("names", "places")
    assert part.links.height > 0.85 * census.height
    assert (part.links["id_a"] == part.links["id_b"]).mean() > 0.99
    assert "too_little_data" in [x.cause for x in part.quality.warnings]
    assert any("'names' has no values of 'birth_date'" in x for x in result.quality.warnings)


def test_a_source_that_shares_nothing_with_another_does_not_dilute_its_links():
    for seed in range(3):
        people = lg.datasets.two_files(1_500, seed=seed)
        weak, dated = people.a.drop("birth_date"), people.b.select("id", "birth_date", "street", "sex")
        options = {"unique": True, "id": "id", "compare": JOB["compare"] | {"street": "text"}}
        alone, with_third = (
            lg.link_many({"weak": weak.drop("street"), "hub": people.b} | more, **options)
            .between("weak", "hub")
            .evaluate(people.truth)
            .f1
            for more in ({}, {"dated": dated})
        )
        assert with_third > alone - 0.015


def test_a_few_matches_whose_sex_is_coded_the_other_way_are_found(people):
    few = (
        people.sources["census"]
        .drop_nulls()
        .head(12)
        .with_columns(pl.col("sex").replace({"M": "0", "F": "1"}))
    )
    result = lg.link_many({"census": people.sources["census"], "few": few}, unique=True, **JOB)
    assert result.links.height == 12 and "recoded" in [x.cause for x in result.quality.warnings]


def test_a_record_tied_between_two_of_a_unique_source_joins_neither(people):
    dead = (
        people.sources["deaths"].join(people.truth, "id").join(people.truth.filter(source="census"), "entity")
    )
    twin = people.sources["census"].filter(id=dead["id_right"][0]).with_columns(id=pl.lit("twin"))
    sources = people.sources | {"census": pl.concat([people.sources["census"], twin])}
    candidates = lg.link_many(sources, unique=people.unique, **JOB).candidates.filter(id_b=dead["id"][0])
    tied = candidates.filter(pl.col("id_a").is_in(["twin", dead["id_right"][0]]))
    assert tied.height == 2 and tied["probability"].max() < 0.5


def written_differently(people):
    deaths = people.sources["deaths"].select(
        entry=pl.int_range(pl.len()),
        forename="first_name",
        last_name="surname",
        dob=pl.col("birth_date").str.to_date().dt.to_string("%d/%m/%Y"),
        gender=pl.col("sex").replace({"M": "1", "F": "2"}),
        postcode="postcode",
    )
    truth = people.truth.with_columns(
        id=pl.when(source="deaths").then(pl.col("id").str.slice(1)).otherwise("id")
    )
    return people.sources | {"deaths": deaths}, truth


def test_sources_have_their_own_columns_with_or_without_compare(people, result):
    sources, truth = written_differently(people)
    derive = {"first_name": "forename", "surname": "last_name", "birth_date": "dob", "sex": "gender"}
    own = {"data": sources["deaths"], "id": "entry", "derive": derive, "unique": True}
    given, found = (
        lg.link_many(sources | {"deaths": own}, unique=["census"], **JOB),
        lg.link_many(sources, unique=people.unique),
    )
    assert found.linkage.settings["sources"]["deaths"]["derive"] == {x: f'"{y}"' for x, y in derive.items()}
    for other in (given, found):
        assert other.evaluate(truth).f1 == pytest.approx(f1(other.clusters, truth, "cluster"))
        assert other.evaluate(truth).f1 > result.evaluate(people.truth).f1 - 0.005


def test_a_whole_name_in_one_source_replaces_the_parts_in_all(people):
    whole = people.sources["deaths"].with_columns(name=pl.concat_str("first_name", "surname", separator=" "))
    result = lg.link_many(
        people.sources | {"deaths": whole.drop("first_name", "surname")}, unique=people.unique
    )
    assert "full_name" in result.fields["kind"] and "surname" not in result.fields["kind"]
    assert result.evaluate(people.truth).f1 > 0.97


def test_the_order_of_rows_and_the_threads_change_nothing(people, result):
    shuffled = {
        name: table.sample(fraction=1, shuffle=True, seed=1) for name, table in people.sources.items()
    }
    again = lg.link_many(shuffled, unique=people.unique, threads=1, **JOB)
    assert partition(again.clusters, "cluster") == partition(result.clusters, "cluster")
    assert again.quality.precision == result.quality.precision


@pytest.mark.parametrize("format", ["parquet", "csv"])
def test_a_result_is_saved_whole(result, format, tmp_path):
    result.save(tmp_path, format=format, report=True)
    for loaded in (lg.load(tmp_path), pickle.loads(pickle.dumps(result))):
        assert loaded.quality == result.quality and repr(loaded) == repr(result)
        for name in ("links", "clusters", "source_pairs", "overlaps"):
            assert getattr(loaded.at(min_precision=0.999), name).equals(
                getattr(result.at(min_precision=0.999), name)
            )
    page = (tmp_path / "report.html").read_text()
    assert "census and deaths" in page and "within admissions" in page and "census, admissions" in page


def test_the_report_withholds_a_sources_constants(people, tmp_path):
    own = {
        "data": people.sources["deaths"],
        "missing": {"surname": "Quexel"},
        "derive": {"x": "surname || 'Zorbal'"},
    }
    lg.link_many({"<b>": people.sources["census"], "deaths": own}, unique=True, **JOB).report(
        tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt; and deaths" in page and not any(x in page for x in ("Quexel", "Zorbal", "<b>"))


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_a_tiny_source_leaves_its_own_recall_unknown(people, rows):
    sources = people.sources | {"deaths": people.sources["deaths"].head(rows)}
    result = lg.link_many(sources, unique=people.unique, **JOB)
    assert result.evaluate(people.truth.join(result.clusters, ["source", "id"]).drop("cluster")).f1 > 0.98
    assert result.between("census", "deaths").quality.matches.high == rows


def test_the_command_reads_named_tables(people, result, tmp_path, capsys):
    lines = [f"block = {json.dumps(JOB['block'])}", 'id = "id"', 'unique = ["census"]', "[compare]"]
    lines += [f'{name} = "{kind}"' for name, kind in JOB["compare"].items()]
    lines += ["[sources]", 'census = "census.csv"', 'deaths = { data = "deaths.csv", unique = true }']
    (tmp_path / "job.toml").write_text("\n".join([*lines, 'admissions = "admissions.csv"']))
    for name, table in people.sources.items():
        table.write_csv(tmp_path / f"{name}.csv")
    assert main(["link-many", str(tmp_path / "job.toml"), "--out", str(tmp_path / "out")]) == 0
    assert lg.load(tmp_path / "out").clusters.equals(result.clusters)
    assert "census and deaths" in capsys.readouterr().out
    tables = [str(tmp_path / f"{name}.csv") for name in people.sources]
    assert main(["link-many", *tables, "--unique", "census", "--out", str(tmp_path / "out")]) == 0
    assert lg.load(tmp_path / "out").evaluate(people.truth).f1 > 0.98


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"unique": ["births"]}, "Each name in unique must be one of"),
        ({}, {"cardinality": "1:1"}, "no option 'cardinality'"),
        ({"deaths": {"id": "id"}}, {}, "needs `data`"),
        ({"deaths": {"data": "x.csv", "uniqe": True}}, {}, "nearest is 'unique'"),
        ({"deaths": {"data": "x.csv", "unique": False}}, {"unique": ["deaths"]}, "says that it is not"),
        ({"units": "x.csv"}, {}, "No source can be called"),
        (dict.fromkeys(map(str, range(64)), "x.csv"), {}, "the limit is 64"),
        ({}, {"compare": {"nhs": "exact"}}, "No file has the column 'nhs'"),
    ],
)
def test_mistakes_are_named(people, change, options, message):
    with pytest.raises(lg.LinkgaugeError, match=message):
        lg.link_many(people.sources | change, **JOB | options)
