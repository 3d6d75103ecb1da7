"""What adding, correcting, removing and refitting do to the units."""

import itertools

import polars as pl
import pytest

import linkgauge as lg
from registers import JOB, check_explained, f1, pairs, partition, person, until

ANNA = ("Annaliese", "Quartermain", "1961-03-14", "77001")


def unit_of(spine, id):
    return spine.units.filter(id=id)["unit"].item()


def test_a_new_register_has_the_units_of_link_many(people, original):
    result = lg.link_many(until(people, 9), unique=people.unique, **JOB)
    assert partition(original.units, "unit") == partition(result.clusters, "cluster")
    assert original.overlaps.equals(result.overlaps) and original.history.is_empty()
    assert original.quality.precision.estimate == pytest.approx(result.quality.precision.estimate, abs=1e-3)


def test_twelve_months_of_changes_are_all_explained_and_judged(tmp_path):
    held, events = [], set()
    for seed in range(2):
        people = lg.datasets.many_files(3_000, dependent=True, errors=2, seed=seed)
        spine, used = (
            lg.Register.create(tmp_path / str(seed), until(people, 1), unique=people.unique, **JOB),
            set(),
        )
        for month, source in itertools.product(range(2, 13), ("deaths", "admissions")):
            before, change = spine.units, spine.add(source, people.sources[source].filter(month=month))
            check_explained(before, after := spine.units, change.history, used)
            tables = [
                x.join(people.truth, ["source", "id"])
                for x in (after, after.join(before, ["source", "id"], "semi"))
            ]
            right, links, matches = (
                pairs(tables[0], *x) - pairs(tables[1], *x)
                for x in (["unit", "entity"], ["unit"], ["entity"])
            )
            assert change.quality.links == change.links.height == links
            quality = change.quality
            held += [
                x.low <= y <= x.high
                for x, y in ((quality.precision, right / links), (quality.recall, right / matches))
            ]
            assert "drift" not in [x.cause for x in quality.warnings]
            if change.needs_refit and month == 6:
                refitted = spine.refit()
                check_explained(after, spine.units, refitted.history, used)
        whole = lg.link_many(people.sources, unique=people.unique, **JOB)
        assert f1(spine.units, people.truth) > whole.evaluate(people.truth).f1 - 0.015
        for step in (spine.refit, lambda: spine.remove("census", people.sources["census"]["id"].head(300))):  # noqa: B023
            before, change = spine.units, step()
            check_explained(before, spine.units, change.history, used)
        events |= {*spine.history["event"]}
        assert set(spine.current(sorted(used)).drop_nulls()) == set(spine.units["unit"])
    assert events == {"merge", "split", "removed"} and sum(held) >= 0.93 * len(held)


@pytest.mark.parametrize("order", list(itertools.permutations(["census", "deaths", "admissions"]))[::2])
def test_one_source_at_a_time_is_as_good_as_all_at_once(people, order, tmp_path):
    first, *rest = order
    spine = lg.Register.create(tmp_path, {first: people.sources[first]}, unique=first in people.unique, **JOB)
    for name in rest:
        assert spine.add(name, people.sources[name], unique=name in people.unique).result
    whole = lg.link_many(people.sources, unique=people.unique, **JOB)
    assert f1(spine.units, people.truth) == pytest.approx(whole.evaluate(people.truth).f1, abs=0.005)


def test_a_refit_of_the_same_records_changes_no_id(spine):
    before, change = spine.units, spine.refit()
    assert spine.units.equals(before) and change.history.is_empty() and change.units.is_empty()
    assert change.result.quality.links == pairs(before, "unit")


