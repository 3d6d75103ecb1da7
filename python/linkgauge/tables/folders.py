"""A folder of tables, as Parquet or CSV, with the quality.json that lists them."""

import base64
import contextlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import InputError
from linkgauge.base.storage import FORMAT, REPORT_FILE, read_json, write_files
from linkgauge.tables.spreadsheet import TEXT_MARK, for_spreadsheet, from_text, to_csv

FORMATS = ("parquet", "csv")
TYPES_FILE = "types.json"
"""CSV holds no types, so each table's are kept here, as an empty Arrow table."""


def write_tables(
    path: Path,
    tables: Mapping[str, pl.DataFrame],
    format: str,
    others: Mapping[str, str],
    quality: Mapping[str, Any],
) -> None:
    """Replace what an earlier save wrote. Other files stay, such as an input that is called links.csv."""
    files: dict[str, str | bytes | pl.DataFrame] = dict(others)
    if validate.choice("format", format, FORMATS) == "csv":
        for name, table in tables.items():
            files[f"{name}.csv"] = to_csv(pl.DataFrame([for_spreadsheet(column) for column in table]))
        types = {
            name: base64.b64encode(table.clear().write_ipc_stream(None).getvalue()).decode()
            for name, table in tables.items()
        }
        files[TYPES_FILE] = json.dumps({"format": FORMAT, "tables": types})
    else:
        files |= {f"{name}.parquet": table for name, table in tables.items()}
    files["quality.json"] = json.dumps(
        {"format": FORMAT, **quality, "written": list(files)}, indent=1, allow_nan=False
    )
    write_files(path, files, stale=set(_written_in(path)) - {REPORT_FILE})


def _written_in(folder: Path) -> list[str]:
    """The files of the last save into a folder, if there was one."""
    with contextlib.suppress(InputError, KeyError, TypeError, OSError):
        listed = read_json(folder / "quality.json")["written"]
        return [file.name for file in folder.iterdir() if file.name in listed]
    return []


def read_tables(folder: Path, written: list[str]) -> dict[str, pl.DataFrame]:
    if TYPES_FILE not in written:
        paths = [folder / name for name in written if name.endswith(".parquet")]
        return {path.stem: pl.read_parquet(path, glob=False) for path in paths}
    tables = {}
    for name, types in read_json(folder / TYPES_FILE)["tables"].items():
        text = pl.read_csv(folder / f"{name}.csv", infer_schema=False, glob=False)
        schema = pl.read_ipc_stream(base64.b64decode(types)).schema
        tables[name] = pl.DataFrame(
            [from_text(text[column].str.strip_prefix(TEXT_MARK), dtype) for column, dtype in schema.items()]
        )
    return tables
