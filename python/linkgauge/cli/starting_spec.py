"""Writes the commented spec that `linkgauge init` starts a job with."""

import itertools
import os
import textwrap
from collections.abc import Mapping
from pathlib import Path

from linkgauge.base.errors import OutputError
from linkgauge.base.storage import home_expanded
from linkgauge.records.choices import Choices
from linkgauge.spec.compare import KINDS

DERIVED = {"derive_a": "file A", "derive_b": "file B"}


def starting_spec(paths: Mapping[str, Path], choices: Choices, folder: Path, encoding: object) -> str:
    """The choices that a run without a spec would make, with paths that hold from `folder`."""
    options, verb = choices.options, "link" if len(paths) > 1 else "dedupe"
    sections = [
        [
            "# A starting spec, guessed from the columns and their values. Read it through, then run:",
            f"#   linkgauge {verb} THIS_FILE --out results",
            *(_line(key, _seen_from(folder, path)) for key, path in paths.items()),
            *([_line("encoding", encoding)] if encoding else []),
            _line("id", options["id"])
            if "id" in options
            else "# No column plainly names each record, so row numbers will.",
        ],
        ["# linkgauge chooses the blocking rules. To set your own, list them in `block` here."],
        [
            *textwrap.wrap(
                f"The kinds are {', '.join(KINDS)}.", 100, initial_indent="# ", subsequent_indent="# "
            ),
            "[compare]",
            *itertools.starmap(_line, choices.compare.items()),
            *(f"# To settle: {text}." for text in choices.ambiguous),
            *(f"# Left out: {column!r} of {file!r}: {reason}." for file, column, reason in choices.unused),
        ],
        *(
            [
                f"# Columns that {file} holds under another name or in another shape.",
                f"[{name}]",
                *itertools.starmap(_line, options[name].items()),
            ]
            for name, file in DERIVED.items()
            if name in options
        ),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def write_new(path: Path, text: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError as error:
        raise OutputError(f"{path} exists already. Name another file, or remove it.") from error
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error


def _seen_from(folder: Path, path: Path) -> str:
    path = home_expanded(path)
    if path.is_absolute():
        return path.as_posix()
    whole = path.parent.resolve() / path.name
    try:
        relative = Path(os.path.relpath(whole, folder.resolve())).as_posix()
    except ValueError:  # On Windows, no relative path leads to another drive.
        return whole.as_posix()
    return f"./{relative}" if relative.startswith("~") else relative


def _line(key: str, value: object) -> str:
    import tomlkit

    if isinstance(entries := value, dict):
        (value := tomlkit.inline_table()).update(entries)
    elif isinstance(value, str) and '"' in value and "'" not in value and value.isprintable():
        value = tomlkit.string(value, literal=True)  # Easier to read than escapes.
    return tomlkit.dumps({key: value}).strip()
