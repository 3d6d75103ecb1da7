"""Saves a result in a folder, and loads a result or a plan from one."""

import dataclasses
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.api.result import Result
from linkgauge.assess.planning.forecasts import Plan, load_plan
from linkgauge.base.errors import InputError, LinkgaugeError
from linkgauge.base.storage import REPORT_FILE, read_json
from linkgauge.model.gauge import Estimate, Gauge
from linkgauge.model.parameters import Model
from linkgauge.spec.options import CHECKS, Cut
from linkgauge.tables.folders import read_tables, write_tables
from linkgauge.tables.links import rows_of
from linkgauge.tables.read import home_expanded
from linkgauge.tables.spreadsheet import from_text

DERIVED = ("candidates", "links", "unlinked", "curve", "clusters")
"""The tables that follow from a result's pairs and its cut."""


def save(result: Result, folder: str | os.PathLike[str], format: str, report: bool, min_group: int) -> None:
    derived = {name: getattr(result, name) for name in DERIVED if name != "clusters" or len(result.ids) == 1}
    quality = {
        **result.quality.to_json(),
        **result.checks,
        "files": len(result.ids),
        "cut": dataclasses.asdict(result.cut),
        "doubt": {name: value for name, value in vars(result.gauge).items() if name != "matches"},
        "settings": result.settings,
    }
    others = {"model.json": json.dumps(result.model.to_json(), indent=1)}
    if report:
        from linkgauge.report.page import render

        others[REPORT_FILE] = render(result, min_group)
    write_tables(folder, {**derived, **result.tables}, format, others, quality)


def load(folder: str | os.PathLike[str]) -> Result | Plan:
    """Open results or a plan that `save` or the command line wrote."""
    path = home_expanded(folder)
    saved = read_json(path / "quality.json")
    if "min_weight" in saved:
        return load_plan(path, saved)
    try:
        return _load_result(path, saved)
    except LinkgaugeError:
        raise
    except (OSError, KeyError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} does not hold whole linkgauge results: {error}") from error


def _load_result(path: Path, saved: Mapping[str, Any]) -> Result:
    tables = read_tables(path, saved["written"])
    if tables["links"].height != saved["links"]:
        raise InputError(f"{path} holds files from different runs. Run the job again.")
    ids = (tables["clusters"]["id"],) if saved["files"] == 1 else (_ids(tables, "a"), _ids(tables, "b"))
    candidates = tables["candidates"]
    rows = {"a": rows_of(candidates["id_a"], ids[0]), "b": rows_of(candidates["id_b"], ids[-1])}
    if any(each.has_nulls() for each in rows.values()):
        raise InputError(f"{path} holds tables whose ids differ. Run the job again.")
    return Result(
        model=Model.load(path),
        pairs=candidates.with_columns(**rows).drop("id_a", "id_b"),
        ids=ids,
        gauge=Gauge(Estimate(**saved["matches"]), **saved["doubt"]),
        cut=Cut(**saved["cut"]),
        warnings=tuple(saved["warnings"]),
        settings=saved["settings"],
        checks={name: saved[name] for name in CHECKS if name in saved},
        tables={name: table for name, table in tables.items() if name not in DERIVED},
    )


def _ids(tables: Mapping[str, pl.DataFrame], side: str) -> pl.Series:
    linked = tables["links"][f"id_{side}"].unique(maintain_order=True)
    rest = tables["unlinked"].filter(side=side)["id"]
    return linked.append(rest if rest.dtype == linked.dtype else from_text(rest, linked.dtype))
