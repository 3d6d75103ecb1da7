"""Reads a TOML spec, whose paths are relative to it."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from linkgauge.assess.review.known import names_a_column
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.storage import home_expanded
from linkgauge.spec.sources import has_options
from linkgauge.tables.read import is_table

PATH_OPTIONS = ("a", "b", "records", "links", "model")
SOURCES_HELP = "a TOML file that names the sources, or the tables themselves"
UNIQUE_HELP = "a source that holds each unit at most once; give it for each"


def read_spec(path: Path) -> dict[str, Any]:
    try:
        options = tomllib.loads(home_expanded(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SpecError(f"The spec {path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise SpecError(f"The spec {path} is not TOML in UTF-8: {error}.") from error
    for name in options.keys() & PATH_OPTIONS:
        options[name] = _located(path, name, options[name])
    if "known" in options:
        known = options["known"] if isinstance(options["known"], list) else [options["known"]]
        options["known"] = [x if names_a_column(x) else _located(path, "known", x) for x in known]
    for name, source in validate.table("sources", options.get("sources", {})).items():
        if not has_options(source):
            options["sources"][name] = _located(path, f"sources.{name}", source)
        elif "data" in source:
            source["data"] = _located(path, f"sources.{name}.data", source["data"])
    return options


def read_sources(paths: Sequence[Path], unique: Sequence[str] | None) -> dict[str, Any]:
    """A spec, or else tables, each of which is named after its file."""
    if len(paths) == 1 and not is_table(home_expanded(paths[0])):
        return read_spec(paths[0]) | validate.Given({"unique": unique})
    sources = {path.name.partition(".")[0]: path for path in paths}
    if len(sources) < len(paths):
        raise SpecError("Two of these files have one name. Name the sources in a spec.")
    return {"sources": sources, "unique": unique}


def _located(spec: Path, name: str, given: Any) -> Any:
    if isinstance(given, dict) and name != "model":
        return {"folder": spec.parent} | given
    if not isinstance(given, str):
        raise SpecError(f"In {spec}, {name} must be the path of a file, in quotes.")
    return spec.parent / home_expanded(given)
