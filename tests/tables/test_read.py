import datetime
import subprocess
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from linkgauge.base.errors import InputError, SpecError
from linkgauge.tables.read import describe, read_table
from linkgauge.tables.values import as_text

COLUMNS = ["id", "surname", "postcode"]
ROWS = [
    ("#1", "'t Hart", "00501"),
    ("2", "Null", "Flat #4"),
    ("3", "NA", None),
    ("4", "None", "007"),
    ("5", "Muñoz", "N/A"),
]
PEOPLE = pl.DataFrame(ROWS, schema=COLUMNS, orient="row")


def read(source, columns=COLUMNS, **options):
    return read_table(source, name="a", columns=columns, **options)


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8", name="people.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_dialect_gives_the_same_table(write, separator, newline, encoding):
    text = PEOPLE.write_csv(separator=separator, line_terminator=newline)
    assert read(write(text, encoding)).equals(PEOPLE)


@pytest.mark.parametrize(
    "name", ["José", "Ñ", "王小明", "Пётр", "محمد", "ÉÈÀ§±", "O\u2019Neil", "Nguyễn", "Šárka"]
)
@pytest.mark.parametrize("plain_rows", [0, 3000])
def test_utf8_is_never_taken_for_another_encoding(write, name, plain_rows):
    text = "id,name\n" + "x#1,~A1/|\n" * plain_rows + f"1,{name}\n"
    assert read(write(text), ["name"])["name"][-1] == name


def test_a_given_encoding_is_used_and_checked(write):
    path = write("name\n" + "Пётр", "cp1251")
    assert read(path, ["name"], encoding="cp1251").item() == "Пётр"
    with pytest.raises(InputError, match=r"people\.csv is not utf-8"):
        read(path, ["name"], encoding="utf-8")
    with pytest.raises(SpecError, match="Unknown encoding"):
        read(path, ["name"], encoding="utf-99")


def test_titles_empty_rows_and_header_spelling_change_nothing(write):
    body = PEOPLE.write_csv(separator=";", include_header=False)
    path = write(
        f'Clinic "extract, by id, 2020, final\nid\n\n;;\n ID ;Surname; POSTCODE\n\n{body};;\n  \n;\n'
    )
    assert read(path).equals(PEOPLE)


def test_without_wanted_names_the_header_is_the_first_full_line(write):
    table = read(write("Extract;;\nid;x;name\n1;;Lee, Ann\n"), None)
    assert table.to_dicts() == [{"id": "1", "x": None, "name": "Lee, Ann"}]


def test_a_record_with_only_unwanted_values_keeps_its_row(write):
    assert read(write("id,name\n1,\n2,Ann\n"), ["name"])["name"].to_list() == [None, "Ann"]


def test_quoted_values_hold_separators_quotes_and_line_breaks(write):
    table = read(write('"id","name"\n1,"Lee, ""Al""\nJr"\n2,5\'10"\n'), ["name"])
    assert table["name"].to_list() == ['Lee, "Al"\nJr', "5'10\""]


@pytest.mark.parametrize(("row", "cells"), [("2,Bo", 2), ("2,Bo,1,2", 4)])
def test_a_ragged_row_is_refused_with_its_line(write, row, cells):
    path = write(f'Title\nid,surname,postcode\n1,"A\nB",1\n\n{row}\n3,Cy,3\n')
    with pytest.raises(InputError, match=rf"people\.csv, line 6: .* 3 cells but this row has {cells}"):
        read(path)


@pytest.mark.parametrize("rest", ["3,Cy\n", '3,"Cy"\n4,Di\n'])
def test_an_unclosed_quote_cannot_swallow_rows(write, rest):
    with pytest.raises(InputError, match="line 3: a quoted value"):
        read(write(f'id,name\n1,Al\n2,"Bo\n{rest}'), ["id", "name"])


