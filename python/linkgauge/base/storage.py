"""Writes a file so that a failure leaves the earlier one whole, and reads it back."""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from linkgauge.base.errors import InputError, OutputError

FORMAT = 2
"""The version of every saved file. Each has only added to the one before."""
REPORT_FILE = "report.html"
Place: TypeAlias = str | os.PathLike[str]
"""The path of a file or a folder."""
Content: TypeAlias = str | bytes | pl.DataFrame


def home_expanded(path: Place) -> Path:
    """Unlike `Path.expanduser`, this leaves a name such as `~old.csv` as it is."""
    if re.search(r"[A-Za-z]{2}[\w+]*:/.*(:.*@|password=)|^\w{2}[\w+]*://", str(path)):
        raise InputError(
            "An address is no path. Give a database as a table with a uri, and a query or table."
        )
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_file(path: Place, content: Content, *, private: bool = False) -> None:
    """Write beside the file's place, and only then move it in. Only its owner can read a `private` one."""
    place = home_expanded(path)
    if (
        place.is_file()
        and place.stat().st_size
        and place.suffix.lower() not in (".html", ".htm", ".json", ".svg")
    ):
        with writing_to(place.parent), place.open("rb") as old:
            if not isinstance(content, str) or old.read(2) != content[:2].encode():
                raise OutputError(f"{place} holds something else, which would be lost. Name another file.")
    with (
        writing_to(place.parent),
        tempfile.TemporaryDirectory(prefix=".writing-", dir=place.parent) as scratch,
    ):
        write_content(Path(scratch, place.name), content)
        if private:
            Path(scratch, place.name).chmod(0o600)
        Path(scratch, place.name).replace(place)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except (OSError, pl.exceptions.PolarsError) as error:
        raise OutputError(f"Cannot write to {folder}: {error}") from error


def write_content(path: Path, content: Content) -> None:
    with path.open("wb") as file:
        if isinstance(content, pl.DataFrame):
            # In one chunk, so that the bytes do not depend on how the table was made.
            content.rechunk().write_parquet(file, compression="snappy")
        else:
            file.write(content.encode() if isinstance(content, str) else content)


def read_json(path: Path) -> dict[str, Any]:
    try:
        saved = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    version = saved.get("format") if isinstance(saved, dict) else None
    if version not in range(1, FORMAT + 1):
        problem = "has no format number" if version is None else f"has format {version!r}. Upgrade linkgauge"
        raise InputError(f"{path} {problem}: this version reads formats up to {FORMAT}.")
    return saved
