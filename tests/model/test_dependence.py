"""The estimates hold where fields are not independent, files repeat units, and blocking loses matches."""

import numpy as np
import polars as pl
import pytest

import linkgauge as lg

JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}


def assert_holds(result, truth, precision=0.01, recall=0.02):
    true, quality = result.evaluate(truth), result.quality
    assert quality.precision.estimate == pytest.approx(true.precision, abs=precision)
    assert quality.recall.estimate == pytest.approx(true.recall, abs=recall)
    assert quality.precision.low <= true.precision <= quality.precision.high
    assert quality.recall.low <= true.recall <= quality.recall.high
    return true


def test_relatives_are_not_linked_at_low_overlap():
    people = lg.datasets.two_files(20_000, overlap=0.05, dependent=True)
    assert assert_holds(lg.link(people.a, people.b, **JOB), people.truth, 0.02, 0.04).precision > 0.96


def test_nobody_in_common():
    people = lg.datasets.two_files(20_000, overlap=0)
    result = lg.link(people.a, people.b, **JOB)
    assert result.quality.links < 20
    assert any("nobody in common" in warning for warning in result.quality.warnings)


def test_matches_that_blocking_loses_lower_the_recall():
    people = lg.datasets.two_files(20_000, errors=2)
    result = lg.link(people.a, people.b, **JOB | {"block": [["postcode"], ["birth_date", "first_name"]]})
    assert assert_holds(result, people.truth, recall=0.03).recall < 0.93


def test_a_field_given_twice_adds_no_confidence():
    people = lg.datasets.two_files(10_000, overlap=0.3)
    compare = {"first_name": "name", "surname": "name", "sex": "exact", "postcode": "exact"}
    twice = compare | {"again": lg.Exact(columns=["postcode"]), "sound": "exact"}
    result = lg.link(people.a, people.b, id="id", compare=twice, derive={"sound": "soundex(surname)"})
    true, quality = result.evaluate(people.truth), result.quality
    assert quality.precision.low <= true.precision <= quality.precision.high
    assert quality.precision.estimate == pytest.approx(true.precision, abs=0.02)
    assert quality.recall.estimate == pytest.approx(true.recall, abs=0.05)


def test_a_file_that_repeats_units_is_linked_once_per_unit():
    people = lg.datasets.two_files(10_000, overlap=0.5, repeats=0.3)
    result = lg.link(people.a, people.b, **JOB)
    units = people.truth["id_a"].n_unique()
    assert result.links.join(people.truth, on=["id_a", "id_b"]).height > 0.97 * units
    assert result.links["id_a"].is_unique().all()
    assert result.quality.matches.estimate == pytest.approx(units, rel=0.02)
    assert any(warning.startswith("b repeats units") for warning in result.quality.warnings)


def test_an_event_file_links_every_event():
    people = lg.datasets.two_files(10_000, overlap=0.5, repeats=0.3)
    result = lg.link(people.a, people.b, **JOB, cardinality="1:many")
    assert assert_holds(result, people.truth).recall > 0.97
    assert not any("repeats" in warning for warning in result.quality.warnings)


def test_weak_fields_say_so():
    rng = np.random.default_rng(1)
    a, b = (pl.DataFrame(rng.integers(12, size=(2000, 3)), ["x", "y", "z"]) for _ in "ab")
    quality = lg.link(
        a, pl.concat([a.head(600), b.tail(1400)]), compare=dict.fromkeys("xyz", "exact")
    ).quality
    assert quality.warnings
    assert quality.matches.low <= 600 <= quality.matches.high


def test_households_are_not_merged_when_every_personal_field_is_a_code():
    people = lg.datasets.one_file(15_000, duplicates=0.05)
    derive = {"year": "left(birth_date, 4)", "month": "substr(birth_date, 6, 2)"}
    compare = {"surname": "name"} | dict.fromkeys(["sex", "year", "month", "postcode"], "exact")
    result = lg.dedupe(people.records, id="id", compare=compare, derive=derive)
    true = result.evaluate(people.truth)
    assert true.precision > 0.75
    assert result.quality.precision.low <= true.precision <= result.quality.precision.high
