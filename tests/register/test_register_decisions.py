import polars as pl
import pytest

import linkgauge as lg
from registers import JOB, check_explained, person, until
from reviewing import said

ANNA = ("Annaliese", "Quartermain", "1961-03-14", "77001")


def together(spine, *ids):
    return spine.units.filter(pl.col("id").is_in(ids))["unit"].n_unique() == 1


def test_decisions_hold_through_adds_corrections_removals_and_refits(spine, people):
    spine.add(
        "admissions",
        pl.concat([person("x", *ANNA), person("y", *ANNA), person("z", "Bo", "Li", "2001-01-02", "1")]),
    )
    before = spine.units
    change = spine.decide(said(("x", "y", "no"), ("z", "y", "yes")))
    check_explained(before, spine.units, change.history, set())
    steps = (
        lambda: None,
        lambda: spine.add("census", person("bridge", *ANNA)),
        lambda: spine.correct("admissions", person("y", *ANNA[:3], "77002")),
        lambda: spine.remove("admissions", until(people, 9)["admissions"]["id"].head(50)),
        spine.refit,
    )
    for step in steps:
        step()
        assert together(spine, "y", "z") and not together(spine, "x", "y")
    assert spine.decisions.select("id_a", "id_b").n_unique() == 2
    spine.decide(said(("z", "y", "no")))
    assert not together(spine, "y", "z")
    spine.remove("admissions", ["y"])
    assert spine.decisions.is_empty()


def test_an_extract_can_come_with_its_decisions(spine):
    spine.add("census", person("x", *ANNA))
    change = spine.add("deaths", person("y", *ANNA), known=said(("x", "y", "no")))
    assert change.started == 1 and change.history.is_empty()


def test_a_contradiction_changes_nothing(spine, original):
    with pytest.raises(lg.InputError, match="two records of a unique source"):
        spine.decide(said(("c1", "c2", "yes")))
    assert spine.units.equals(original.units) and spine.decisions.is_empty()


def test_a_new_register_takes_known_ids(people, tmp_path):
    sources = {x: y.join(people.truth.drop("source"), "id") for x, y in until(people, 3).items()}
    sources = {x: y.with_columns(pl.col("entity") + 500_001) for x, y in sources.items()}
    spine = lg.Register.create(tmp_path, sources, unique=people.unique, known="entity", **JOB)
    for _ in range(2):
        units = spine.units.join(people.truth, ["source", "id"])
        assert units.n_unique(["unit", "entity"]) == units["unit"].n_unique() == units["entity"].n_unique()
        spine.refit()
