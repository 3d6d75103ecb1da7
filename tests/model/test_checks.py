"""Where the fields cannot tell, the intervals say so. And the fit does not die where they can."""

import numpy as np
import polars as pl
import pytest

import linkgauge as lg

JOB = {"id": "id", "compare": lg.datasets.COMPARE}
ONE = lg.datasets.one_file(3000, duplicates=0.3)


def causes(result):
    return {warning.cause for warning in result.quality.warnings}


def with_junk(**values):
    junk = ONE.records.drop_nulls()[[0] * 100].with_columns(
        id=pl.format("junk{}", pl.int_range(100)), **{name: pl.lit(x) for name, x in values.items()}
    )
    return lg.dedupe(pl.concat([ONE.records, junk]), **JOB)


@pytest.mark.parametrize("seed", range(3))
def test_households_are_not_claimed_to_be_people(seed):
    people = lg.datasets.two_files(3000, overlap=0.4, seed=seed)
    result = lg.link(
        people.a, people.b, id="id", compare={"surname": "name", "postcode": "exact", "street": "name"}
    )
    true, quality = result.evaluate(people.truth), result.quality
    assert "unsupported_links" in causes(result)
    assert quality.precision.low <= true.precision < 0.8
    assert quality.recall.low <= true.recall <= quality.recall.high


def test_identical_rows_with_a_placeholder_are_junk_throughout():
    result = with_junk(first_name="TEST", surname="PATIENT", birth_date="1970-01-01", postcode="1000001")
    assert not result.links["id_a"].str.starts_with("junk").any()
    assert "unsupported_links" not in causes(result)


def test_identical_rows_that_may_be_junk_link_under_an_interval_that_allows_for_it():
    result = with_junk(first_name="Mickey", surname="Mouse", birth_date="1928-11-18", postcode="1000001")
    assert result.links["id_a"].str.starts_with("junk").sum() == 100 * 99 / 2
    assert "unsupported_links" in causes(result)
    assert result.quality.precision.low <= result.evaluate(ONE.truth).precision < 0.3


@pytest.mark.parametrize("seed", range(3))
def test_matches_that_are_never_equal_in_their_best_field_are_found(seed):
    rng, count = np.random.default_rng(seed), 3000
    towns = rng.uniform(51, 54, (15, 2))[rng.integers(15, size=count)] + rng.normal(0, 0.02, (count, 2))
    names = np.where(
        rng.random(count) < 0.5, rng.choice(["Corner", "Market", "Station"], count), ONE.records["surname"]
    )
    shop = np.append(np.arange(count), np.arange(1000))
    places = towns[shop] + rng.normal(0, 0.0002, (len(shop), 2))
    shops = pl.DataFrame({"name": names[shop].tolist(), "lat": places[:, 0], "lon": places[:, 1]})
    result = lg.dedupe(shops, compare={"name": "name", "place": lg.Location(columns=["lat", "lon"])})
    assert result.evaluate(pl.DataFrame({"id": np.arange(len(shop)), "entity": shop})).f1 > 0.85


def test_a_lone_identifier_links_within_one_file():
    number = (pl.col("entity").hash(1) % 10**10).cast(pl.String)
    result = lg.dedupe(ONE.truth.select("id", number=number), id="id", compare={"number": "identifier"})
    assert result.evaluate(ONE.truth).f1 > 0.99


def test_an_equal_identifier_outweighs_differences_that_come_together():
    people = lg.datasets.two_files(4000, overlap=0.6)
    owner = pl.col("id").replace(people.truth["id_b"], people.truth["id_a"])
    a, b = (x.with_columns(number=(owner.hash(1) % 10**10).cast(pl.String)) for x in (people.a, people.b))
    changed = pl.int_range(pl.len()) < 60
    b = b.with_columns(
        pl.when(changed).then(pl.col(x).shuffle(1)).otherwise(x) for x in ("surname", "first_name")
    )
    result = lg.link(a, b, id="id", compare=JOB["compare"] | {"number": "identifier"})
    wanted = people.truth.filter(pl.col("id_b").is_in(b["id"].head(60).implode()))
    assert result.links.join(wanted, ["id_a", "id_b"]).height >= 0.85 * wanted.height


def test_variants_of_a_product_are_doubted_though_their_brand_is_equal():
    rng, words = np.random.default_rng(0), ONE.records["street"].drop_nulls().unique().sort().to_numpy()
    lines = zip(rng.choice(words[:30], 900), rng.choice(words, 900), rng.choice(words, 900), strict=True)
    rows = [(f"{b} {x} {y} {colour}", b) for b, x, y in lines for colour in ("black", "white", "red")]
    products = pl.DataFrame(rows + rows[::16], ["title", "brand"], orient="row")
    result = lg.dedupe(products, compare={"title": "text", "brand": lg.Name(role="own")})
    assert result.quality.links > 3 * len(rows[::16])
    assert "unsupported_links" in causes(result)
    assert result.quality.precision.low < 0.5
