"""Saves a linkage in a folder, and loads it again."""

import dataclasses
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.base.estimate import Estimate
from linkgauge.base.folder import Folder
from linkgauge.base.storage import REPORT_FILE
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Linkage
from linkgauge.model.gauge import Gauge, Rival
from linkgauge.model.parameters import Model
from linkgauge.spec.options import CHECKS, Cut
from linkgauge.tables.folders import TYPES_FILE, read_tables, write_tables
from linkgauge.tables.links import rows_of
from linkgauge.tables.read import paths_of
from linkgauge.tables.spreadsheet import from_text

DERIVED = ("candidates", "links", "unlinked", "curve", "clusters")
"""The tables that follow from a linkage's pairs and its cut."""


def save(linkage: Linkage, folder: Path, format: str, others: Mapping[str, str]) -> None:
    derived = {name: getattr(linkage, name) for name in DERIVED if name != "clusters" or linkage.one_file}
    quality = {
        **linkage.quality.to_json(),
        **linkage.checks,
        "warning_types": [vars(warning) for warning in linkage.warnings],
        "files": len(linkage.ids),
        "cut": dataclasses.asdict(linkage.cut),
        "doubt": {name: x for name, x in dataclasses.asdict(linkage.gauge).items() if name != "matches"},
        "settings": linkage.settings,
    }
    others = {"model.json": json.dumps(linkage.model.to_json(), indent=1), **others}
    inputs = linkage.made_by.spec.inputs if linkage.made_by else ()
    write_tables(folder, {**derived, **linkage.tables}, format, others, quality, inputs)


def check_free(folder: Path, verb: str, options: Mapping[str, Any], format: str, report: bool) -> None:
    """Refuses before the work starts, if a job's results could not be saved."""
    names = ["curve", "passes", "strategies"]
    if verb != "plan":
        names = [*DERIVED[: 5 - ("b" in options)], "blocking", *filter(options.get, ("passes", "groups"))]
    files = [f"{name}.{format}" for name in names] + ["replicates.json" if verb == "plan" else "model.json"]
    inputs = [path for name in ("a", "b", "records", "links") for path in paths_of(options.get(name))]
    Folder(folder).check_free(files + [TYPES_FILE] * (format == "csv") + [REPORT_FILE] * report, inputs)


def load_linkage(folder: Folder, saved: Mapping[str, Any]) -> Linkage:
    path, tables = folder.path, read_tables(folder, saved)
    if tables["links"].height != saved["links"]:
        raise InputError(f"{path} holds files from different runs. Run the job again.")
    ids = (tables["clusters"]["id"],) if saved["files"] == 1 else (_ids(tables, "a"), _ids(tables, "b"))
    candidates = tables["candidates"]
    rows = {"a": rows_of(candidates["id_a"], ids[0]), "b": rows_of(candidates["id_b"], ids[-1])}
    if any(each.has_nulls() for each in rows.values()):
        raise InputError(f"{path} holds tables whose ids differ. Run the job again.")
    rivals = tuple(
        Rival(tuple(x["precision"]), tuple(x["lost"]), x["matches"]) for x in saved["doubt"].get("rivals", ())
    )
    return Linkage(
        model=Model.load(folder.checked("model.json", saved)),
        ranked=candidates.with_columns(**rows).drop("id_a", "id_b"),
        ids=ids,
        gauge=Gauge(Estimate(**saved["matches"]), **saved["doubt"] | {"rivals": rivals}),
        cut=Cut(**saved["cut"]),
        warnings=_warnings(saved),
        settings=saved["settings"],
        checks={name: saved[name] for name in CHECKS if name in saved},
        tables={name: table for name, table in tables.items() if name not in DERIVED},
    )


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
