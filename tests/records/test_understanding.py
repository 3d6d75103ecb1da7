"""What columns are taken to mean, and how those of two files are paired when nothing says."""

import tomllib

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from linkgauge.records.meanings import meaning_of

EXPORTS = lg.datasets.health_exports(2_000)
PEOPLE = lg.datasets.two_files(2_000)
KINDS = ["first_name", "surname", "sex", "birth_date", "address", "postcode", "identifier"]
CAREFUL = {
    "id": ["Study ID", "REG_NO"],
    "compare": {
        "Forename": "first_name",
        "Surname": lg.Surname(columns=["Surname", "MAIDEN_NAME"]),
        "Gender": "sex",
        "DOB": lg.BirthDate(format=["%Y-%m-%d", "%d/%m/%Y"]),
        "Address": "address",
        "Post Code": "postcode",
        "NHS No": "identifier",
    },
    "derive_b": {
        "Forename": "split_part(DEC_FORENAMES, ' ', 1)",
        "Surname": "DEC_SURNAME",
        "Gender": "SEX",
        "DOB": "DATE_OF_BIRTH",
        "Address": "USUAL_RESIDENCE",
        "Post Code": "PCODE",
        "NHS No": "NHS_NUMBER",
    },
    "missing": {"DOB": ["1900-01-01"], "Post Code": ["ZZ99 9ZZ"]},
}


@pytest.mark.parametrize(
    ("meaning", "headers"),
    [
        ("first name", ["Forename", "DEC_FORENAMES", "givenName", "Vorname", "Prénom", "first", "Имя"]),
        ("surname", ["LastName", "family_name", "Nachname", "Apellidos", "nom de famille", "cognome"]),
        ("former surname", ["MAIDEN_NAME", "Previous Surname", "Geburtsname"]),
        (
            "birth date",
            ["DOB", "Date of Birth", "Geburtsdatum", "fecha_nacimiento", "date de naissance", "birthdate"],
        ),
        ("birthplace", ["place_of_birth", "Geburtsort", "BirthCountry"]),
        ("postcode", ["Post Code", "PCODE", "ZIP", "PLZ", "Código postal"]),
        ("identifier", ["NHS No", "ssn", "health_number", "Versicherungsnummer"]),
        ("email", ["E-mail address"]),
        ("mother surname", ["Mother's surname", "mother_last_name"]),
        (None, ["c3", "amount", "last_visit", "first_seen", "long_term"]),
    ],
)
def test_headers(meaning, headers):
    assert {found and found.name for found in map(meaning_of, headers)} == {meaning}


