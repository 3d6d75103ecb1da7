"""The assumptions are the user's to vary, and the model keeps within its cardinality."""

import polars as pl
import pytest

import linkgauge as lg

JOB = {"id": "id", "compare": lg.datasets.COMPARE, "block": lg.datasets.BLOCK}
PEOPLE = lg.datasets.two_files(3000, overlap=0.5, repeats=0.3)


def test_assumptions_change_the_result_and_are_saved(tmp_path):
    usual = lg.link(PEOPLE.a, PEOPLE.b, **JOB)
    wary = lg.link(PEOPLE.a, PEOPLE.b, **JOB, assumptions={"coincidence": 50})
    assert wary.quality.links < usual.quality.links
    wary.save(tmp_path)
    assert lg.Model.load(tmp_path).assumptions == lg.Assumptions(coincidence=50)
    assert lg.link(PEOPLE.a, PEOPLE.b, id="id", model=tmp_path).quality == wary.quality


@pytest.mark.parametrize("given", [{"move": 0.1}, {"moves": 0}, {"moves": "few"}, 0.1])
def test_bad_assumptions_are_refused(given):
    with pytest.raises(lg.SpecError):
        lg.link(PEOPLE.a, PEOPLE.b, **JOB, assumptions=given)


def test_a_record_has_at_most_one_partner_in_all():
    candidates = lg.link(PEOPLE.a, PEOPLE.b, **JOB).candidates
    for side in ("id_a", "id_b"):
        assert candidates.group_by(side).agg(pl.sum("probability"))["probability"].max() <= 1 + 1e-9


def test_events_on_both_sides_all_link():
    one = lg.datasets.one_file(6000, duplicates=0.6)
    a, b = one.records[::2], one.records[1::2]
    result = lg.link(a, b, **JOB, cardinality="many:many")
    true = result.evaluate(one.truth)
    assert result.links["id_a"].is_duplicated().any()
    assert result.links["id_b"].is_duplicated().any()
    assert true.f1 > 0.97
    assert result.quality.recall.low <= true.recall <= result.quality.recall.high


def test_one_field_links_what_is_plainly_the_same():
    people = lg.datasets.two_files(2000, overlap=0.7)
    derive = {"all": "concat_ws(' ', first_name, surname, birth_date)"}
    result = lg.link(people.a, people.b, id="id", derive=derive, compare={"all": "exact"})
    true = result.evaluate(people.truth)
    assert true.precision > 0.98
    assert result.quality.links > 700
    assert result.quality.recall.low <= true.recall <= result.quality.recall.high


def test_a_sample_without_blocking_shows_what_the_rules_hide():
    people = lg.datasets.two_files(3000, overlap=0.8)
    moved = pl.when(pl.int_range(pl.len()) % 2 == 0).then("postcode").otherwise(pl.col("postcode").shuffle(1))
    result = lg.link(people.a, people.b.with_columns(postcode=moved), **JOB | {"block": [["postcode"]]})
    assert "blocking_loss" in [warning.cause for warning in result.quality.warnings]
    assert result.quality.recall.low <= result.evaluate(people.truth).recall <= result.quality.recall.high
