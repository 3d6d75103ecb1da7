import math

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg
from linkgauge.datasets import BLOCK, COMPARE

FIELD = lg.Exact(m=[0.9, 0.1], u=[0.001, 0.999], frequencies=False)
AGREE, DISAGREE = math.log(900), math.log(0.1 / 0.999)
MODEL = lg.Model({"name": FIELD, "town": FIELD, "year": FIELD})
ANN, BOB, CAT = ("ann", "ayr", 1950), ("bob", "bath", 1960), ("cat", "cork", 1970)
PEOPLE = lg.datasets.two_files(1500)
JOB = {"id": "id", "compare": COMPARE, "block": BLOCK}


def table(*rows):
    return pl.DataFrame(rows, {"name": pl.String, "town": pl.String, "year": pl.Int64}, orient="row")


def pairs(frame):
    return sorted(frame.select("id_a", "id_b").rows())


def linked(a, b, **options):
    return pairs(lg.link(a, b, model=MODEL, **options).links)


def assert_same(result, other):
    assert_frame_equal(result.candidates, other.candidates, rel_tol=0, abs_tol=1e-9)
    assert pairs(result.links) == pairs(other.links)
    for name in ("precision", "recall", "link_rate", "matches"):
        figures = [vars(getattr(each.quality, name)) for each in (result, other)]
        assert figures[0] == pytest.approx(figures[1], rel=0, abs=1e-9)


@pytest.fixture(scope="module")
def fitted():
    return lg.link(PEOPLE.a, PEOPLE.b, **JOB, threads=2)


def test_weights_add_over_fields_and_missing_weighs_nothing():
    result = lg.link(table(ANN, BOB, CAT), table(("cat", None, 1970), ANN, ("bob", "bath", 1)), model=MODEL)
    weights = {(a, b): weight for a, b, weight, *_ in result.links.rows()}
    assert weights == pytest.approx({(0, 1): 3 * AGREE, (1, 2): 2 * AGREE + DISAGREE, (2, 0): 2 * AGREE})


def test_a_fitted_model_finds_the_people(fitted):
    right = fitted.links.join(PEOPLE.truth, on=["id_a", "id_b"]).height
    assert right > 0.95 * max(fitted.links.height, PEOPLE.truth.height)
    assert fitted.quality.precision.estimate == pytest.approx(right / fitted.links.height, abs=0.025)
    assert fitted.links["id_a"].is_unique().all() and fitted.links["id_b"].is_unique().all()


def test_threads_change_nothing(fitted):
    assert_same(lg.link(PEOPLE.a, PEOPLE.b, **JOB, threads=1), fitted)


def test_row_order_changes_nothing(fitted):
    shuffled = [file.sample(fraction=1, shuffle=True, seed=5) for file in (PEOPLE.a, PEOPLE.b)]
    assert_same(lg.link(*shuffled, **JOB), fitted)


@pytest.mark.parametrize("form", ["csv", "parquet", "pandas", "arrow", "lazy"])
def test_every_form_of_table_gives_the_same_result(form, fitted, tmp_path):
    def convert(frame, name):
        if form in ("csv", "parquet"):
            getattr(frame, f"write_{form}")(path := tmp_path / f"{name}.{form}")
            return path
        return getattr(frame, "lazy" if form == "lazy" else f"to_{form}")()

    assert_same(lg.link(convert(PEOPLE.a, "a"), convert(PEOPLE.b, "b"), **JOB), fitted)


def test_a_saved_model_gives_the_same_result(fitted, tmp_path):
    fitted.model.save(tmp_path / "model.json")
    assert_same(lg.link(PEOPLE.a, PEOPLE.b, id="id", model=tmp_path / "model.json"), fitted)


def test_blocking_looks_at_any_rule_once_and_never_on_missing():
    a, b = table(ANN, BOB, ("cat", None, 1970)), table(ANN, ("bob", "ely", 1960), ("cat", None, 1970))
    assert linked(a, b, block=[["town"]]) == [(0, 0)]
    assert pairs(lg.link(a, b, model=MODEL, block=[["town"], ["name"]]).candidates) == linked(a, b)