def test_a_record_starts_a_unit_joins_one_or_shows_that_two_are_one(spine):
    first, surname, born, postcode = ANNA
    assert spine.add("admissions", person("x", first, surname, None, postcode)).started == 1
    assert spine.add("deaths", person("y", first, None, born, "88002")).started == 1
    older, newer = unit_of(spine, "x"), unit_of(spine, "y")
    change = spine.add("admissions", person("z", first, surname, born, "88002"))
    assert change.history.select("event", "unit", "successor").rows() == [("merge", newer, older)]
    assert change.units.rows() == [("deaths", "y", older, newer), ("admissions", "z", older, None)]
    assert spine.current([newer, 10**9]).to_list() == [older, None]
    assert spine.add("census", person("w", *ANNA)).units["unit"].item() == older

    spine.remove("census", "w")
    assert spine.remove("admissions", ["z"]).history["event"].to_list() == ["split"]
    assert {unit_of(spine, "x"), unit_of(spine, "y")} == {older, newer + 1}


def test_the_right_record_takes_a_relatives_place_but_a_copy_does_not(spine):
    spine.add("census", person("anna", *ANNA))
    spine.add("deaths", person("twin", "Beatrix", *ANNA[1:]))
    assert unit_of(spine, "twin") == (unit := unit_of(spine, "anna"))
    assert spine.add("deaths", person("own", *ANNA)).history["event"].to_list() == ["split"]
    assert spine.add("deaths", person("copy", *ANNA)).started == 1
    assert spine.units.filter(unit=unit)["id"].to_list() == ["anna", "own"]


def test_a_correction_moves_the_record_and_leaves_the_id(spine, people):
    spine.add("admissions", pl.concat([person("x", *ANNA), person("y", *ANNA)]))
    unit, other = unit_of(spine, "x"), people.sources["census"].drop_nulls().head(1)
    change = spine.correct("admissions", other.with_columns(id=pl.lit("x")))
    assert (change.corrected, change.added, change.history["event"].item()) == (1, 0, "split")
    assert (unit_of(spine, "y"), unit_of(spine, "x")) == (unit, unit_of(spine, other["id"].item()))
    with pytest.raises(lg.InputError, match="no record with 1 of these ids"):
        spine.correct("admissions", person("z", *ANNA))


def test_a_large_unit_merges_whole(spine):
    first, surname, born, postcode = ANNA
    spine.add("deaths", person("y", first, None, born, "88002"))
    spine.add("admissions", pl.concat(person(f"x{n}", first, surname, None, postcode) for n in range(50)))
    spine.add("census", person("z", first, surname, born, postcode))
    before, change = spine.units, spine.add("admissions", person("w", first, surname, born, "88002"))
    check_explained(before, spine.units, change.history, set())
    assert spine.units.filter(pl.col("id").str.contains("^[xz]"))["unit"].n_unique() == 1
    assert spine.units.filter(unit=unit_of(spine, "x0")).height >= 52


def test_adding_twice_changes_nothing(spine, extract, tmp_path):
    spine.add("admissions", extract)
    saved = (spine.path / "register.sqlite").read_bytes()
    extract.reverse().with_columns(pl.col("surname").str.to_uppercase()).write_csv(tmp_path / "again.csv")
    for table in (extract, tmp_path / "again.csv", extract.clear()):
        change = spine.add("admissions", table)
        assert (change.added, change.corrected, change.units.height) == (0, 0, 0)
    assert spine.add("new", extract.clear()).added == 0
    assert (spine.path / "register.sqlite").read_bytes() == saved


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda x: pl.concat([x, x.head(1)]), {}, "repeats an id"),
        (lambda x: x.with_columns(pl.col("id").shift()), {}, "is empty in 1"),
        (lambda x: x.drop("postcode"), {}, "no column 'postcode', which earlier extracts"),
        (lambda x: x.with_columns(birth_date="postcode"), {}, "does not hold dates"),
        (lambda x: x, {"missing": {"surnme": "X"}}, "'surnme' is no column"),
        (lambda x: x.with_columns(id=pl.lit("00a1")).head(1), {}, "only in leading zeros"),
        (lambda x: x, {"unique": True}, "cannot change"),
        (lambda x: x, {"derive": {"surname": pl.col("street")}}, "write 'surname' as SQL"),
    ],
)
def test_a_bad_extract_is_refused_whole(spine, original, extract, damage, options, message):
    with pytest.raises(lg.LinkgaugeError, match=message):
        spine.add("admissions", damage(extract), **options)
    assert spine.units.equals(original.units)
    assert spine.add("admissions", extract).added == extract.height


