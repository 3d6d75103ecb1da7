"""Two health exports as a linkage unit receives them: other headers, other codes, and clerks' habits."""

import numpy as np
import polars as pl

from linkgauge.datasets import names
from linkgauge.datasets.people import TwoFiles, two_files

STREETS = {"Road": "RD", "Street": "ST", "Avenue": "AVE", "Close": "CL"}
LETTERS = list("ABDEFGHJLNPRSTUWXYZ")


def health_exports(rows: int = 5_000, *, seed: int = 0) -> TwoFiles:
    """A study's cohort as `a`, and as many registered deaths as `b`. Two in five of the cohort have died.

    Seven fields are in both, under other headers. The register joins the forenames, codes sex as 1 and 2,
    writes dates day first, drops the spaces from postcodes and numbers, and has maiden names. The cohort has
    some initials, years alone and placeholders, and half of its health numbers.
    """
    people = two_files(rows, overlap=0.4, seed=seed)
    rng = np.random.default_rng([seed, 1])
    # Both records of a person take the number of the first, and with it the same further facts.
    in_a = people.a.with_row_index("person")
    known = people.truth.join(in_a, left_on="id_a", right_on="id").select("person", id="id_b")
    in_b = people.b.join(known, "id", "left", maintain_order="left")
    in_b = in_b.with_columns(pl.col("person").fill_null(rows + pl.int_range(rows, dtype=pl.UInt32)))
    facts = pl.DataFrame(
        {
            "female_middle": names.female_names().at(rng.random(2 * rows)),
            "male_middle": names.male_names().at(rng.random(2 * rows)),
            "has_middle": rng.random(2 * rows) < 0.7,
            "married_name": names.surnames().at(rng.random(2 * rows)),
            "number": rng.integers(4 * 10**9, 7 * 10**9, 2 * rows).astype(str),
        }
    )
    a, b = (table.hstack(facts[table["person"]]) for table in (in_a, in_b))

    def sometimes(share: float) -> pl.Expr:
        return pl.lit(pl.Series(rng.random(rows) < share))

    first, surname, born, number = map(pl.col, ("first_name", "surname", "birth_date", "number"))
    female = pl.col("sex") == "F"
    middle = pl.when("has_middle").then(pl.when(female).then("female_middle").otherwise("male_middle"))
    code = pl.col("postcode").cast(pl.Int64, strict=False)

    def letter(place: int) -> pl.Expr:
        return (code // place % len(LETTERS)).replace_strict(range(len(LETTERS)), LETTERS, default=None)

    outward, inward = (
        letter(130_321) + letter(6859) + (code // 361 % 19 + 1).cast(pl.String),
        "2" + letter(19) + letter(1),
    )
    house = (code % 97 + 1).cast(pl.String)
    road = (code % len(STREETS)).replace_strict(range(len(STREETS)), list(STREETS), default=None)
    married = female & sometimes(0.15)
    cohort = {
        "Study ID": pl.col("id"),
        "Forename": pl.when(sometimes(0.04)).then(first.str.head(1)).otherwise(first),
        "Middle Name": middle,
        "Surname": surname,
        "Gender": pl.col("sex").replace({"M": "Male", "F": "Female"}),
        "DOB": pl.when(sometimes(0.03))
        .then(born.str.head(4))
        .when(sometimes(0.02))
        .then(pl.lit("1900-01-01"))
        .otherwise(born),
        "Address": house + " " + pl.col("street") + " " + road,
        "Post Code": pl.when(sometimes(0.03)).then(pl.lit("ZZ99 9ZZ")).otherwise(outward + " " + inward),
        "NHS No": pl.when(sometimes(0.5)).then(number.str.replace(r"(\d{3})(\d{3})", "$1 $2 ")),
    }
    register = {
        "REG_NO": pl.col("id"),
        "DEC_FORENAMES": pl.concat_str(first, middle, separator=" ", ignore_nulls=True).str.to_uppercase(),
        "DEC_SURNAME": pl.when(married).then("married_name").otherwise(surname).str.to_uppercase(),
        "MAIDEN_NAME": pl.when(married).then(surname).str.to_uppercase(),
        "SEX": pl.col("sex").replace({"M": "1", "F": "2"}),
        "DATE_OF_BIRTH": born.str.replace(r"(\d+)-(\d+)-(\d+)", "$3/$2/$1"),
        "DATE_OF_DEATH": (
            pl.date(2024, 1, 1) + pl.duration(days=pl.lit(rng.integers(730, size=rows)))
        ).dt.to_string("%d/%m/%Y"),
        "USUAL_RESIDENCE": (house + ", " + pl.col("street") + " " + road.replace(STREETS)).str.to_uppercase(),
        "PCODE": outward + inward,
        "NHS_NUMBER": pl.when(sometimes(0.9)).then(number),
    }
    return TwoFiles(a.select(**cohort), b.select(**register), people.truth)