def test_derived_columns_rename_and_build_on_each_other():
    b = pl.DataFrame({"called": ["bob", "ann"], "town": ["bath", "ayr"], "age": ["40", "50"]})
    derive_b = {"name": pl.col("called"), "year": "2000 - age"}
    options = {"derive_b": derive_b, "derive": {"initial": "left(name, 1)"}, "block": [["initial"]]}
    links = lg.link(table(ANN, BOB), b, model=MODEL, **options).links
    assert pairs(links) == [(0, 1), (1, 0)]
    assert links["weight"].to_list() == pytest.approx([3 * AGREE] * 2)


def test_the_id_can_be_derived():
    assert linked(table(ANN), table(ANN), id="key", derive={"key": "upper(name)"}) == [("ANN", "ANN")]


@pytest.mark.parametrize("code", ["soundex(name)", "metaphone(name)", lg.phonetic("name", "cologne")])
def test_blocking_on_a_phonetic_code(code):
    a, b = table(("Smith", "ayr", 1), ("Lee", "ely", 2)), table(("Smyth", "ayr", 1), ("Orr", "ely", 2))
    assert linked(a, b, derive={"sound": code}, block=[["sound"]]) == [(0, 0)]


def test_missing_codes_weigh_nothing():
    file = table(("ann", "Unknown", 9999), BOB)
    result = lg.link(file, file, model=MODEL, missing={"town": ["UNKNOWN"], "year": range(9998, 10_000)})
    assert result.links["weight"].to_list() == pytest.approx([3 * AGREE, AGREE])


def test_where_compares_text_dates_as_dates():
    a = table(ANN, BOB, CAT).with_columns(died=pl.Series(["2 Jan 2021", "9 Dec 2019", None]))
    b = table(ANN, BOB, CAT).with_columns(seen=pl.lit("2020-06-30"))
    assert linked(a, b, where="a_died >= b_seen") == [(0, 0)]
    assert linked(a, b, where="a_died < '2020-01-01' and b_seen > date '2020-01-01'") == [(1, 1)]


def test_a_known_overlap_is_the_number_of_matches():
    assert lg.link(PEOPLE.a, PEOPLE.b, **JOB, overlap=0.8).quality.matches == lg.Estimate(1200, 1200, 1200)


def test_cardinality_lets_one_side_repeat():
    events, persons = table(ANN, ANN, BOB), table(ANN, BOB)
    assert linked(events, persons, cardinality="many:1") == [(0, 0), (1, 0), (2, 1)]
    assert linked(persons, events, cardinality="1:many") == [(0, 0), (0, 1), (1, 2)]


def test_identical_records_are_a_reported_tie():
    result = lg.link(table(ANN, ANN, BOB), table(ANN, ANN, BOB), model=MODEL)
    tied = result.candidates.filter(pl.col("id_a") < 2)
    assert tied["probability"].to_list() == pytest.approx([tied["probability"][0]] * 4)
    assert pairs(result.links) == [(2, 2)]
    assert any("tied" in warning for warning in result.quality.warnings)


def test_a_tie_among_many_records_is_not_certain(fitted):
    best = fitted.links.row(0)
    files = [
        pl.concat([file, file.filter(id=original).with_columns(id=pl.lit("copy"))])
        for file, original in zip((PEOPLE.a, PEOPLE.b), best, strict=False)
    ]
    tied = lg.link(*files, **JOB).candidates.filter(pl.col("id_a").is_in([best[0], "copy"]))
    assert tied["probability"].top_k(4).to_list() == pytest.approx([0.5] * 4, abs=0.05)


@pytest.mark.parametrize("options", [{"model": MODEL}, {"compare": dict.fromkeys(MODEL.compare, "name")}])
@pytest.mark.parametrize(("a", "b"), [([], []), ([], [ANN]), ([ANN], []), ([ANN], [BOB])])
def test_nothing_to_link(a, b, options, tmp_path):
    result = lg.link(table(*a), table(*b), block=[["town"]], **options)
    assert result.links.columns == ["id_a", "id_b", "weight", "probability", "pass_number"]
    assert (result.links.height, result.unlinked.height) == (0, len(a) + len(b))
    assert result.quality.precision == lg.Estimate() and result.quality.warnings
    result.save(tmp_path)
    assert lg.load(tmp_path).quality == result.quality