def test_removing_an_unknown_id_removes_nothing(spine, original):
    with pytest.raises(lg.InputError, match="first with number 2 in the list"):
        spine.remove("census", ["c1", "nobody"])
    assert spine.units.equals(original.units)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (pl.col("birth_date").shuffle(1), "agree with their links in 'birth_date'"),
        (pl.lit(None, pl.String).alias("postcode"), "have 'postcode'"),
        (pl.col("first_name", "surname", "postcode").str.reverse(), "were linked"),
    ],
)
def test_drift_is_named_and_shows_in_the_intervals(spine, people, damage, message):
    extract = people.sources["admissions"].filter(pl.col("month") > 9)
    change = spine.add("admissions", extract.with_columns(damage))
    assert change.needs_refit and any(message in x for x in spine.quality.warnings)
    assert (change.quality.recall.low, change.quality.recall.high) == (0, 1)
    spine.correct("admissions", extract)
    assert not spine.refit().needs_refit and f1(spine.units, people.truth) > 0.98


def test_newborns_are_no_drift(spine, people):
    born = (
        people.sources["census"]
        .head(400)
        .with_columns(
            pl.col("first_name").reverse(),
            birth_date=pl.lit("2031-05-0") + (pl.int_range(pl.len()) % 9 + 1).cast(str),
        )
    )
    change = spine.add("census", born.with_columns(id="new" + pl.col("id")))
    assert change.started > 350 and not change.needs_refit


def test_ids_that_restart_and_a_mistyped_source_are_refused(spine, people, extract):
    known = until(people, 9)["admissions"]["id"].head(extract.height)
    with pytest.raises(lg.InputError, match="differ from it in most fields"):
        spine.add("admissions", extract.with_columns(known))
    with pytest.raises(lg.SpecError, match="Write 'admissions'"):
        spine.add("Admission", extract)
    with pytest.raises(lg.SpecError, match="not a DataFrame"):
        spine.add(extract, "admissions")


def test_twins_that_passed_for_one_part_when_their_own_records_come(spine):
    twins = [person(x, x, *ANNA[1:]) for x in ("Annaliese", "Beatrix")]
    spine.add("admissions", pl.concat(twins))
    assert spine.units.filter(pl.col("id").is_in(["Annaliese", "Beatrix"]))["unit"].n_unique() == 1
    change = spine.add("census", pl.concat(twins))
    assert sorted(change.links.select("id_a", "id_b").rows()) == [("Annaliese",) * 2, ("Beatrix",) * 2]


def test_ids_that_were_numbers_stay_numbers(people, tmp_path):
    sources = {x: y.with_columns(id=pl.int_range(pl.len())) for x, y in until(people, 3).items()}
    spine = lg.Register.create(tmp_path, sources, unique=people.unique, **JOB)
    change = spine.add(
        "deaths", pl.concat([person("0", *ANNA), person("90000", "Zed", "Young", "1990-01-02", "5")])
    )
    assert (change.corrected, change.added, spine.units["id"].dtype) == (1, 1, pl.Int64)


def test_a_small_new_source_is_linked_unjudged_until_a_refit(spine, extract):
    renamed = extract.rename({"first_name": "Forename", "birth_date": "DOB", "postcode": "c4"})
    change = spine.add("clinic", renamed.drop("sex"), derive={"postcode": "c4"})
    assert change.result is None and change.needs_refit and change.quality.precision.low == 0
    assert change.quality.linked_share_a > 0.8
    assert any("has no values of 'sex'." in x for x in change.quality.warnings)
    assert spine.add("clinic", person("x", *ANNA)).added == 1
