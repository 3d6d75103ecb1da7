"""Tables where users keep them, and as they keep them. Each links as the clean file does, or is refused."""

import bz2
import datetime as dt
import gzip
import json
import lzma
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet
import pyreadstat
import pytest
import xlsxwriter

import linkgauge as lg
from awkward import A, B, assert_links_as_clean, clean_weights, link, run_command, weights
from linkgauge.cli import main
from linkgauge.tables.read import read_table

CSV = A.write_csv().encode()
BORN = A["birth_date"].str.to_date()


def assert_refused(path, message, capsys):
    with pytest.raises(lg.InputError, match=message) as caught:
        link(path)
    assert run_command(path)[0] == 1
    assert str(caught.value) in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.gz", gzip.compress(CSV)),
        ("a.CSV.BZ2", bz2.compress(CSV)),
        ("a.csv.xz", lzma.compress(CSV)),
        ("a.csv.zst", pa.compress(CSV, "zstd", asbytes=True)),
        ("a.jsonl", A.write_ndjson().encode()),
        ("a.ndjson.gz", gzip.compress(A.write_ndjson().encode())),
        ("a.json", json.dumps(A.to_dicts(), indent=1).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_files_and_json(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_links_as_clean(tmp_path / name)


def test_a_zip_of_parts(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/1.csv", A[:80].write_csv())
        archive.writestr("export/2.csv", A[80:].select(reversed(A.columns)).rename(str.upper).write_csv())
        archive.writestr("__MACOSX/export/._1.csv", b"\0\5")
    assert_links_as_clean(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip", "a.parquet", "a.feather"])
def test_a_file_that_was_cut_short(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(gzip.compress(CSV)[:-200])
    assert_refused(tmp_path / name, "damaged|not a whole", capsys)


def test_json_keeps_long_ids_and_names_a_bad_line(tmp_path, capsys):
    path = tmp_path / "a.jsonl"
    path.write_text('{"id": 9007199254740993}\n{"id": "x", "late": 1.5}\n')
    assert read_table(path, name="a", columns=None).rows() == [("9007199254740993", None), ("x", 1.5)]
    path.write_text('{"id": 1}\n\n{"id": Smith}\n')
    assert_refused(path, r"^a\.jsonl, line 3, is not JSON\.$", capsys)


def test_a_folder_as_spark_writes_it_and_an_arrow_dataset(tmp_path):
    folder = tmp_path / "people"
    pyarrow.parquet.write_to_dataset(A.to_arrow(), folder, partition_cols=["sex"])
    for junk in (folder / "_SUCCESS", next(folder.glob("sex=*")) / ".part-0.parquet.crc"):
        junk.write_bytes(b"crc")
    assert_links_as_clean(folder)
    dataset = pyarrow.dataset.dataset(folder, partitioning="hive")
    assert weights(link(dataset).links) == weights(link(dataset.scanner()).links) == clean_weights()
    assert main(["dedupe", str(folder), "--out", str(tmp_path / "one")]) == 0
    assert main(["dedupe", str(folder), "--out", str(folder / "out")]) == 1


def test_a_pattern_of_parts(tmp_path, capsys):
    A[:50].write_parquet(tmp_path / "part-1.parquet")
    A[50:].with_columns(birth_date=BORN[50:]).write_parquet(tmp_path / "part-2.parquet")
    assert_links_as_clean(tmp_path / "part-*.parquet")
    result = link(tmp_path / "part-*.parquet")
    A.drop("surname").write_parquet(tmp_path / "part-3.parquet")
    with pytest.raises(lg.InputError, match="has changed"):
        result.joined()
    assert_refused(tmp_path / "part-*.parquet", r"^part-3\.parquet in .* has no column 'surname'", capsys)


def test_a_folder_whose_files_are_not_one_table(tmp_path, capsys):
    (folder := tmp_path / "people").mkdir()
    assert_refused(folder, "holds no files", capsys)
    A.write_parquet(folder / "a.parquet")
    A.write_csv(folder / "a.csv")
    assert_refused(folder, "several kinds", capsys)
    (folder / "_delta_log").mkdir()
    assert_refused(folder, "old versions", capsys)


@pytest.mark.parametrize("last", [20, 21, 150])
def test_stray_quotes_swallow_no_rows(tmp_path, capsys, last):
    notes = ["x"] * A.height
    notes[19], notes[last] = '"The Elms', 'Flat 12"'
    A.with_columns(notes=pl.Series(notes)).write_csv(tmp_path / "a.tsv", separator="\t", quote_style="never")
    assert_refused(tmp_path / "a.tsv", r"^a\.tsv, line 21: a quoted value", capsys)


def test_a_header_with_a_line_break_and_a_huge_unused_cell(tmp_path):
    notes = ["two\nlines", "x" * 140_000, "y" * 2_000_000] + [None] * (A.height - 3)
    table = A.with_columns(pl.Series("Notes\n(free text)", notes)).rename({"birth_date": "Birth\ndate"})
    table.write_csv(tmp_path / "a.csv")
    assert_links_as_clean(tmp_path / "a.csv")


def test_very_long_values_link_and_differ_by_their_ends():
    words = " ".join(A["surname"].drop_nulls().to_list() * 10)
    a, b = (x.with_columns(about=pl.format(words + " {}", "birth_date")) for x in (A[:30], A[:30]))
    result = lg.link(a, b, id="id", compare={"about": "text", "surname": "name", "postcode": "exact"})
    assert len(words) > 10_000
    assert result.links.filter(pl.col("id_a") == pl.col("id_b")).height == 30
    assert result.explain(A["id"][0], A["id"][1]).fields["level"][0] != "equal"


def write_sheets(path, *sheets):
    with xlsxwriter.Workbook(path) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)


def test_a_workbook_that_goes_on_in_another_sheet(tmp_path, capsys):
    path = tmp_path / "a.xlsx"
    write_sheets(path, [A.columns, *A[:120].rows()], A[120:].rows())
    assert_refused(path, "go on in the sheet 'Sheet2'", capsys)
    assert read_table(f"{path}#Sheet1", name="a", columns=["id"]).height == 120
    write_sheets(path, [A.columns, *A.rows()], [["Code", "Meaning", "a", "b", "c", "d"], ["F", "Female"]])
    assert_links_as_clean(path)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *(
            (name, "cp1250")
            for name in ("Dvořák", "Němec", "Černý", "Łukasz", "Michał", "Dąbrowski", "Perić")
        ),
        *((name, "cp1250") for name in ("Erdős", "Ştefan", "Żak")),
        *((name, encoding) for name in ("René", "Jörg Müller") for encoding in ("cp850", "mac_roman")),
        ("Иванов", "cp1251"),
        ("山田太郎", "shift_jis"),
    ],
)
def test_other_encodings_are_asked_for(tmp_path, capsys, name, encoding):
    path, table = tmp_path / "a.csv", pl.concat([A, A[:1].with_columns(id=pl.lit("z"), surname=pl.lit(name))])
    path.write_bytes(table.write_csv().encode(encoding, "replace"))
    assert_refused(path, "Give its `encoding`", capsys)
    assert read_table(path, name="a", columns=["surname"], encoding=encoding)["surname"][-1] == name


def test_western_names_need_no_encoding(tmp_path):
    names = [
        "José",
        "Muñoz",
        "Größe",
        "Hélène",
        "Ève",
        "Søren",
        "Øystein",
        "Næss",
        "Simões",
        "Niccolò",
        "Cantù",
        "Guðrún",
        "O\N{RIGHT SINGLE QUOTATION MARK}Neil",
        "£12",
        "5m³",
    ]
    (tmp_path / "a.csv").write_bytes("\n".join(["name", *names]).encode("cp1252"))
    assert read_table(tmp_path / "a.csv", name="a", columns=["name"])["name"].to_list() == names


def test_one_stray_byte_does_not_garble_the_rest(tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes(CSV + b"z,Zo\xeb,Li,,,\n")
    assert_refused(tmp_path / "a.csv", "`encoding`", capsys)


def test_each_file_has_its_own_encoding(tmp_path):
    a, b = (x.with_columns(pl.col("first_name") + ending) for x, ending in ((A, "š"), (B, "š")))
    (tmp_path / "a.csv").write_bytes(a.write_csv().encode("cp1252"))
    (tmp_path / "b.csv").write_bytes(b.write_csv().encode("iso8859-15"))
    clean, paths = weights(link(a, b).links), [tmp_path / "a.csv", tmp_path / "b.csv"]
    assert weights(link(*paths, encoding=["cp1252", "iso8859-15"]).links) == clean
    flags = ["--encoding", "cp1252", "--encoding", "iso8859-15", "--out", str(tmp_path / "job.toml")]
    assert main(["init", *map(str, paths), *flags]) == 0
    assert 'encoding = ["cp1252", "iso8859-15"]' in (tmp_path / "job.toml").read_text()
    a.write_csv(paths[0])
    assert weights(link(*paths, encoding="iso8859-15").links) == clean


@pytest.mark.parametrize(("suffix", "write"), [("sav", pyreadstat.write_sav), ("dta", pyreadstat.write_dta)])
def test_a_file_that_states_its_encoding_keeps_it(tmp_path, suffix, write):
    write(A.to_pandas(), path := tmp_path / f"a.{suffix}")
    assert "#Muñoz" in read_table(path, name="a", columns=["surname"], encoding="cp1250")["surname"]


@pytest.mark.parametrize(
    ("suffix", "write", "format"),
    [("dta", pyreadstat.write_dta, "%tdDD/NN/CCYY"), ("xpt", pyreadstat.write_xport, "WORDDATE18")],
)
def test_days_that_only_a_format_shows_to_be_dates(tmp_path, suffix, write, format):
    days = A.with_columns(birth_date=(BORN - dt.date(1960, 1, 1)).dt.total_days().cast(pl.Float64))
    write(days.to_pandas(), path := tmp_path / f"a.{suffix}", variable_format={"birth_date": format})
    assert_links_as_clean(path)


def test_serial_numbers_are_dates(tmp_path):
    serials = A.with_columns(birth_date=(BORN - dt.date(1899, 12, 30)).dt.total_days())
    serials.write_csv(tmp_path / "a.csv")
    assert_links_as_clean(tmp_path / "a.csv")
    write_sheets(tmp_path / "a.xlsx", [A.columns, *serials.rows()])
    assert_links_as_clean(tmp_path / "a.xlsx")
    assert "birth_date" in lg.link(tmp_path / "a.xlsx", B).fields["kind"]


def test_a_pandas_column_of_dates_and_numbers():
    born = pd.Series([dt.datetime(1984, 3, 7), 1951, 19620415, None, "7/3/1984"], dtype=object)
    for count in (4, 5):
        read = read_table(pd.DataFrame({"born": born[:count]}), name="a", columns=None)["born"]
        assert read.to_list() == ["1984-03-07", "1951", "19620415", None, "7/3/1984"][:count]


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.parquet", pyarrow.parquet.write_table), ("a.feather", pyarrow.feather.write_feather)],
)
def test_a_zone_that_is_an_offset(tmp_path, name, write):
    seen = pa.array([dt.datetime(2020, 1, 1, 20, tzinfo=dt.UTC)] * A.height, pa.timestamp("us", "+09:30"))
    write(A.to_arrow().append_column("seen", seen), tmp_path / name)
    assert_links_as_clean(tmp_path / name)
    assert link(tmp_path / name).joined()["seen"][0] == dt.datetime(2020, 1, 2, 5, 30)


def test_a_file_with_no_header(tmp_path, capsys):
    A.write_csv(path := tmp_path / "a.csv", include_header=False)
    assert run_command(path)[0] == 1
    assert "header" in capsys.readouterr().err
    with pytest.raises(lg.InputError, match=r"^a\.csv seems to have no header\. Add a line that names its"):
        link(path)
    with pytest.raises(lg.InputError, match="seems to have no header"):
        lg.dedupe(path)


def test_a_row_of_totals_is_no_record(tmp_path):
    (tmp_path / "a.csv").write_bytes(CSV + b",Total,,,200,\n")
    assert_links_as_clean(tmp_path / "a.csv")
    write_sheets(tmp_path / "a.xlsx", [A.columns, *A.rows(), ["Total", 200]])
    assert link(tmp_path / "a.xlsx").joined()["surname_a"].dtype == pl.String
    assert read_table(tmp_path / "a.xlsx", name="a", columns=None).height == A.height


def test_number_cells_among_text_agree_with_their_zeros(tmp_path):
    rows = [[*row[:4], int(row[4]) if row[4] and n % 5 else row[4], row[5]] for n, row in enumerate(A.rows())]
    write_sheets(tmp_path / "a.xlsx", [A.columns, *rows])
    assert_links_as_clean(tmp_path / "a.xlsx")


def test_files_that_were_joined_end_to_end(tmp_path, capsys):
    path, dashes = tmp_path / "a.csv", ",".join(["---"] * A.width)
    path.write_text(
        A[:80].write_csv().replace("\n", f"\n{dashes}\n", 1) + A[80:].write_csv() + "\x1a", "utf-8"
    )
    assert read_table(path, name="a", columns=None).equals(A)
    path.write_text(A[:80].write_csv() + A[80:].select(reversed(A.columns)).write_csv(), "utf-8")
    assert_refused(path, "data row 81: the header comes again", capsys)


def test_numbers_among_text_agree_with_their_zeros_in_any_table(tmp_path):
    numbers = A[100:].with_columns(pl.col("postcode").cast(int))
    A[:100].write_parquet(tmp_path / "part-1.parquet")
    numbers.write_parquet(tmp_path / "part-2.parquet")
    assert_links_as_clean(tmp_path / "part-*.parquet")
    assert weights(link(pd.DataFrame([*A[:100].to_dicts(), *numbers.to_dicts()])).links) == clean_weights()
