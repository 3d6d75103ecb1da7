"""A register's file: named columns and settings, in one SQLite database.

A column is kept as chunks of Arrow data, so that millions of records load at once and a change rewrites few.
"""

import json
import os
import secrets
import sqlite3
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from linkgauge.base.errors import InputError, LinkgaugeError, OutputError

T = TypeVar("T")
FILE = "register.sqlite"
FORMAT = 1
CHUNK_ROWS = 1 << 16
TABLES = (
    "CREATE TABLE about (name TEXT PRIMARY KEY, json TEXT)",
    "CREATE TABLE chunks (name TEXT, number INTEGER, arrow BLOB, PRIMARY KEY (name, number))",
)


class Store:
    """All use is inside `transaction`. What it has read stays in memory until the file changes."""

    def __init__(self, folder: Path, wait: float) -> None:
        self.folder, self.wait = folder, wait
        self._json: dict[str, Any] = {}
        self._columns: dict[str, pl.Series | None] = {}
        self._made: dict[Hashable, Any] = {}
        self._connection: sqlite3.Connection

    @contextmanager
    def transaction(self, *, write: bool = False, create: bool = False) -> Iterator[None]:
        """It commits whole or not at all, also if the process is killed."""
        path, done = self._new_file() if create else self.folder / FILE, False
        try:
            if not path.is_file():
                raise InputError(f"{self.folder} holds no register. Create one first.")
            uri = f"{path.absolute().as_uri()}?mode=rw"
            with closing(sqlite3.connect(uri, self.wait, isolation_level=None, uri=True)) as self._connection:
                self._begin(write or create, create)
                yield
                if self._connection.total_changes:
                    self.write("version", secrets.token_hex(16))
                self._connection.execute("COMMIT")
                done = True
        except (sqlite3.Error, OSError) as error:
            raise self._explained(error, write or create) from None
        finally:
            if write and not done:
                self.forget()  # Memory may hold what the file does not.

    def forget(self) -> None:
        self._json, self._columns, self._made = {}, {}, {}

    def _new_file(self) -> Path:
        """SQLite gives its journal the permissions of the database."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if any(not path.name.startswith(FILE) for path in self.folder.iterdir()):
                raise OutputError(f"{self.folder} is not empty. A register needs a folder of its own.")
            self.folder.chmod(0o700)
            os.close(os.open(self.folder / FILE, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise self._explained(error, True) from None
        return self.folder / FILE

    def _begin(self, write: bool, create: bool) -> None:
        run = self._connection.execute
        # Freed pages are overwritten, and nothing spills into a temporary file.
        for pragma in ("page_size = 65536", "secure_delete = ON", "temp_store = MEMORY"):
            run(f"PRAGMA {pragma}")
        run("BEGIN IMMEDIATE" if write else "BEGIN")
        (found,) = run("PRAGMA user_version").fetchone()
        if create:
            if found:
                raise OutputError(f"{self.folder} holds a register already, which would be lost.")
            for statement in (*TABLES, f"PRAGMA user_version = {FORMAT}"):
                run(statement)
        elif not found:
            raise InputError(
                f"{self.folder} holds no register: its creation did not finish. Create it again."
            )
        elif found > FORMAT:
            raise InputError(f"{self.folder} has format {found}. Upgrade linkgauge: it reads up to {FORMAT}.")
        if self._read("version") != self._json.get("version"):
            self.forget()
            self.read("version")

    def _explained(self, error: Exception, write: bool) -> LinkgaugeError:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith("SQLITE_BUSY"):
            return OutputError(
                f"Another process is using {self.folder}, and {self.wait:g} s of waiting was not enough. "
                "Nothing was changed. Try again, or wait longer."
            )
        if write and not name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return OutputError(f"Cannot write to {self.folder}: {error}. Nothing was changed.")
        return InputError(f"The register {self.folder} cannot be read: {error}.")

    def cached(self, key: Hashable, make: Callable[[], T]) -> T:
        """What follows from the contents. A change that outdates any of it calls `forget_cached`."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def forget_cached(self) -> None:
        self._made = {}

    def read(self, name: str) -> Any:
        if name not in self._json:
            self._json[name] = self._read(name)
        return self._json[name]

    def _read(self, name: str) -> Any:
        row = self._connection.execute("SELECT json FROM about WHERE name = ?", [name]).fetchone()
        return row and json.loads(row[0])

    def write(self, name: str, value: Any) -> None:
        text = json.dumps(value)
        if (saved := json.loads(text)) != self.read(name):
            self._connection.execute("INSERT OR REPLACE INTO about VALUES (?, ?)", [name, text])
            self._json[name] = saved

    def column(self, name: str) -> pl.Series | None:
        if name not in self._columns:
            query = "SELECT arrow FROM chunks WHERE name = ? ORDER BY number"
            try:
                chunks = [pl.read_ipc_stream(data) for (data,) in self._connection.execute(query, [name])]
            except pl.exceptions.PolarsError:
                raise InputError(f"The register {self.folder} is damaged. Restore it from a copy.") from None
            column = pl.concat(chunks, rechunk=True).to_series() if chunks else None
            if column is not None and column.dtype == pl.String and (empty := column == "").any():
                column = column.set(empty, None)
            self._columns[name] = column
        return self._columns[name]

    def put(self, name: str, column: pl.Series) -> None:
        """Only the chunks that differ are written."""
        old, run = self.column(name), self._connection.execute
        starts = range(0, max(len(column), 1), CHUNK_ROWS)
        for number, start in enumerate(starts):
            chunk = column.slice(start, CHUNK_ROWS)
            if old is None or not chunk.equals(old.slice(start, CHUNK_ROWS), check_dtypes=True):
                # Arrow keeps the bytes behind a null, and in its later layouts those of a value's neighbours.
                chunk = chunk.fill_null("") if chunk.dtype == pl.String else chunk
                data = chunk.to_frame("").write_ipc_stream(None, compat_level=pl.CompatLevel.oldest())
                run("INSERT OR REPLACE INTO chunks VALUES (?, ?, ?)", [name, number, data.getvalue()])
        run("DELETE FROM chunks WHERE name = ? AND number >= ?", [name, len(starts)])
        self._columns[name] = column
