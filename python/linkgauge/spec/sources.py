"""The named sources of `link_many` and of a register, each with options of its own."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from linkgauge.base import validate
from linkgauge.base.errors import LimitError, SpecError
from linkgauge.base.limits import SOURCES
from linkgauge.spec.options import Spec, parse_derive, parse_missing, parse_spec, plain

OWN_OPTIONS = ("id", "unique", "derive", "missing", "encoding", "format")
"""What a source may say for itself, beside its `data`."""


def split_sources(
    sources: Any, options: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """The table of each source, and its own options, which always say whether it is unique."""
    given = validate.table("sources", sources)
    check_names(list(given))
    unique = options.get("unique") or ()
    unique = list(given) if unique is True else validate.names("unique", unique)
    for name in unique:
        validate.choice("Each name in unique", name, given)
    tables, own = {}, {}
    for name, each in given.items():
        own[name] = {"unique": name in unique} | validate.Given(each if has_options(each) else {"data": each})
        validate.known_options(f"The source {name!r}", own[name], ("data", *OWN_OPTIONS))
        if "data" not in own[name]:
            raise SpecError(f"The source {name!r} needs `data`: the path of its file, or a table.")
        if name in unique and own[name]["unique"] is False:
            raise SpecError(f"unique names the source {name!r}, which says that it is not.")
        tables[name] = own[name].pop("data")
    return tables, own


def has_options(source: Any) -> bool:
    """Any other mapping names a database."""
    return isinstance(source, Mapping) and ("data" in source or "uri" not in source)


def check_names(names: list[str]) -> None:
    if not names:
        raise SpecError('sources must name at least one table, such as {"births": "births.csv"}.')
    if len(names) > SOURCES:
        raise LimitError(f"There are {len(names)} sources, and the limit is {SOURCES}.")
    if "units" in names:
        raise SpecError("No source can be called 'units', which is a column of the overlaps.")


def parse_sources(verb: str, own: Mapping[str, Mapping[str, Any]], options: Mapping[str, Any]) -> Spec:
    shared = {name: x for name, x in options.items() if name != "unique"}
    spec, files = parse_spec(verb, list(own), shared), []
    if listed := [x for x, each in spec.compare.items() if isinstance(getattr(each, "format", None), tuple)]:
        raise SpecError(f"compare.{listed[0]} has a list of formats. Give each source its own `format`.")
    for file, (name, given) in zip(spec.files, own.items(), strict=True):
        derive = parse_derive(f"sources.{name}.derive", given.get("derive", {}))
        texts = {
            x: validate.text(f"sources.{name}.{x}", given[x])
            for x in ("id", "encoding", "format")
            if x in given
        }
        files.append(
            dataclasses.replace(
                file,
                id=texts.get("id", file.id),
                encoding=texts.get("encoding", file.encoding),
                format=texts.get("format"),
                # Its own columns come first, so that shared ones can build on what it renamed.
                derive=derive | file.derive | derive,
                missing=file.missing | parse_missing(f"sources.{name}.missing", given.get("missing", {})),
                inherited=tuple(x for x in file.derive if x not in derive),
                partial=True,
                unique=validate.flag(f"sources.{name}.unique", given["unique"]),
            )
        )
    return dataclasses.replace(spec, files=tuple(files), settings=spec.settings | {"sources": plain(own)})
