import sys

import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import linkgauge as lg
from awkward import COMPARE, A, B, assert_links_as_clean, clean_weights, link, run_command, weights
from linkgauge.tables.read import read_table

TYPED = A.with_columns(pl.col("birth_date").str.to_date(), pl.col("postcode").cast(pl.Int64))


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return path


@pytest.mark.parametrize(
    ("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16"), ("|", "utf-8-sig"), (",", "utf-8")]
)
def test_a_resaved_csv(tmp_path, separator, encoding):
    text = A.rename(lambda name: f" {name.upper()} ").write_csv(separator=separator, line_terminator="\r\n")
    (tmp_path / "a.csv").write_bytes(f"Extract of 2020\r\n\r\n{text}\r\n{separator * 5}\r\n".encode(encoding))
    assert_links_as_clean(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.parquet", pl.DataFrame.write_parquet),
        ("a.feather", pl.DataFrame.write_ipc),
        ("a.xlsx", pl.DataFrame.write_excel),
        ("a.dta", pyreadstat.write_dta),
        ("a.sav", pyreadstat.write_sav),
        ("a.xpt", pyreadstat.write_xport),
        ("a.sas7bdat", pyreadstat.write_sas7bdat),
    ],
)
def test_typed_formats_with_postcodes_that_lost_their_zeros(tmp_path, name, write):
    write(TYPED, tmp_path / name)
    assert_links_as_clean(tmp_path / name)
    (tmp_path / name).write_text("not such a file")
    with pytest.raises(lg.InputError, match=f"{name} cannot be read"):
        link(tmp_path / name)


def test_an_untidy_workbook(tmp_path):
    mixed = [
        typed if at % 2 else text for at, (typed, text) in enumerate(zip(TYPED.rows(), A.rows(), strict=True))
    ]
    rows = [(*row[:4], text[4], row[5]) for row, text in zip(mixed, A.rows(), strict=True)]
    people = [
        [],
        ["Extract"],
        [],
        [name.title().replace("_", " ") for name in A.columns],
        *rows[:9],
        [],
        *rows[9:],
    ]
    assert_links_as_clean(workbook(tmp_path / "a.xlsx", empty=[], notes=[["id"], ["A key"]], people=people))


def test_cells_keep_their_type_under_a_title(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", one=[[], ["Title"], ["n", "text", "x"], [1, "1", 1.5], [2, "2", "NA"]]
    )
    assert read_table(path, name="a", columns=None).rows() == [(1, "1", "1.5"), (2, "2", "NA")]


def test_number_cells_keep_their_digits_and_rows(tmp_path):
    rows = [("a", 51.123456789012), ("b", None), ("c", 2.0)]
    path = workbook(tmp_path / "a.xlsx", one=[["id", "x"], rows[0], [], *rows[1:]])
    assert read_table(path, name="a", columns=None).rows() == rows


def test_two_sheets_that_fit_need_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", old=[B.columns, *B.rows()], new=[A.columns, *A.rows()])
    with pytest.raises(lg.InputError, match=r"more than one sheet.*a\.xlsx#old"):
        link(path)
    with pytest.raises(lg.InputError, match="nearest is 'new'"):
        link(f"{path}#nw")
    assert weights(link(f"{path}#new").links) == clean_weights()


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_value_labels_and_user_missing_values(tmp_path, suffix):
    frame, path = A.to_pandas(), tmp_path / f"a.{suffix}"
    assert frame["sex"].isna().any()
    unknown = 9 if suffix == "sav" else "a"
    frame["sex"] = [{"M": 1, "F": 2}.get(sex, unknown) for sex in frame["sex"]]
    missing = {"missing_ranges" if suffix == "sav" else "missing_user_values": {"sex": [unknown]}}
    labels = {"sex": {1: "M", 2: "F", unknown: "Refused"}}
    getattr(pyreadstat, f"write_{suffix}")(frame, path, variable_value_labels=labels, **missing)
    assert_links_as_clean(path)


@pytest.mark.parametrize(
    ("name", "module", "extra"), [("a.xlsx", "fastexcel", "excel"), ("a.dta", "pyreadstat", "stats")]
)
def test_an_absent_library_is_named(tmp_path, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / name).touch()
    with pytest.raises(lg.InputError, match=rf"linkgauge\[{extra}\]"):
        link(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (A.head(2).write_csv() + "x,y\n", "a.csv, line 4"),
        (A.head(2).write_csv() + "x,,,,,,y\n", "a.csv, line 4"),
        (A.rename({"surname": "surnme"}).write_csv(), "no column 'surname'. The nearest is 'surnme'"),
        (A[[0, 1, 0]].write_csv(), "'id' repeats an id, in data rows 1 and 3"),
        (A.head(1).with_columns(id=None).write_csv(), "'id' is empty"),
        (A.with_columns(birth_date=pl.lit("03/04/1980")).write_csv(), "Give the format"),
        (None, "There is no file"),
    ],
    ids=["short", "long", "column", "id twice", "no id", "date order", "file"],
)
def test_refusals_reach_both_interfaces(tmp_path, capsys, text, message):
    if text:
        (tmp_path / "a.csv").write_text(text, "utf-8")
    assert run_command(tmp_path / "a.csv")[0] == 1
    assert message in capsys.readouterr().err
    with pytest.raises(lg.InputError, match=message):
        link(tmp_path / "a.csv")


@pytest.mark.parametrize("rows", [0, 1])
def test_tiny_files_give_the_usual_columns(tmp_path, rows):
    A.head(rows).write_csv(tmp_path / "a.csv")
    status, out = run_command(tmp_path / "a.csv")
    links = pl.read_parquet(out / "links.parquet")
    assert (status, links.columns) == (0, ["id_a", "id_b", "weight", "probability", "pass_number"])
    assert links.height <= rows


def test_ids_come_back_unchanged(tmp_path):
    a, b = A.with_columns(id=pl.int_range(pl.len()) + 2**60), B.with_columns(id="00" * 30 + pl.col("id"))
    a.write_parquet(tmp_path / "a.parquet")
    links = pl.read_parquet(run_command(tmp_path / "a.parquet", b)[1] / "links.parquet")
    assert links.height and set(links["id_a"]) <= set(a["id"]) and set(links["id_b"]) <= set(b["id"])
    same = link(A, A).links
    assert same.height and same["id_a"].equals(same["id_b"])


@pytest.mark.parametrize("name", ["*", "^x$"])
@pytest.mark.parametrize("column", ["id", "surname", "birth_date", "sex"])
def test_names_that_polars_takes_for_patterns(tmp_path, name, column):
    A.rename({column: name}).write_csv(tmp_path / "a.csv")
    compare = {name if label == column else label: kind for label, kind in COMPARE.items()}
    options = {"id": name} if column == "id" else {"missing": {name: ["?"]}}
    result = link(tmp_path / "a.csv", B.rename({column: name}), compare=compare, **options)
    result.save(tmp_path / "out")
    assert weights(result.links) == clean_weights()