@pytest.mark.parametrize("text", ["", "\n", "id,surname,postcode", "id,surname,postcode\n\n"])
def test_an_empty_file_has_the_usual_columns(write, text):
    table = read(write(text))
    assert (table.height, table.schema) == (0, PEOPLE.schema)


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.clone,
        pl.DataFrame.lazy,
        pl.DataFrame.to_arrow,
        pl.DataFrame.to_pandas,
        lambda table: table.to_arrow().to_reader(),
        lambda table: table.to_pandas().astype(object),
        lambda table: table.to_pandas().astype("category"),
        lambda table: table.to_pandas().set_index("id"),
        lambda table: table.to_pandas().set_index("id", drop=False),
        lambda table: table.to_pandas().set_index(["id", "surname"]),
    ],
)
def test_tables_in_memory_match_the_csv(convert):
    assert pl.DataFrame([as_text(column) for column in read(convert(PEOPLE))]).equals(PEOPLE)


def test_awkward_pandas_columns():
    frame = pd.DataFrame(
        {
            "mixed": [800, "x", float("nan"), None],
            "dates": [datetime.date(1984, 3, 7), "unknown", pd.NaT, pd.NA],
            "huge": [2**70, 1, None, None],
            "codes": pd.Categorical([1, 2, None, None]),
            7: pd.PeriodIndex(["1984-03", "1984-04", None, None], freq="M"),
        }
    )
    assert {column.name: as_text(column).to_list() for column in read(frame, None)} == {
        "mixed": ["800", "x", None, None],
        "dates": ["1984-03-07", "unknown", None, None],
        "huge": [str(2**70), "1", None, None],
        "codes": ["1", "2", None, None],
        "7": ["1984-03", "1984-04", None, None],
    }


def test_parquet_keeps_types_and_needs_neither_pyarrow_nor_pandas(tmp_path):
    path = tmp_path / "people[1].parquet"
    pl.DataFrame({"ID": [7], "other": ["x"]}).write_parquet(path)
    assert read(path, ["id"]).to_dicts() == [{"id": 7}]
    script = (
        "import sys; from linkgauge.tables.read import read_table;"
        "read_table(sys.argv[1], name='a', columns=['id']); print({'pyarrow', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True).strip() == "set()"


def test_optional_and_other_columns():
    assert read(PEOPLE, ["ID"], optional=["Surname", "age"]).columns == ["ID", "Surname"]
    assert read(PEOPLE, ["ID"], everything=True).columns == ["ID", "surname", "postcode"]


def test_repeated_headers_matter_only_when_wanted(write):
    path = write("id,x,x,Name,NAME,\n1,2,3,4,5,6\n")
    assert read(path, ["NAME"]).item() == "5"
    assert read(path, ["id"], everything=True).columns == ["id", "x", "x_3", "Name", "NAME", "column_6"]
    for name in ["x", "name"]:
        with pytest.raises(InputError, match=f"more than one column '{name}'"):
            read(path, [name])
    with pytest.raises(InputError, match="more than one column 'x'"):
        read(pa.table([[1], [2]], names=["x", "x"]), ["x"])


def test_missing_files_and_columns_name_the_nearest(write):
    path = write(PEOPLE.write_csv())
    with pytest.raises(InputError, match=r"no file .*peple\.csv.*nearest is 'people\.csv'"):
        read(path.with_name("peple.csv"))
    with pytest.raises(InputError, match=r"^people\.csv has no column 'surnme'.*nearest is 'surname'"):
        read(path, ["surnme"])
    with pytest.raises(InputError, match=r"^a has no column 'post_code'.*nearest is 'postcode'"):
        read(PEOPLE, ["id", "post_code"])


def test_what_is_not_a_table_is_refused_in_one_line(write):
    for source in [write("id\n1", name="a.parquet"), write("id\n1", name="a.doc"), [1], pl.Series([1])]:
        with pytest.raises(InputError, match=r"\Aa[ .][^\n]*\Z"):
            read(source)


def test_describe():
    assert (describe("data/x.csv", "a"), describe(PEOPLE, "a")) == ("x.csv", "a")
