"""A pair scores the same in any batch and on any date, and is read as its source was."""

import shutil

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.register.index import Asked
from linkgauge.register.scoring import scorer_for
from registers import JOB, person, until

RICH = {
    "first_name": "first_name",
    "surname": "surname",
    "birth_date": "birth_date",
    "firm": "organisation",
    "title": "text",
    "phones": "phone",
    "height": lg.Number(within=2),
}
RULES = [
    ["word(title)"],
    ["initial(first_name)", "year(birth_date)"],
    ["either_order(first_name)"],
    ["phones"],
    ["near(height)", "surname"],
]


@pytest.fixture(scope="module")
def rich(people, tmp_path_factory):
    """With every sort of field whose comparison could depend on the other records."""
    number = pl.col("postcode").str.head(4)
    columns = {
        "firm": pl.concat_str("surname", pl.lit("trading"), "first_name", separator=" "),
        "title": pl.concat_str("first_name", "surname", pl.lit("mk") + number, separator=" "),
        "phones": pl.concat_list("555" + number, "777" + pl.col("birth_date").str.tail(5)),
        "height": pl.col("birth_date").str.slice(2, 2).cast(int),
    }
    sources = {name: table.with_columns(**columns) for name, table in people.sources.items()}
    path, first = (
        tmp_path_factory.mktemp("rich") / "spine",
        until(lg.datasets.ManyFiles(sources, people.truth), 8),
    )
    return lg.Register.create(path, first, id="id", unique=people.unique, compare=RICH, block=RULES), sources


def test_weights_do_not_depend_on_the_batch_or_the_date(rich, tmp_path):
    later = rich[1]["admissions"].filter(pl.col("month") > 8)
    whole, parts = (lg.Register(shutil.copytree(rich[0].path, tmp_path / x)) for x in "ab")
    at_once = whole.add("admissions", later).links
    parts.add("deaths", rich[1]["deaths"])
    batches = [*later.head(6).iter_slices(1), *later.slice(6).iter_slices(150)]
    by_part = pl.concat(parts.add("admissions", x).links for x in batches[::-1])
    both = at_once.join(by_part, ["id_a", "id_b"])
    assert both.height > 0.8 * at_once.height > 500
    assert (both["weight"] - both["weight_right"]).abs().max() < 1e-4


def test_a_lookup_alone_is_as_in_a_batch(rich):
    spine, later = rich[0], rich[1]["admissions"].filter(month=12).head(15)
    alone, together = pl.concat(map(spine.lookup, later.iter_slices(1))), spine.lookup(later)
    assert alone.select("id", "unit").equals(together.select("id", "unit")) and alone["unit"].count() > 8
    assert (alone["weight"] - together["weight"]).abs().max() < 1e-4


@pytest.mark.parametrize("rule", RULES)
def test_an_index_finds_what_comparing_every_key_does(rich, rule, tmp_path):
    spine = lg.Register(shutil.copytree(rich[0].path, tmp_path / "spine"))
    for month in (9, 10):  # The second extends the indexes that the first made.
        spine.add("admissions", rich[1]["admissions"].filter(month=month))
    with spine._open() as contents:
        stored = contents.records(2)
        records = scorer_for(contents, contents.dictionaries, stored).records
        parts = [
            np.column_stack(x)
            for name in rule
            for x in records.key(name).parts(records.fields, records.codes)
        ]
        for row in range(len(stored) - 1, 0, -97):
            one = stored[row : row + 1]
            asked = Asked(contents, scorer_for(contents, contents.dictionaries, one).records, one)
            shared = [np.isin(x, x[row][x[row] > 0]).any(axis=1) for x in parts]
            assert (
                asked.candidates(2, [tuple(rule)]).tolist() == np.flatnonzero(np.all(shared, axis=0)).tolist()
            )


def test_lookups_are_calibrated_and_store_nothing(original, people):
    later, saved = (
        people.sources["admissions"].filter(pl.col("month") > 9),
        (original.path / "register.sqlite").read_bytes(),
    )
    known = original.units.join(people.truth, ["source", "id"]).select("unit", "entity").unique()
    found = original.lookup(later).join(people.truth, "id")
    right = found.join(known, ["unit", "entity"], "semi").height
    assert right > 0.97 * found.join(known, "entity", "semi").height
    assert right == pytest.approx(found["probability"].sum(), rel=0.015)
    assert (original.path / "register.sqlite").read_bytes() == saved


def test_a_lookup_between_twins_names_neither(spine):
    twins = [person(x, x, "Quartermain", "1961-03-14", "77001") for x in ("Annaliese", "Beatrix")]
    spine.add("census", pl.concat(twins))
    asked = twins[0].drop("id", "first_name")
    assert spine.lookup(asked).rows() == [(0, None, None, None)]
    assert spine.lookup(asked, runners_up=True)["probability"].round(2).to_list() == [0.5, 0.5]


@pytest.mark.parametrize("rows", [15, 500])
def test_one_unique_source_can_be_looked_up(people, rows, tmp_path):
    census = people.sources["census"].drop_nulls()
    spine = lg.Register.create(tmp_path, {"census": census.head(rows)}, unique=True, **JOB)
    assert spine.lookup(census[[2, -1]])["unit"].to_list() == [3, None]


def test_an_extract_is_read_as_its_source_was(people, tmp_path):
    """Alone, it shows neither its order of dates, nor its coding of sex, nor its placeholder."""
    admissions = people.sources["admissions"].with_columns(
        pl.col("birth_date").str.to_date().dt.to_string("%m/%d/%Y"),
        pl.col("sex").replace({"M": "1", "F": "0"}),
    )
    admissions = admissions.with_columns(
        pl.col("birth_date")
        .fill_null("06/15/1950")
        .replace(admissions["birth_date"].head(60).unique().drop_nulls().to_list(), ["06/15/1950"])
    )
    sources = {"census": people.sources["census"], "admissions": admissions}
    spine = lg.Register.create(tmp_path, sources, unique=["census"], **JOB)
    spine.add(
        "census",
        pl.concat(
            person(x, "Anna", x, y, "07001")
            for x, y in (("Quartermain", "1961-03-04"), ("Voskuijlen", "1950-06-15"))
        ),
    )

    def weight(table, source):
        return spine.lookup(table, source=source)["weight"].item()

    typed = person("x", "Anna", "Quartermain", "03/04/1961", "07001", "0").with_columns(postcode=7001)
    assert weight(typed, "admissions") == weight(
        person("x", "Anna", "Quartermain", "1961-03-04", "07001"), "census"
    )
    default, blank = (person("x", "Anna", "Voskuijlen", x, "07001", "0") for x in ("06/15/1950", None))
    assert weight(default, "admissions") == weight(blank, "admissions")


def test_a_year_alone_is_not_taken_for_a_rare_date(spine):
    spine.add("census", person("x", "Annaliese", "Quartermain", "1961-03-14", "77001"))
    whole, year = (
        spine.lookup(person("y", "Annaliese", "Quartermain", x, "77001")) for x in ("1961-03-14", "1961")
    )
    assert year["weight"].item() < whole["weight"].item() - 3
