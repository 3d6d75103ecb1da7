"""Saves a linkage in a folder, and loads it again."""

import dataclasses
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.assess.review.decisions import KNOWN
from linkgauge.base.errors import InputError, OutputError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import REPORT_FILE
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Input, Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.source_pairs import SourcePair
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.spec.options import CHECKS, Cut
from linkgauge.spec.sources import split_sources
from linkgauge.tables.folders import TYPES_FILE, read_tables, write_tables
from linkgauge.tables.links import rows_named
from linkgauge.tables.read import paths_of
from linkgauge.tables.spreadsheet import from_text

DERIVED = ("candidates", "links", "unlinked", "curve", "clusters")
"""The tables that follow from a linkage's pairs and its cut."""
OF_SOURCES = ("source_pairs", "overlaps")
FOR_REVIEW = ("patterns", "decisions", "undecided")
"""With these, a saved result can learn from decisions, and start again when more come."""


def save(linkage: Linkage, folder: Path, format: str, others: Mapping[str, str]) -> None:
    tables = {name: getattr(linkage, name) for name in DERIVED if name != "clusters" or linkage.one_file}
    paths, before = linkage.made_by.spec.inputs if linkage.made_by else (), linkage.undecided or linkage
    if isinstance(linkage, ManyLinkage):
        tables |= {name: getattr(linkage, name) for name in OF_SOURCES}
        paths = linkage.paths
    if "pattern" in before.ranked:
        levels = before.ranked["pattern"].to_numpy().T
        tables["patterns"] = pl.DataFrame(dict(zip(linkage.model.comparisons, levels, strict=True)))
    if linkage.decisions is not None:
        tables |= {"decisions": linkage.named(linkage.decisions), "undecided": before.candidates}
    quality = {
        **linkage.quality.to_json(),
        **linkage.checks,
        **_judgement(linkage),
        "files": len(linkage.ids),
        "inputs": list(map(dataclasses.asdict, linkage.inputs)),
        "cut": dataclasses.asdict(linkage.cut),
        "settings": linkage.settings,
        **({"undecided": _judgement(before)} if linkage.undecided else {}),
    }
    others = {"model.json": json.dumps(linkage.model.to_json(), indent=1), **others}
    _check_decisions_kept(folder, tables.get("decisions"))
    write_tables(folder, {**tables, **linkage.tables}, format, others, quality, paths)


def _check_decisions_kept(folder: Path, kept: pl.DataFrame | None) -> None:
    """Reviewers' work may be nowhere else, and a run cannot make it again."""
    held = None
    with suppress(InputError):
        if "undecided" in (saved := Folder(folder).read()):
            held = read_tables(Folder(folder), saved)["decisions"]
    if lost := _reviewed_pairs(held) - _reviewed_pairs(kept):
        raise OutputError(
            f"{folder} holds decisions on {len(lost):,} pairs, which this result lacks and which would be "
            "lost. Give the folder's decisions file as known, or save in another folder."
        )


def _reviewed_pairs(decisions: pl.DataFrame | None) -> set[frozenset[str]]:
    if decisions is None:
        return set()
    ends = (pl.concat_str(pl.col(f"^(source|id)_{end}$"), separator=" ").alias(end) for end in "ab")
    return set(map(frozenset, decisions.filter(pl.col("batch").ne_missing(KNOWN)).select(ends).rows()))


def _judgement(judged: Linkage | SourcePair) -> dict[str, Any]:
    doubt = dataclasses.asdict(judged.gauge)
    saved = {"matches": doubt.pop("matches"), "doubt": doubt, "warnings": judged.warnings}
    saved["warning_types"] = [vars(warning) for warning in judged.warnings]
    if isinstance(judged, ManyLinkage):
        saved["sources"] = {"names": judged.names, "unique": judged.unique, "sizes": judged.sizes}
        saved["parts"] = [
            {"two": x.two, "model": x.model and x.model.to_json(), **_judgement(x)} for x in judged.parts
        ]
    return saved


