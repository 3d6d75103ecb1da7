"""Saves a linkage in a folder, and loads it again."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import REPORT_FILE
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.source_pairs import SourcePair
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.spec.options import CHECKS, Cut
from linkgauge.spec.sources import split_sources
from linkgauge.tables.folders import TYPES_FILE, read_tables, write_tables
from linkgauge.tables.links import member_rows, rows_of
from linkgauge.tables.read import paths_of
from linkgauge.tables.spreadsheet import from_text

DERIVED = ("candidates", "links", "unlinked", "curve", "clusters")
"""The tables that follow from a linkage's pairs and its cut."""
OF_SOURCES = ("source_pairs", "overlaps")


def save(linkage: Linkage, folder: Path, format: str, others: Mapping[str, str]) -> None:
    derived = {name: getattr(linkage, name) for name in DERIVED if name != "clusters" or linkage.one_file}
    inputs = linkage.made_by.spec.inputs if linkage.made_by else ()
    if isinstance(linkage, ManyLinkage):
        derived |= {name: getattr(linkage, name) for name in OF_SOURCES}
        inputs = linkage.inputs
    quality = {
        **linkage.quality.to_json(),
        **linkage.checks,
        "warning_types": [vars(warning) for warning in linkage.warnings],
        **(_sources_json(linkage) if isinstance(linkage, ManyLinkage) else {}),
        "files": len(linkage.ids),
        "cut": dataclasses.asdict(linkage.cut),
        "doubt": {name: x for name, x in dataclasses.asdict(linkage.gauge).items() if name != "matches"},
        "settings": linkage.settings,
    }
    others = {"model.json": json.dumps(linkage.model.to_json(), indent=1), **others}
    write_tables(folder, {**derived, **linkage.tables}, format, others, quality, inputs)


def _sources_json(linkage: ManyLinkage) -> dict[str, Any]:
    parts = [
        {
            "sources": part.two,
            "model": part.model and part.model.to_json(),
            "gauge": dataclasses.asdict(part.gauge),
            "warnings": part.warnings,
            "warning_types": [vars(warning) for warning in part.warnings],
        }
        for part in linkage.parts
    ]
    return {
        "sources": {"names": linkage.names, "unique": linkage.unique, "sizes": linkage.sizes},
        "parts": parts,
    }


def check_free(folder: Path, verb: str, options: Mapping[str, Any], format: str, report: bool) -> None:
    """Refuses before the work starts, if a job's results could not be saved."""
    names = ["curve", "passes", "strategies"]
    if verb == "link_many":
        names = [*DERIVED, *OF_SOURCES]
    elif verb != "plan":
        names = [*DERIVED[: 5 - ("b" in options)], "blocking", *filter(options.get, ("passes", "groups"))]
    files = [f"{name}.{format}" for name in names] + ["replicates.json" if verb == "plan" else "model.json"]
    tables = [options.get(name) for name in ("a", "b", "records", "links")]
    tables += split_sources(options["sources"], options)[0].values() if verb == "link_many" else []
    inputs = [path for table in tables for path in paths_of(table)]
    Folder(folder).check_free(files + [TYPES_FILE] * (format == "csv") + [REPORT_FILE] * report, inputs)


def load_linkage(folder: Folder, saved: Mapping[str, Any]) -> Linkage:
    path, tables = folder.path, read_tables(folder, saved)
    if tables["links"].height != saved["links"]:
        raise InputError(f"{path} holds files from different runs. Run the job again.")
    ids = (tables["clusters"]["id"],) if saved["files"] == 1 else (_ids(tables, "a"), _ids(tables, "b"))
    candidates = tables["candidates"]
    if "sources" in saved:
        rows = {
            x: member_rows(candidates[f"source_{x}"], candidates[f"id_{x}"], tables["clusters"]) for x in "ab"
        }
        candidates = candidates.drop("source_a", "source_b")
    else:
        rows = {"a": rows_of(candidates["id_a"], ids[0]), "b": rows_of(candidates["id_b"], ids[-1])}
    if any(each.has_nulls() for each in rows.values()):
        raise InputError(f"{path} holds tables whose ids differ. Run the job again.")
    linkage = Linkage(
        model=Model.load(folder.checked("model.json", saved)),
        ranked=candidates.with_columns(**rows).drop("id_a", "id_b"),
        ids=ids,
        gauge=Gauge.from_json(saved["doubt"] | {"matches": saved["matches"]}),
        cut=Cut(**saved["cut"]),
        warnings=_warnings(saved),
        settings=saved["settings"],
        checks={name: saved[name] for name in CHECKS if name in saved},
        tables={name: table for name, table in tables.items() if name not in DERIVED + OF_SOURCES},
    )
    if "sources" not in saved:
        return linkage
    parts = tuple(
        SourcePair(
            tuple(x["sources"]),
            x["model"] and Model.from_json(x["model"], path),
            Gauge.from_json(x["gauge"]),
            _warnings(x),
        )
        for x in saved["parts"]
    )
    names, unique, sizes = (tuple(saved["sources"][x]) for x in ("names", "unique", "sizes"))
    return ManyLinkage(**vars(linkage), names=names, unique=unique, sizes=sizes, parts=parts)


def _warnings(saved: Mapping[str, Any]) -> tuple[QualityWarning, ...]:
    types = saved.get("warning_types") or [
        # The first release saved only the text, in which the reason for a failure alone could quote a record.
        {"cause": "unrecorded", "public": text.partition(". ")[0] + "." if " could not " in text else text}
        for text in saved["warnings"]
    ]
    return tuple(QualityWarning(text=text, **x) for text, x in zip(saved["warnings"], types, strict=True))


def _ids(tables: Mapping[str, pl.DataFrame], side: str) -> pl.Series:
    linked = tables["links"][f"id_{side}"].unique(maintain_order=True)
    rest = tables["unlinked"].filter(side=side)["id"]
    return linked.append(rest if rest.dtype == linked.dtype else from_text(rest, linked.dtype))