def test_one_row_each():
    assert linked(table(ANN), table(ANN)) == [(0, 0)]
    result = lg.link(table(ANN), table(ANN), compare=dict.fromkeys(MODEL.compare, "exact"))
    assert any("too few records" in warning for warning in result.quality.warnings)


def test_nobody_in_common():
    people = lg.datasets.two_files(1500, overlap=0, households=False)
    result = lg.link(people.a, people.b, **JOB)
    assert result.links.height <= 3 and "nan" not in repr(result)
    assert any("nobody in common" in warning for warning in result.quality.warnings)


@pytest.mark.parametrize("progress", [True, False, None])
def test_progress_bars_show_when_asked_for(progress, capsys):
    linked(table(ANN), table(ANN), progress=progress)
    assert ("Comparing" in capsys.readouterr().err) == bool(progress)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"blok": []}, lg.SpecError, "nearest is 'block'"),
        ({"compare": {}}, lg.SpecError, "at least one field"),
        ({"compare": {"nme": "name"}}, lg.InputError, "'nme'.*'name'"),
        ({"compare": {"name": "date"}}, lg.InputError, "'name'"),
        ({"compare": {"name": "number"}}, lg.InputError, "'name'"),
        ({"compare": {f"f{n}": {"columns": ["name"]} for n in range(41)}}, lg.LimitError, "limit is 40"),
        ({"block": ["name", "town"]}, lg.SpecError, "list of rules"),
        ({"block": [["twn"]]}, lg.InputError, "'twn'.*'town'"),
        ({"id": "town"}, lg.InputError, "'town' repeats an id, in data rows 1 and 2"),
        ({"id": "year"}, lg.InputError, "'year' is empty.*row 2"),
        ({"id": ["name"]}, lg.SpecError, "one for each file"),
        ({"min_probability": 0.5, "min_precision": 0.9}, lg.SpecError, "not both"),
        ({"min_precision": 99}, lg.SpecError, "from 0 to 1"),
        ({"overlap": math.nan}, lg.SpecError, "from 0 to 1"),
        ({"overlap": 10**400}, lg.SpecError, "from 0 to 1"),
        ({"cardinality": "n:m"}, lg.SpecError, "'many:1'"),
        ({"threads": 0}, lg.SpecError, "threads"),
        ({"seed": -1}, lg.SpecError, "seed"),
        ({"where": "year > 1"}, lg.SpecError, "a_year or b_year"),
        ({"where": "a_year >"}, lg.SpecError, "not SQL"),
        ({"where": "a_year + b_year"}, lg.SpecError, "true or false"),
        ({"where": "a_yer > 1"}, lg.InputError, "'yer'"),
        ({"derive": {"name": "soundex(name, town)"}}, lg.SpecError, "number of columns"),
        ({"derive": {"name": "town * 2"}}, lg.SpecError, "cannot be derived"),
        ({"derive": {"name": pl.struct("town")}}, lg.InputError, "'name'"),
        ({"missing": {"twn": ["x"]}}, lg.InputError, "'twn'"),
        ({"missing": {"town": [{"x": 1}]}}, lg.SpecError, "missing.town"),
        ({"model": 3}, lg.SpecError, "must be a Model"),
        ({"model": "absent.json"}, lg.InputError, "absent.json"),
        ({"model": MODEL}, lg.SpecError, "compare differs"),
        ({"block": table(ANN, BOB)}, lg.SpecError, "must be a list"),
    ],
)
def test_bad_input_is_one_typed_line(options, error, message):
    file = table(ANN, ("bob", "ayr", None))
    with pytest.raises(error, match=message) as raised:
        lg.link(file, file, **{"compare": {"name": "name"}} | options)
    assert "\n" not in str(raised.value)


def test_a_rule_with_too_many_pairs_is_refused():
    file = pl.select(town=pl.repeat("ayr", 710_000))
    with pytest.raises(lg.LimitError, match=r"\['town'\] gives 504,100,000,000 pairs"):
        lg.link(file, file, compare={"town": "exact"}, block=[["town"]])