def check_free(folder: Path, verb: str, options: Mapping[str, Any], format: str, report: bool) -> None:
    """Refuses before the work starts, if a job's results could not be saved."""
    names = ["curve", "passes", "strategies"]
    if verb == "link_many":
        names = [*DERIVED, *OF_SOURCES]
    elif verb != "plan":
        names = [*DERIVED[: 5 - ("b" in options)], "blocking", *filter(options.get, ("passes", "groups"))]
    names += [] if verb == "plan" else FOR_REVIEW[: 1 + 2 * ("known" in options)]
    files = [f"{name}.{format}" for name in names] + ["replicates.json" if verb == "plan" else "model.json"]
    tables = [options.get(name) for name in ("a", "b", "records", "links")]
    tables += split_sources(options["sources"], options)[0].values() if verb == "link_many" else []
    inputs = [path for table in tables for path in paths_of(table)]
    if "known" not in options:
        _check_decisions_kept(folder, None)
    Folder(folder).check_free(files + [TYPES_FILE] * (format == "csv") + [REPORT_FILE] * report, inputs)


def load_linkage(folder: Folder, saved: Mapping[str, Any]) -> Linkage:
    path, tables = folder.path, read_tables(folder, saved)
    if tables["links"].height != saved["links"]:
        raise InputError(f"{path} holds files from different runs. Run the job again.")
    ids = (tables["clusters"]["id"],) if saved["files"] == 1 else (_ids(tables, "a"), _ids(tables, "b"))
    unjudged = Linkage(
        model=Model.load(folder.checked("model.json", saved)),
        ranked=pl.DataFrame(),
        ids=ids,
        gauge=_gauge(saved),
        cut=Cut(**saved["cut"]),
        warnings=(),
        settings=saved["settings"],
        checks={name: saved[name] for name in CHECKS if name in saved},
        tables={name: x for name, x in tables.items() if name not in DERIVED + OF_SOURCES + FOR_REVIEW},
        inputs=tuple(Input(**each) for each in saved.get("inputs", ())),
    )
    linkage = _judged(
        unjudged, saved.get("undecided", saved), tables.get("undecided", tables["candidates"]), path
    )
    if "patterns" in tables:
        patterns = pl.Series("pattern", tables["patterns"].to_numpy(order="c"))
        linkage = dataclasses.replace(linkage, ranked=linkage.ranked.with_columns(patterns))
    if "undecided" not in saved:
        return linkage
    decided = _judged(unjudged, saved, tables["candidates"], path)
    return dataclasses.replace(
        decided, decisions=_by_row(linkage, tables["decisions"], path), undecided=linkage
    )


def _judged(linkage: Linkage, saved: Mapping[str, Any], candidates: pl.DataFrame, path: Path) -> Linkage:
    linkage = dataclasses.replace(linkage, gauge=_gauge(saved), warnings=_warnings(saved))
    if "sources" in saved:
        parts = tuple(
            SourcePair(
                tuple(x["two"]), x["model"] and Model.from_json(x["model"], path), _gauge(x), _warnings(x)
            )
            for x in saved["parts"]
        )
        names, unique, sizes = (tuple(saved["sources"][x]) for x in ("names", "unique", "sizes"))
        linkage = ManyLinkage(**vars(linkage), names=names, unique=unique, sizes=sizes, parts=parts)
    return dataclasses.replace(linkage, ranked=_by_row(linkage, candidates, path))


def _by_row(linkage: Linkage, named: pl.DataFrame, path: Path) -> pl.DataFrame:
    rows = [rows_named(named, f"_{end}", linkage.members(end), str(path)).alias(end) for end in "ab"]
    if any(each.has_nulls() for each in rows):
        raise InputError(f"{path} holds tables whose ids differ. Run the job again.")
    return pl.DataFrame(rows).hstack(named.drop("id_a", "id_b", "source_a", "source_b", strict=False))


def _gauge(saved: Mapping[str, Any]) -> Gauge:
    return Gauge.from_json(saved["doubt"] | {"matches": saved["matches"]})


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