@pytest.mark.parametrize("seed", range(3))
def test_two_exports_link_with_no_spec_as_well_as_with_a_careful_one(seed, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exports = lg.datasets.health_exports(2_000, seed=seed)
    exports.a.write_csv("a.csv")
    exports.b.write_csv("b.csv")
    assert main(["link", "a.csv", "b.csv", "--out", "out"]) == 0
    result, printed = lg.load("out"), capsys.readouterr().out
    assert result.fields["kind"].to_list()[:7] == KINDS
    assert result.fields["columns"][1].to_list() == ["Surname", "MAIDEN_NAME"]
    assert "DEC_SURNAME" in printed and "not compared: 'DATE_OF_DEATH' of b.csv." in printed
    careful = lg.link("a.csv", "b.csv", **CAREFUL).evaluate(exports.truth).f1
    assert result.evaluate(exports.truth).f1 >= careful - 0.003 > 0.98

    assert (
        main(["init", "a.csv", "b.csv", "--out", "job.toml"])
        == main(["link", "job.toml", "--out", "spec"])
        == 0
    )
    assert lg.load("spec").links.equals(result.links)
    assert lg.link("a.csv", "b.csv", model="out").links.equals(result.links)


def test_with_meaningless_headers_the_values_decide():
    a, b = EXPORTS.a, EXPORTS.b.select("REG_NO", *EXPORTS.b.columns[:0:-1])
    result = lg.link(*(x.rename({old: f"c{n}" for n, old in enumerate(x.columns)}) for x in (a, b)))
    paired = {label.split(" / ")[0]: sql.strip('"') for label, sql in result.model.derive_b.items()}
    assert {"c3": "c8", "c4": "c6", "c6": "c3", "c7": "c2", "c8": "c1"}.items() <= paired.items()
    assert {"sex", "birth_date", "address", "postcode", "identifier"} <= set(result.fields["kind"])
    assert result.evaluate(EXPORTS.truth).f1 > 0.99


def test_the_order_of_the_rows_changes_no_choice():
    shuffled = (x.sample(fraction=1, shuffle=True, seed=1) for x in (EXPORTS.a, EXPORTS.b))
    assert lg.link(*shuffled).links.equals(lg.link(EXPORTS.a, EXPORTS.b).links)


def test_an_ambiguous_pairing_names_the_candidates_until_it_is_settled(tmp_path, capsys):
    b = PEOPLE.b.with_columns(post_code=pl.col("postcode")).rename({"postcode": "zip"})
    with pytest.raises(lg.SpecError, match="'postcode' of a could pair with 'zip' or 'post_code' of b"):
        lg.link(PEOPLE.a, b)
    assert "postcode" in lg.link(PEOPLE.a, b, derive_b={"postcode": "zip"}).fields["kind"]
    PEOPLE.a.write_csv(tmp_path / "a.csv")
    b.write_csv(tmp_path / "b.csv")
    assert main(["init", str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]) == 1
    printed = capsys.readouterr()
    assert "'zip' or 'post_code'" in printed.err and "postcode" not in tomllib.loads(printed.out)["compare"]


def test_a_rival_that_does_not_agree_is_passed_over():
    b = PEOPLE.b.with_columns(post_code=pl.col("postcode").shuffle(1)).rename({"postcode": "zip"})
    assert lg.link(PEOPLE.a, b).model.derive_b == {"postcode": '"zip"'}


def test_parts_are_paired_with_the_whole():
    born = pl.col("birth_date").str.split("-").list
    b = PEOPLE.b.with_columns(
        name=pl.col("surname") + ", " + pl.col("first_name"),
        **{f"birth_{part}": born.get(at) for at, part in enumerate(["year", "month", "day"])},
    )
    result = lg.link(PEOPLE.a, b.drop("first_name", "surname", "birth_date").rename({"name": "Full name"}))
    assert {"full_name", "birth_date"} <= set(result.fields["kind"])
    assert result.evaluate(PEOPLE.truth).f1 > 0.99


def test_one_file_needs_no_spec_and_ids_and_noise_are_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people, row = lg.datasets.one_file(3_000), pl.int_range(pl.len())
    people.records.with_columns(batch=(row * 7919 % 50).cast(pl.String) + "b", n=row).write_csv("people.csv")
    assert main(["dedupe", "people.csv", "--out", "out"]) == 0
    result = lg.load("out")
    assert result.fields["field"].to_list() == people.records.columns[1:]
    assert result.evaluate(people.truth).f1 > 0.95
    assert main(["link", "people.csv", "--out", "out"]) == 1


def test_a_stream_is_read_once():
    streams = (x.to_arrow().to_reader() for x in (PEOPLE.a, PEOPLE.b))
    assert lg.link(*streams).joined().height > 1_500


@pytest.mark.parametrize(
    ("header", "role"),
    [("mother_name", "family"), ("next_of_kin", "family"), ("Name of father", "family"), ("GP", "context")],
)
def test_the_name_of_another_person_is_not_ones_own(header, role):
    a, b = (x.with_columns(pl.format("Mary {}", "surname").alias(header)) for x in (PEOPLE.a, PEOPLE.b))
    assert lg.link(a, b).fields.filter(field=header).select("kind", "role").row(0) == ("full_name", role)


def test_y_and_x_are_coordinates_if_they_hold_degrees():
    def placed(table, north, east, error):
        degrees = (pl.col("postcode").hash(n) % 10**6 / 10**6 + 50 + error for n in (1, 2))
        return table.with_columns(**dict(zip((north, east), degrees, strict=True)))

    result = lg.link(placed(PEOPLE.a, "lat", "lon", 0), placed(PEOPLE.b, "Y", "X", 1e-4))
    assert result.model.derive_b == {"lat": '"Y"', "lon": '"X"'} and "location" in result.fields["kind"]


def unused(result):
    return " ".join(x for x in result.quality.warnings if x.cause == "unused_columns")


@pytest.mark.parametrize("seed", range(3))
def test_columns_on_which_matches_do_not_agree_are_left_out_and_named(seed):
    rng = np.random.default_rng(seed)

    def noisy(table, identifier):
        size = table.height
        return table.with_columns(
            pl.Series(identifier, rng.integers(10**8, 10**9, size)),
            amount=rng.uniform(0, 99, size),
            admission_date=np.datetime64("2015-01-01") + rng.integers(0, 3_000, size),
            notes=rng.choice(["seen in clinic", "did not attend", "follow up needed"], size),
            household_id=rng.integers(0, 900, size),
        )

    a, b = noisy(PEOPLE.a, "ssn"), noisy(PEOPLE.b, "passport_no")
    result = lg.link(a, b)
    assert result.fields["field"].to_list() == PEOPLE.a.columns[1:]
    assert all(repr(name) in unused(result) for name in (*a.columns[-5:], "passport_no"))


def test_columns_on_which_matches_are_only_close_are_kept():
    def measured(table, seed):
        row, home = pl.int_range(pl.len()), pl.col("postcode").hash()
        return table.with_columns(
            amount=home % 1_000 + row.hash(seed) % 10**9 / 10**8,
            notes=pl.format("lives at w{} since w{}", home % 50, row.hash(seed) % 999),
            household_id=pl.format("H{}", "postcode"),
        )

    fields = lg.link(measured(PEOPLE.a, 1), measured(PEOPLE.b, 2)).fields.tail(3)
    assert fields.select("field", "kind", "role").rows() == [
        ("amount", "number", "unknown"),
        ("notes", "text", "unknown"),
        ("household_id", "exact", "context"),
    ]


def phones(table):
    """Two numbers that matches share."""
    return [(table[x].hash() % 10**8 + 2 * 10**9).cast(pl.String) for x in ("birth_date", "surname")]


def test_a_list_is_paired_on_any_of_its_elements():
    a = PEOPLE.a.with_columns(x=pl.concat_list(phones(PEOPLE.a)))
    b = PEOPLE.b.with_columns(x=pl.concat_list(phones(PEOPLE.b)[1]))
    assert "x" in lg.link(a, b).fields["field"]


def levels_of_matches(result, field):
    pairs = PEOPLE.truth.head(30).rows()
    return [result.explain(*x).fields.filter(field=field)["level"].item() for x in pairs]


@pytest.mark.parametrize("dtype", [pl.Int64, pl.Float64, pl.String])
def test_a_day_keeps_its_place_when_the_month_is_missing(dtype):
    a = PEOPLE.a.drop("birth_date").with_columns(
        birth_year=1931, birth_month=pl.int_range(pl.len()) % 12, birth_day=9 + pl.int_range(pl.len()) % 19
    )
    a = a.with_columns(
        pl.col("birth_year") + pl.int_range(pl.len()) % 50, pl.col("birth_month").replace(0, None)
    )
    result = lg.link(a.with_columns(pl.col("^birth_.*$").cast(dtype)), PEOPLE.b)
    assert (
        result.explain(a["id"][0], PEOPLE.b["id"][0]).fields.filter(field="birth_date").row(0)[1]
        == "1931??09"
    )


FIRST, LAST, STREET = pl.col("first_name"), pl.col("surname"), pl.col("street") + " Weg"
HOUSE = pl.col("postcode").hash() % 90 + 1


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(
    ("parts", "whole", "field", "kind"),
    [
        (
            {"street": STREET, "house_number": HOUSE},
            {"address": pl.format("{} {}", HOUSE, STREET)},
            "address",
            "address",
        ),
        (
            {"Straße": STREET, "Hausnummer": HOUSE},
            {"Adresse": pl.format("{} {}", STREET, HOUSE)},
            "Adresse",
            "address",
        ),
        ({"Name": LAST, "Vorname": FIRST}, {"Name": FIRST + " " + LAST}, "Name (whole)", "full_name"),
        (
            {"apellido1": LAST, "apellido2": FIRST + "ez"},
            {"apellidos": LAST + " " + FIRST + "ez"},
            "apellidos",
            "surname",
        ),
    ],
)
def test_parts_are_joined_though_one_of_them_could_pair_alone(parts, whole, field, kind, swapped):
    shapes = (whole, parts) if swapped else (parts, whole)
    tables = zip((PEOPLE.a, PEOPLE.b), shapes, strict=True)
    result = lg.link(*(x.select("id", "birth_date", "postcode", "sex", **shape) for x, shape in tables))
    assert result.fields.select("field", "kind").rows()[3:] == [(field, kind)] and not unused(result)
    assert levels_of_matches(result, field).count("equal") >= 15


@pytest.mark.parametrize(
    ("own", "others", "field"),
    [
        (["phone"], ["HomePhone", "CellPhone"], "phone"),
        (["phone1", "phone2"], ["phone1", "phone2"], "phone1 (any)"),
    ],
)
def test_several_phones_are_one_list(own, others, field, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PEOPLE.a.with_columns(**dict(zip(own, phones(PEOPLE.a), strict=False))).write_csv("a.csv")
    PEOPLE.b.with_columns(**dict(zip(others[::-1], phones(PEOPLE.b), strict=True))).write_csv("b.csv")
    assert main(["link", "a.csv", "b.csv", "--out", "out"]) == 0
    assert lg.load("out").fields.filter(kind="phone")["field"].to_list() == [field]
    assert levels_of_matches(lg.link("a.csv", "b.csv", model="out"), field).count("equal") >= 24


def test_within_one_file_phones_stay_apart():
    records = pl.concat([PEOPLE.a, PEOPLE.b]).drop("id")
    result = lg.dedupe(records.with_columns(**dict(zip(["tel1", "tel2"], phones(records), strict=True))))
    assert result.fields.filter(kind="phone")["field"].to_list() == ["tel1", "tel2"]
