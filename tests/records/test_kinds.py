"""Worked cases of what each kind knows, through `explain`."""

import numpy as np
import polars as pl
import pytest

import linkgauge as lg

PEOPLE = lg.datasets.two_files(1_500)
JOB = {"id": "id", "compare": lg.datasets.COMPARE}


@pytest.mark.parametrize(
    ("kind", "x", "y", "level"),
    [
        ("first_name", "Bill", "WILLIAM", "nickname or other form"),
        ("first_name", "Иван", "Ivan", "nickname or other form"),
        ("first_name", "J.", "John", "initial"),
        ("first_name", "J", "Mary", "different"),
        ("first_name", "Dr John Michael", "John", "one of several"),
        ("first_name", "Baby Girl", "Baby Girl", "missing"),
        ("first_name", "Twin 1", "Anna", "missing"),
        ("surname", "van der Berg", "Vanderberg", "other form"),
        ("surname", "García-López", "Garcia", "half of a double name"),
        ("surname", "Null", "Null", "equal"),
        ("surname", "UNKNOWN", "unknown", "missing"),
        ("surname", "张", "章", "different"),
        ("full_name", "SMITH, John", "Mr John Smith", "equal"),
        ("full_name", "Smith John", "John Michael Smith", "same words"),
        ("full_name", "Bill Smith", "William Smyth", "similar words"),
        ("full_name", "J.M. Smith", "John Smith", "same as far as known"),
        ("full_name", "Baby Girl Smith", "SMITH, Baby Girl", "missing"),
        ("full_name", "Baby Thomas", "Baby Thomas", "equal"),
        ("full_name", "Mary Smith", "John Smith", "one word"),
        ("birth_date", "1984", "7 Mar 1984", "same as far as known"),
        ("birth_date", "1984-00-00", "1984-03-07", "same as far as known"),
        ("birth_date", "99/03/1984", "1984-03-07", "same as far as known"),
        ("birth_date", "1985", "1984-03-07", "different"),
        ("birth_date", "1985-01-20", "1984-03-07", "within two years"),
        ("birth_date", "1900-01-01", "1900-01-01", "missing"),
        ("sex", "Female", "2", "equal"),
        ("sex", "männlich", "M", "equal"),
        ("sex", "U", "U", "missing"),
        ("identifier", "400 123 4567", "4001234567", "equal"),
        ("identifier", "400-123-4567", "4001234576", "one slip"),
        ("identifier", "0012345", "12345", "equal"),
        ("identifier", "0000000000", "0000000000", "missing"),
        ("organisation", "The Acme Foods Ltd.", "ACME FOODS LIMITED", "equal"),
        ("organisation", "Smith & Sons, L.L.C.", "Smith and Sons", "equal"),
        ("organisation", "Acme Foods", "Acme Motors", "a rare word"),
        ("organisation", "Acme Fund 2", "Acme Fund 3", "a rare word"),
        ("address", "12, High Street", "12 HIGH ST.", "equal"),
        ("address", "Hauptstraße 5", "Hauptstr. 5", "equal"),
        ("address", "12 Wellington Road", "14 Wellington Rd", "same street"),
        ("address", "Flat 2, 12 High St", "Flat 2, 99 High St", "same street"),
        ("address", "Flat 1, 12 High St", "Flat 2, 12 High St", "same number and street"),
        ("address", "12 High St Apt 4", "Rose Cottage, 12 High St", "same number and street"),
        ("address", "12 High St", "12 High St, Leeds", "same number and street"),
        ("address", "12 rue de la Paix", "12 rue de la Paix, Paris", "same number and street"),
        ("address", "Hauptstraße 5, 10115 Berlin", "5 Hauptstr.", "same number and street"),
        ("address", "12 Hihg St", "12 High St, Leeds", "same number, similar street"),
        ("address", "12 High St, York", "12 High St, Leeds", "same number, similar street"),
        ("address", "12 High St, Leeds", "12 Park Rd, Leeds", "different"),
        ("address", "12 rue de la Paix", "12 rue de la Gare", "different"),
        ("address", "12 rue St Denis", "14 rue St Martin", "different"),
        ("address", "12 5th Ave", "12 6th Ave", "different"),
        ("address", "12", "12 High St", "different"),
        ("postcode", "AB1 2CD", "ab12cd", "equal"),
        ("postcode", "02139-4307", "02139", "same as far as known"),
        ("postcode", "AB1", "AB1 2CD", "same as far as known"),
        ("postcode", "AB1 2", "AB1 2CD", "same as far as known"),
        ("postcode", "AB1", "AB12 3CD", "different"),
        ("postcode", "AB12", "AB1 2CD", "different"),
        ("postcode", "M1", "M11 1AA", "different"),
        ("postcode", "ZZ99 9ZZ", "ZZ99 9ZZ", "missing"),
        ("phone", "+44 (0)20 7946 0018", "020 7946 0018 ext. 4", "equal"),
        ("phone", "1-202-555-0143", "(202) 555 0143", "equal"),
        ("phone", "555 0143", "202 555 0143", "same as far as known"),
        ("email", "Ann <Ann+shop@example.org>", "ann@example.org", "equal"),
        ("email", "ann@example.org", "ann@example.com", "same user"),
        ("text", "Panasonic KX-TG6700B phone", "Cordless system KXTG6700B", "same model number"),
        ("text", "Track 01", "Track 01", "missing"),
        ("date", "1984", "1984-03-07", "same as far as known"),
    ],
)
def test_levels(kind, x, y, level):
    a, b = (pl.DataFrame({"x": [value]}) for value in (x, y))
    assert lg.link(a, b, compare={"x": kind}).explain(0, 0).fields["level"].item() == level


