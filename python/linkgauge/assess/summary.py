"""A linkage in a few printed lines."""

from collections.abc import Callable
from typing import Any

import polars as pl

from linkgauge.base.estimate import Estimate, share_lines
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.source_pairs import title_of
from linkgauge.model.parameters import Model
from linkgauge.spec.passes import rule_name


def _percent(share: float | None) -> str:
    return "undefined" if share is None else f"{share:.1%}"


def _estimates(found: dict[str, Any]) -> str:
    names = [
        name for name in ("precision", "recall", "p_bar") if found.get(name, {}).get("estimate") is not None
    ]
    return ", ".join(f"{name} {Estimate(**found[name]).show()}" for name in names) or "no estimate"


# For each name in `spec.CHECKS`: its entry of quality.json in a line.
HEADLINES: dict[str, Callable[[dict[str, Any]], str]] = {
    "simulation": _estimates,
    "link_counts": _estimates,
    "closed_forms": lambda found: (
        f"precision {_percent(found['standard']['precision'])}, "
        f"or {_percent(found['frequency']['precision'])} with value frequencies"
    ),
    "independence": lambda found: (
        f"{len(found['dependent'])} of {found['tested']} pairs and triples of fields show dependence"
    ),
    "classical_em": lambda found: (
        f"{found['matches']:,.0f} matches among the blocked pairs"
        + ("" if found["converged"] else ", without converging")
    ),
}


def fields_table(model: Model) -> pl.DataFrame:
    rows = [
        (label, list(x.columns or [label]), x.kind, x.role, x.outcomes)
        for label, x in model.comparisons.items()
    ]
    return pl.DataFrame(rows, ["field", "columns", "kind", "role", "levels"], orient="row")


def _field_lines(model: Model) -> list[str]:
    table, lines = fields_table(model), []
    width = max(map(len, table["field"]))
    for label, columns, kind, role, _ in table.rows():
        notes = [
            f"in {side} {sql[label]}"
            for side, sql in (("A", model.derive_a), ("B", model.derive_b))
            if label in sql
        ]
        notes += [f"columns {', '.join(columns)}"] * (columns != [label])
        lines.append(f"  {label:{width}}  {kind:12}  {role:7}  {'; '.join(notes)}".rstrip())
    return lines


def _source_lines(linkage: ManyLinkage) -> list[str]:
    titles = [title_of(part.two, linkage.names) for part in linkage.parts]
    lines, width = ["By source:"], max(map(len, titles), default=0)
    for title, part in zip(titles, linkage.parts, strict=True):
        quality = linkage.between(*(linkage.names[x] for x in part.two)).quality
        shares = f"precision {quality.precision.show()}, recall {quality.recall.show()}"
        lines.append(f"  {title:{width}}  {quality.links:>9,} links, {shares}")
    return lines


def overview(linkage: Linkage) -> str:
    quality, sizes = linkage.quality, " and ".join(f"{len(ids):,}" for ids in linkage.ids)
    many = isinstance(linkage, ManyLinkage)
    units = f", in {linkage.clusters['cluster'].n_unique():,} clusters" if linkage.one_file else ""
    lines = [
        f"{quality.links:,} links among {sizes} records{units}",
        *share_lines(quality),
        f"  matches    {quality.matches.show(',.0f')}",
        "Estimated without labels, with 95% intervals.",
    ]
    if isinstance(linkage, ManyLinkage):
        lines += _source_lines(linkage)
    if any(each.placeholders for each in linkage.model.comparisons.values()):
        lines += ["Fields were read as:", *_field_lines(linkage.model)]
    if "block" not in linkage.settings and "model" not in linkage.settings and not many:
        lines.append(f"Blocking chosen: {'; '.join(map(rule_name, linkage.model.block))}")
    return "\n".join(lines + [f"Warning: {text}" for text in quality.warnings])


def summary(linkage: Linkage) -> str:
    """With the passes and the checks."""
    passes = linkage.tables["passes"].to_dicts() if "passes" in linkage.tables else []
    lines = [
        f"Pass {x['pass_number']}, {x['description']}: {x['links']:,} links, "
        f"precision {_percent(x['precision'])}"
        for x in passes
    ]
    checks = [f"Check {name}: {HEADLINES[name](found)}" for name, found in linkage.checks.items()]
    return "\n".join([overview(linkage), *lines, *checks])
