"""Writes the commented spec that `linkgauge init` starts a job with."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from linkgauge.base.errors import InputError, OutputError
from linkgauge.base.limits import FIELDS
from linkgauge.base.storage import home_expanded
from linkgauge.records.profiles import Profile
from linkgauge.tables.headers import header_key
from linkgauge.tables.read import read_table
from linkgauge.tables.sql import quoted
from linkgauge.tables.values import is_pattern

Field = tuple[Profile, ...]
"""One column of each file."""


def starting_spec(paths: Sequence[Path], folder: Path, encoding: str | None = None) -> str:
    """A spec for one file or two, with paths that hold from `folder`."""
    files = [_profiles(path, encoding) for path in paths]
    ids = [_id_column(columns) for columns in files]
    files = [[each for each in columns if each is not id] for columns, id in zip(files, ids, strict=True)]
    fields: list[Field] = _paired(*files) if len(files) == 2 else [(each,) for each in files[0]]
    if all(map(_problem, fields)):
        raise InputError(
            f"No column of {' and '.join(path.name for path in paths)} is plainly a field to compare. "
            "Check the headers, or write the spec by hand."
        )
    verb, options = ("link", ["a", "b"]) if len(paths) == 2 else ("dedupe", ["records"])
    sections = [
        [
            "# A starting spec, guessed from the columns and their values. Read it through, then run:",
            f"#   linkgauge {verb} THIS_FILE --out results",
            *(_line(key, _seen_from(folder, x)) for key, x in zip(options, paths, strict=True)),
            *([_line("encoding", encoding)] if encoding else []),
            _id_line(ids),
        ],
        ["# linkgauge chooses the blocking rules. To set your own, list them in `block` here."],
        [*_compare_lines(fields), *_unpaired_lines(paths, files, fields)],
        _renaming_lines(fields),
        _missing_lines(fields),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"


def write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise OutputError(f"{path} exists already. Name another file, or remove it.") from error
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def _profiles(path: Path, encoding: str | None) -> list[Profile]:
    table = read_table(path, name=path.name, columns=None, encoding=encoding)
    # A spec cannot name a column whose header is blank or repeated. These are the names that those get.
    unnamable = set()
    for position, name in enumerate(table.columns, start=1):
        stem = name.removesuffix(f"_{position}")
        if stem != name and (stem == "column" or stem in table.columns[: position - 1]):
            unnamable |= {name, stem}
    return [Profile(x.name, x) for x in table if x.name not in unnamable and not x.dtype.is_nested()]


def _id_column(columns: list[Profile]) -> Profile | None:
    usable = [each for each in columns if each.identifies and each.unique]
    return max(usable, key=lambda each: ("id" in each.words, each.named_as_id), default=None)


def _paired(a: list[Profile], b: list[Profile]) -> list[Field]:
    """Columns pair by name, then by meaning, then by values, wherever neither has a second candidate."""
    tests: list[Callable[[Profile, Profile], bool]] = [
        lambda x, y: x.name == y.name,
        lambda x, y: header_key(x.name) == header_key(y.name),
        lambda x, y: _can_rename(x, y) and x.meaning == y.meaning and x.dated == y.dated,
        lambda x, y: _can_rename(x, y) and _share_values(x, y),
    ]
    partners: dict[int, int] = {}
    for alike in tests:
        free_a = [i for i in range(len(a)) if i not in partners]
        free_b = [j for j in range(len(b)) if j not in partners.values()]
        found = [(i, j) for i in free_a for j in free_b if alike(a[i], b[j])]
        partners |= {i: j for i, j in found if sum(i == k or j == m for k, m in found) == 1}
    return [(a[i], b[j]) for i, j in sorted(partners.items())]


def _can_rename(x: Profile, y: Profile) -> bool:
    return not is_pattern(x.name) and not is_pattern(y.name)


def _share_values(x: Profile, y: Profile) -> bool:
    # Small numbers and short lists of codes overlap whatever they mean.
    if x.kind != y.kind or x.kind not in ("name", "text", "date"):
        return False
    shared = x.values.filter(x.values.is_in(y.values.implode()))
    return shared.n_unique() >= 10 and len(shared) >= 0.5 * min(len(x.values), len(y.values))


def _problem(field: Field) -> str | None:
    if len({each.dated for each in field}) > 1:
        return "only one file holds dates in it"
    return next((each.problem for each in field if each.problem), None)


def _id_line(ids: list[Profile | None]) -> str:
    names = [each.name for each in ids if each]
    if len(names) < len(ids):
        return "# No `id`: a file has no column that plainly names each record, so row numbers will."
    return _line("id", names[0] if len(set(names)) == 1 else names)


def _compare_lines(fields: list[Field]) -> Iterator[str]:
    yield "# Kinds: name (short, with typing errors), text (several words), date, number, exact."
    yield "[compare]"
    used = 0
    for field in fields:
        line = _line(field[0].name, _comparison(field))
        problem = _problem(field) or (f"the limit is {FIELDS} fields" if used == FIELDS else None)
        used += not problem
        yield f"# {line}  # Left out: {problem}." if problem else line


def _comparison(field: Field) -> object:
    kinds = {each.kind for each in field}
    kind = next(x for x in ("text", "name", "exact", "number", "date") if x in kinds)
    formats = [each.date_format or "%d/%m/%Y" for each in field]
    if kind != "date" or set(formats) == {"%Y-%m-%d"}:
        return kind
    return {"kind": kind, "format": formats[0] if len(set(formats)) == 1 else formats}


def _unpaired_lines(paths: Sequence[Path], files: list[list[Profile]], fields: list[Field]) -> Iterator[str]:
    for side, (path, columns) in enumerate(zip(paths, files, strict=True)):
        paired = {field[side].name for field in fields}
        if alone := [repr(each.name) for each in columns if each.name not in paired]:
            yield f"# Only in {path.name!r}: {', '.join(alone)}"


def _renaming_lines(fields: list[Field]) -> list[str]:
    lines = [
        _line(field[0].name, quoted(field[-1].name, column=True))
        for field in fields
        if header_key(field[0].name) != header_key(field[-1].name)
    ]
    return lines and ["# Columns that file B calls by another name.", "[derive_b]", *lines]


def _missing_lines(fields: list[Field]) -> list[str]:
    lines = [
        f"# {_line(field[0].name, codes)}"
        for field in fields
        if not _problem(field) and (codes := sorted({x for each in field for x in each.missing_codes}))
    ]
    return lines and [
        '# These values may stand for "unknown". If so, remove the # marks.',
        "[missing]",
        *lines,
    ]


def _seen_from(folder: Path, path: Path) -> str:
    path = home_expanded(path)
    if path.is_absolute():
        return path.as_posix()
    relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    return f"./{relative}" if relative.startswith("~") else relative


def _line(key: str, value: object) -> str:
    import tomlkit

    if isinstance(entries := value, dict):
        (value := tomlkit.inline_table()).update(entries)
    elif isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        value = tomlkit.string(value, literal=True)  # Easier to read than escapes.
    return tomlkit.dumps({key: value}).strip()
