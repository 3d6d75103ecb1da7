"""The command `linkgauge register`."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import OutputError, SpecError
from linkgauge.base.storage import home_expanded, write_content, writing_to
from linkgauge.cli.spec_file import SOURCES_HELP, UNIQUE_HELP, read_sources
from linkgauge.register.change import Change
from linkgauge.register.register import WAIT, Register
from linkgauge.tables.folders import FORMATS
from linkgauge.tables.read import read_table
from linkgauge.tables.spreadsheet import defused, to_csv

Arguments = argparse.Namespace
OUT_HELP = "a new .csv or .parquet file for {}"


def add_actions(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def action(name: str, purpose: str, run: Callable[[Arguments], None]) -> Callable[..., Any]:
        """Gives the means to add an argument."""
        added = actions.add_parser(name, help=purpose, description=purpose)
        added.set_defaults(run=run, out=None)
        added.add_argument("register", type=Path, metavar="REGISTER", help="its folder")
        added.add_argument("--threads", type=int, help="how many cores to use (default: all)")
        added.add_argument("--wait", type=float, default=WAIT, help="seconds to wait for another process")
        return added.add_argument

    def table(add: Callable[..., Any], writes: str) -> None:
        add("table", type=Path, metavar="FILE")
        add("--id", metavar="COLUMN", help="the column that names each record")
        add("--derive", action="append", metavar="NAME=SQL", help="a field that has another name or shape")
        add("--missing", action="append", metavar="COLUMN=VALUE", help="a value that means missing")
        add("--encoding", help="of a text file that is not UTF-8, UTF-16 or Windows-1252")
        add(
            "--date-format",
            metavar="PATTERN",
            help="such as %%d/%%m/%%Y, if the dates do not show their order",
        )
        add("--out", type=Path, metavar="FILE", help=OUT_HELP.format(writes))

    add = action("create", "link some sources, and keep them", create)
    add("spec", type=Path, nargs="+", metavar="SPEC", help=SOURCES_HELP)
    add("--unique", action="append", metavar="SOURCE", help=UNIQUE_HELP)
    add = action("add", "add an extract of new or corrected records", add_extract)
    add("source", metavar="SOURCE")
    table(add, "the records that were added, corrected or moved")
    add("--unique", action="store_true", default=None, help="a new source holds each unit at most once")
    add("--refit", action=argparse.BooleanOptionalAction, help="(default: only if the model cannot serve)")
    add = action("correct", "correct records, and refuse any that are new", correct)
    add("source", metavar="SOURCE")
    table(add, "the records that were corrected or moved")
    add = action("remove", "remove records, and leave no trace of their values", remove)
    add("source", metavar="SOURCE")
    add("ids", nargs="*", metavar="ID")
    add("--file", type=Path, help="a table that holds the ids")
    add("--id", default="id", metavar="COLUMN", help="their column in it (default: %(default)s)")
    add = action("decide", "merge and split units as reviewers decided", decide)
    add("decisions", type=Path, nargs="+", metavar="FILE")
    add = action("lookup", "say which unit each record of a table belongs to", lookup)
    table(add, "the answers (default: standard output)")
    add("--source", help="read the table as this source's extracts are read")
    add("--runners-up", action="store_true", help="list every plausible unit")
    add = action("refit", "link all records again under a new model, keeping the ids", refit)
    add("--report", type=Path, metavar="FILE", help="also write the quality report")
    add = action("export", "write the units, the history and the quality", export)
    add("--out", type=Path, required=True, metavar="DIR", help="their folder")
    add("--format", choices=FORMATS, default="parquet", help="of the tables (default: %(default)s)")
    add = action("history", "list the merges and splits", history)
    add("--unit", type=int, metavar="ID", help="only those of this unit, and what its id has become")
    add("--out", type=Path, metavar="FILE", help=OUT_HELP.format("them (default: standard output)"))
    action("show", "describe the register, and say if a refit is due", lambda given: print(_opened(given)))


def create(given: Arguments) -> None:
    options = read_sources(given.spec, given.unique) | validate.Given({"threads": given.threads})
    if "sources" not in options:
        raise SpecError(f"A spec for a register must give sources; {given.spec[0]} does not.")
    print(Register.create(given.register, **options))


def add_extract(given: Arguments) -> None:
    options = _reading(given) | {"unique": given.unique, "refit": given.refit}
    _tell(_opened(given).add(given.source, given.table, **options), given)


def correct(given: Arguments) -> None:
    options = _reading(given)
    _tell(_opened(given).correct(given.source, given.table, **options), given)


def remove(given: Arguments) -> None:
    if bool(given.ids) == bool(given.file):
        raise SpecError("Give either the ids to remove, or --file.")
    ids = given.ids or read_table(given.file, name="ids", columns=[given.id]).to_series()
    print(_opened(given).remove(given.source, ids))


def decide(given: Arguments) -> None:
    print(_opened(given).decide(given.decisions))


def lookup(given: Arguments) -> None:
    options = _reading(given) | {"source": given.source, "runners_up": given.runners_up}
    _write(_opened(given).lookup(given.table, **options), given.out)


def refit(given: Arguments) -> None:
    print(change := _opened(given).refit())
    if given.report and change.result:
        change.result.report(given.report)


def export(given: Arguments) -> None:
    _opened(given).export(given.out, format=given.format)
    print(f"The units are in {given.out}")


def history(given: Arguments) -> None:
    _check_new(given.out)
    register = _opened(given)
    if given.unit is None:
        _write(register.history, given.out)
        return
    _write(register.history.filter(pl.any_horizontal(pl.col("unit", "successor") == given.unit)), given.out)
    now = register.current([given.unit])[0]
    print(
        f"Unit {given.unit} {'is not in the register' if now is None else f'is now {now}'}.", file=sys.stderr
    )


def _opened(given: Arguments) -> Register:
    return Register(given.register, wait=given.wait, threads=given.threads)


def _reading(given: Arguments) -> dict[str, Any]:
    _check_new(given.out)
    missing: dict[str, list[str]] = {}
    for column, value in _assignments("--missing", given.missing):
        missing.setdefault(column, []).append(value)
    derive = dict(_assignments("--derive", given.derive))
    options = {
        "id": given.id,
        "encoding": given.encoding,
        "format": given.date_format,
        "derive": derive or None,
        "missing": missing or None,
    }
    return validate.Given(options)


def _assignments(flag: str, written: list[str] | None) -> list[tuple[str, str]]:
    if any("=" not in each for each in written or ()):
        raise SpecError(f"{flag} takes a name, an equals sign and a value, such as {flag} surname=last_name.")
    return [(name.strip(), value) for name, _, value in (each.partition("=") for each in written or ())]


def _tell(change: Change, given: Arguments) -> None:
    print(change)
    if given.out:
        _write(change.units, given.out)


def _check_new(out: Path | None) -> None:
    """Before the register changes."""
    if out and (out.suffix.lower() not in (".csv", ".parquet") or home_expanded(out).exists()):
        raise OutputError(
            f"--out must name a .csv or .parquet file that does not exist yet, and {out} is not one."
        )
    if out:
        with writing_to(folder := home_expanded(out).parent):
            tempfile.TemporaryFile(dir=folder).close()


def _write(table: pl.DataFrame, out: Path | None) -> None:
    text = pl.DataFrame([defused(column) for column in table])
    if out is None:
        sys.stdout.buffer.write(text.write_csv().encode())
        return
    with writing_to((path := home_expanded(out)).parent):
        write_content(path, to_csv(text) if path.suffix.lower() == ".csv" else table)