def with_record(table, **values):
    return pl.concat(
        [table, table.head(1).with_columns(id=pl.lit("new"), **{k: pl.lit(v) for k, v in values.items()})]
    )


def weight_of(field, x, y, **options):
    result = lg.link(
        with_record(PEOPLE.a, **{field: x}), with_record(PEOPLE.b, **{field: y}), **JOB | options
    )
    return result.explain("new", "new").fields.filter(field=field)["weight"].item()


@pytest.mark.parametrize("fitted_without_it", [False, True])
@pytest.mark.parametrize(
    ("field", "part", "whole"), [("first_name", "T", "Tomas"), ("birth_date", "1984", "1984-03-07")]
)
def test_a_partial_value_is_no_worse_than_a_blank_nor_as_good_as_the_whole(
    field, part, whole, fitted_without_it
):
    options = {"model": lg.link(PEOPLE.a, PEOPLE.b, **JOB).model} if fitted_without_it else {}
    partial, both = weight_of(field, part, whole, **options), weight_of(field, part, part, **options)
    assert 0 <= partial <= both + 1 < weight_of(field, whole, whole, **options)


def test_near_agreement_on_a_common_name_earns_less():
    common = PEOPLE.a["first_name"].drop_nulls().mode().min()
    assert weight_of("first_name", common, common + "e") + 1 < weight_of(
        "first_name", "Xylander", "Xylandere"
    )


def test_in_a_swap_one_word_counts_once():
    def levels(first, surname):
        a = with_record(PEOPLE.a, first_name="Thomas", surname="Lee")
        result = lg.link(a, with_record(PEOPLE.b, first_name=first, surname=surname), **JOB)
        return result.explain("new", "new").fields["level"].head(2).to_list()

    assert levels("Lee", "Thomas") == levels("Lee", "Tomas") == ["names swapped"] * 2
    assert levels("Ann", "Thomas") == ["different"] * 2


def replaced(table, column, value, every):
    return table.with_columns(
        pl.when(pl.int_range(pl.len()) % every == 0).then(value).otherwise(column).alias(column)
    )


def test_an_unlisted_placeholder_is_found_and_is_as_good_as_a_blank():
    column, value = "birth_date", "1970-06-15"

    def linked(value):
        return lg.link(
            *(replaced(x, column, pl.lit(value, pl.String), 5) for x in (PEOPLE.a, PEOPLE.b)), **JOB
        )

    found, blank = linked(value), linked(None)
    assert [x.cause for x in found.quality.warnings if column in x] == ["placeholders"]
    assert {*found.links.select("id_a", "id_b").rows()} == {*blank.links.select("id_a", "id_b").rows()}


@pytest.mark.parametrize(("column", "value"), [("surname", "Nguyen"), ("postcode", "1234567")])
def test_a_dominant_value_is_kept_and_weighs_little(column, value):
    a, b = (replaced(x, column, pl.lit(value), 3) for x in (PEOPLE.a, PEOPLE.b))
    found = lg.link(a, b, **JOB).explain(a["id"][0], b["id"][0]).fields.filter(field=column)
    assert found["level"].item() == "equal" and found["weight"].item() < 2


@pytest.mark.parametrize(
    ("others", "value", "level"),
    [("400123456", "N/A", "missing"), ("400123456", "pending", "missing"), ("ann_b", "bob", "equal")],
)
def test_a_word_among_numbers_is_no_identifier(others, value, level):
    table = pl.DataFrame({"x": [value, *(f"{others}{n}" for n in range(5))]})
    assert lg.link(table, table, compare={"x": "identifier"}).explain(0, 0).fields["level"].item() == level


def test_a_person_with_many_records_is_no_placeholder():
    records = pl.concat([PEOPLE.a, *[PEOPLE.a.drop_nulls().head(1)] * 300]).drop("id")
    result = lg.dedupe(records, compare=lg.datasets.COMPARE)
    assert "placeholders" not in [each.cause for each in result.quality.warnings]
    assert result.explain(1_500, 1_501).fields["level"].unique().to_list() == ["equal"]


def test_the_first_of_january_stands_for_its_year():
    a = replaced(PEOPLE.a, "birth_date", pl.col("birth_date").str.head(4) + "-01-01", 6)
    result = lg.link(a, PEOPLE.b, **JOB)
    pairs = PEOPLE.truth.filter(pl.col("id_a").is_in(a["id"].gather_every(6).implode())).head(20)
    levels = [
        result.explain(*pair).fields.filter(field="birth_date")["level"].item() for pair in pairs.rows()
    ]
    assert levels.count("same as far as known") >= 17


