"""Writes files so that a failure leaves earlier ones whole, and reads them back."""

import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from linkgauge.base.errors import InputError, OutputError

FORMAT = 2
"""The version of every saved file. Each has only added to the one before."""
REPORT_FILE = "report.html"
Place: TypeAlias = str | os.PathLike[str]
"""The path of a file or a folder."""


def home_expanded(path: Place) -> Path:
    """Unlike `Path.expanduser`, this leaves a name such as `~old.csv` as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def write_file(path: Place, content: str | bytes) -> None:
    write_files(home_expanded(path).parent, {Path(path).name: content})


def write_files(
    folder: Path, files: Mapping[str, str | bytes | pl.DataFrame], stale: Iterable[str] = ()
) -> None:
    """Write all files beside their places, and only then move them in and remove the `stale` ones."""
    # Named after the last file, so that this clears up after a killed save of its own kind, and leaves
    # alone a process that is writing something else into the folder.
    prefix = f".writing-{zlib.crc32(os.fsencode(list(files)[-1])):08x}-"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for abandoned in folder.glob(f"{prefix}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=folder) as scratch:
            with ThreadPoolExecutor(os.cpu_count()) as threads:
                list(threads.map(lambda name: _write(Path(scratch, name), files[name]), files))
            if blocked := [name for name in files if (folder / name).is_dir()]:
                raise IsADirectoryError(f"{blocked[0]} is a folder")
            for name in files:
                Path(scratch, name).replace(folder / name)
        for name in set(stale) - files.keys():
            (folder / name).unlink(missing_ok=True)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise OutputError(f"Cannot write to {folder}: {error}") from error


def _write(path: Path, content: str | bytes | pl.DataFrame) -> None:
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif isinstance(content, bytes):
        path.write_bytes(content)
    else:
        content.write_parquet(path, compression="snappy")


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
