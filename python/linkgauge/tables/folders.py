"""A folder of tables, as Parquet or CSV, with the quality.json that lists them."""

import base64
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base import validate
from linkgauge.base.folder import Folder
from linkgauge.base.storage import FORMAT, Content, read_json
from linkgauge.tables.spreadsheet import TEXT_MARK, defused, from_text, to_csv, unmarked

FORMATS = ("parquet", "csv")
TYPES_FILE = "types.json"
"""CSV holds no types, so each table's are kept here, as an empty Arrow table."""


def write_tables(
    path: Path,
    tables: Mapping[str, pl.DataFrame],
    format: str,
    others: Mapping[str, str],
    quality: Mapping[str, Any],
    inputs: Collection[Path] = (),
) -> None:
    files: dict[str, Content] = dict(others)
    if validate.choice("format", format, FORMATS) == "csv":
        for name, table in tables.items():
            files[f"{name}.csv"] = to_csv(pl.DataFrame([defused(column) for column in table]))
        types = {
            name: base64.b64encode(table.clear().write_ipc_stream(None).getvalue()).decode()
            for name, table in tables.items()
        }
        files[TYPES_FILE] = json.dumps({"format": FORMAT, "tables": types})
    else:
        files |= {f"{name}.parquet": table for name, table in tables.items()}
    Folder(path).save(files, quality, inputs)


def read_tables(folder: Folder, saved: Mapping[str, Any]) -> dict[str, pl.DataFrame]:
    if TYPES_FILE not in saved["written"]:
        paths = [folder.checked(name, saved) for name in saved["written"] if name.endswith(".parquet")]
        return {path.stem: pl.read_parquet(path, glob=False) for path in paths}
    tables = {}
    for name, types in read_json(folder.checked(TYPES_FILE, saved))["tables"].items():
        text = pl.read_csv(folder.checked(f"{name}.csv", saved), infer_schema=False, glob=False)
        # Format 1 marked nearly all text.
        columns = [x.str.strip_prefix(TEXT_MARK) if saved["format"] == 1 else unmarked(x) for x in text]
        schema = pl.read_ipc_stream(base64.b64decode(types)).schema
        tables[name] = pl.DataFrame([from_text(x, schema[x.name]) for x in columns])
    return tables