@pytest.mark.parametrize("codes", [{"M": "2", "F": "1"}, {"M": "0", "F": "1"}, {"M": "H", "F": "M"}])
def test_any_coding_of_sex_gives_the_same_links(codes):
    result = lg.link(PEOPLE.a, PEOPLE.b.with_columns(pl.col("sex").replace(codes)), **JOB)
    assert result.links.equals(lg.link(PEOPLE.a, PEOPLE.b, **JOB).links)


def test_codes_are_translated_to_labels_and_unrelated_codes_are_not():
    compare = JOB["compare"] | {"country": "exact"}
    coded = PEOPLE.b.with_columns(pl.col("country").rank("dense"))
    weights = lg.link(PEOPLE.a, coded, compare=compare).model.weights
    assert weights.filter(field="country", level="equal")["m"].item() > 0.9
    noise = coded.with_columns(pl.col("country").shuffle(1))
    assert "recoded" not in [x.cause for x in lg.link(PEOPLE.a, noise, compare=compare).quality.warnings]


@pytest.mark.parametrize("seed", range(3))
def test_tolerances_fit_the_gaps_between_matches(seed):
    rng, size = np.random.default_rng(seed), 2_000
    true = np.column_stack([rng.uniform(45, 55, size), rng.uniform(0, 15, size), rng.normal(170, 40, size)])
    names = PEOPLE.a.select("first_name", "surname").sample(size, with_replacement=True, seed=seed)
    names = names.with_columns(pl.col("surname").shuffle(seed))
    a, b = (
        names.hstack(pl.DataFrame(rng.normal(true, [0.0003, 0.0003, 0.5]), ["lat", "lon", "height"]))
        for _ in "ab"
    )
    compare = dict.fromkeys(["first_name", "surname"], "name") | dict.fromkeys(
        ["lat", "lon", "height"], "number"
    )
    fitted = lg.link(a, b, compare=compare).model.comparisons
    assert list(fitted) == ["first_name", "surname", "location", "height"]
    assert 30 < fitted["location"].within[0] < 70 < fitted["location"].within[1] < 200
    assert 0.3 < fitted["height"].within[0] < 0.7 < fitted["height"].within[1] < 2


def test_a_list_is_linked_on_its_best_element_and_has_a_limit():
    b = PEOPLE.b.with_columns(postcode=pl.concat_list(pl.col("postcode").shuffle(1), "postcode", pl.lit("0")))
    result = lg.link(PEOPLE.a, b, missing={"postcode": [0]}, **JOB)
    assert result.model.weights.filter(field="postcode", level="equal")["m"].item() > 0.75
    assert result.evaluate(PEOPLE.truth).f1 > 0.99
    with pytest.raises(lg.LimitError, match="more than 32 values"):
        lg.link(PEOPLE.a, b.with_columns(postcode=pl.int_ranges(40)), **JOB)


def test_a_comparison_with_options_is_taken_at_its_word():
    compare = {
        "first_name": lg.Name(),
        "postcode": lg.Exact(role="own"),
        "birth_date": {"kind": "date", "within": 2},
    }
    fields = lg.link(PEOPLE.a, PEOPLE.b, compare=compare).fields
    assert fields.select("kind", "role").rows() == [
        ("name", "unknown"),
        ("exact", "own"),
        ("date", "unknown"),
    ]
    with pytest.raises(lg.SpecError, match="role must be one of"):
        lg.Exact(role="mine")


@pytest.mark.parametrize(
    ("column", "written"),
    [
        ("birth_date", pl.col("birth_date").str.head(4)),
        ("birth_date", pl.col("birth_date").str.head(4) + "-00-00"),
        ("postcode", pl.col("postcode") + "-1234"),
    ],
)
def test_a_file_of_partial_values_gets_no_warning(column, written):
    result = lg.link(PEOPLE.a.with_columns(written), PEOPLE.b, **JOB)
    assert not [x for x in result.quality.warnings if column in x]


@pytest.mark.parametrize("codes", [{"F": "Owl", "M": "Fox"}, {"F": "M", "M": "F"}])
def test_codes_that_a_saved_model_cannot_translate_again_count_as_missing(codes, tmp_path):
    a, b = PEOPLE.a.rename({"sex": "x"}), PEOPLE.b.with_columns(x=pl.col("sex").replace(codes))
    compare = {k: v for k, v in JOB["compare"].items() if k != "sex"} | {"x": "exact"}
    lg.link(a, b, id="id", compare=compare).save(tmp_path / "out")

    def levels(a, b):
        result = lg.link(a, b, model=tmp_path / "out")
        pairs = result.links.select("id_a", "id_b").head(5).rows()
        found = {result.explain(*pair).fields.filter(field="x")["level"].item() for pair in pairs}
        return found, [x for x in result.quality.warnings if x.cause == "recoded"]

    found, (warning,) = levels(a.head(15), b)
    assert found == {"missing"} and "counts as missing" in warning
    assert "equal" in levels(a, b)[0]
    found, warnings = levels(a, b.with_columns(x="sex"))
    assert "equal" in found and not warnings
