"""How a table is to be read: by what its source has kept, and by what a call gives."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.records.files import File
from linkgauge.records.meanings import meaning_of
from linkgauge.records.reading import Reading
from linkgauge.register.contents import Contents, Registered
from linkgauge.spec.comparisons import Comparison
from linkgauge.spec.options import Spec, plain
from linkgauge.spec.sources import OWN_OPTIONS, parse_sources
from linkgauge.tables.headers import header_key
from linkgauge.tables.read import Source, read_table
from linkgauge.tables.sql import quoted

NO_ID = "A register knows each record by its id. Give the id column of {!r}."


def extract_options(
    contents: Contents,
    name: str,
    known: Registered | None,
    table: Source,
    given: Mapping[str, Any],
    needs_id: bool,
) -> tuple[dict[str, Any], Spec]:
    """A new source has the id column that all others have, and its headers say which field each column is."""
    validate.known_options("A register's table", given := validate.Given(given), OWN_OPTIONS)
    if known and given.get("unique", known.unique) != known.unique:
        raise SpecError(f"The source {name!r} was added with unique={known.unique}, which cannot change.")
    ids, headers = {source.options["id"] for source in contents.sources}, list[str]()
    kept = known.options if known else {"unique": False, **({"id": ids.pop()} if len(ids) == 1 else {})}
    if not (known and needs_id):
        encoding = (kept | given).get("encoding")
        headers = read_table(
            table, name=name, columns=None, optional=_columns(contents.comparisons), encoding=encoding
        ).columns
    if not known:
        kept = kept | {"derive": _renamed(contents.comparisons, headers)}
    if not needs_id and header_key(kept.get("id", "")) not in map(header_key, headers):
        kept = {option: value for option, value in kept.items() if option != "id"}
    tables = {x: kept.get(x, {}) | validate.table(x, given[x]) for x in ("derive", "missing") if x in given}
    options = kept | given | tables
    if needs_id and "id" not in options:
        raise SpecError(NO_ID.format(name))
    spec = parse_sources("register", {name: options}, contents.options | {"block": None})
    # A later extract may again hold a column under its own name.
    inherited = tuple(x for x in spec.files[0].derive if x not in given.get("derive", ()))
    file = dataclasses.replace(spec.files[0], habits=known.habits if known else {}, inherited=inherited)
    return options, dataclasses.replace(
        spec, files=(file,), compare=contents.comparisons, from_model=True, extract=True
    )


def _renamed(comparisons: Mapping[str, Comparison], headers: Sequence[str]) -> dict[str, str]:
    columns = _columns(comparisons)
    others, derive = [x for x in headers if x not in columns], {}
    for column in (x for x in columns if x not in headers):
        meaning = meaning_of(column)
        same = [x for x in others if meaning and meaning.kind and meaning_of(x) == meaning]
        if len(same) == 1 and [meaning_of(x) for x in columns].count(meaning) == 1:
            derive[column] = quoted(same[0], column=True)
    return derive


def _columns(comparisons: Mapping[str, Comparison]) -> list[str]:
    return list(
        dict.fromkeys(name for label, each in comparisons.items() for name in each.columns or [label])
    )


def check_columns(file: File, source: Registered, known: Registered | None, given: Mapping[str, Any]) -> None:
    if lacking := [x for x in known.columns if x not in source.columns] if known else []:
        raise InputError(
            f"{file.name} has no column {lacking[0]!r}, which earlier extracts of {source.name!r} had."
        )
    if not source.columns:
        raise InputError(f"{file.name} has none of the register's fields. Give their columns in derive.")
    used = {*file.used, *(x for each in file.spec.derive.values() for x in each.meta.root_names())}
    if unknown := [x for option in ("derive", "missing") for x in given.get(option) or () if x not in used]:
        raise SpecError(f"{unknown[0]!r} is no column of the register's fields in {file.name}.")


def registered(reading: Reading, at: int, options: Mapping[str, Any]) -> Registered:
    file, habits = reading.files[at], dict[str, Sequence[str]]()
    for label, each in reading.cleaned.items():
        names = reading.comparisons[label].columns or [label]
        habits |= {x: y.habit for x, y in zip(names, each[at].columns, strict=False) if y.habit}
    own = validate.Given({**storable(options), "id": file.spec.id, "encoding": file.spec.encoding})
    columns = [name for name in _columns(reading.comparisons) if name in file.used]
    return Registered(file.spec.name, dict(own), columns, habits, file.ids.dtype.is_integer())


def storable(options: Mapping[str, Any]) -> dict[str, Any]:
    if unsaved := [name for name, sql in options.get("derive", {}).items() if not isinstance(sql, str)]:
        raise SpecError(f"A register keeps derive for later extracts, so write {unsaved[0]!r} as SQL.")
    return plain(options)
