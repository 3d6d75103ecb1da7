"""The report's sections on several sources."""

import polars as pl

from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.source_pairs import title_of
from linkgauge.report.charts import MOST_GROUPS, estimate_in
from linkgauge.report.findings import Findings
from linkgauge.report.markup import count, note, percent, table, tag, with_interval
from linkgauge.report.privacy import shown_groups


def quality_by_source(findings: Findings) -> list[str]:
    if not isinstance(linkage := findings.source, ManyLinkage):
        return []
    linked = (
        linkage.members().with_columns(linked=linkage.in_links(0)).group_by("source").agg(pl.mean("linked"))
    )
    shares = dict(linked.rows())
    sources = [
        [name, "Once" if unique else "Any number", count(size), percent(shares.get(name))]
        for name, unique, size in zip(linkage.names, linkage.unique, linkage.sizes, strict=True)
    ]
    pairs = [
        [
            title_of(part.two, linkage.names),
            count(row["links"]),
            *(with_interval(estimate_in(row, name)) for name in ("precision", "recall")),
        ]
        for part, row in zip(linkage.parts, linkage.source_pairs.to_dicts(), strict=True)
    ]
    return [
        table(["Source", "Records of a unit", "Records", "Linked"], sources, text_columns=2),
        tag("p", "Each two sources have their own errors, so an analysis of two should quote their own row."),
        table(["Sources", "Links", "Precision", "Recall"], pairs),
    ]


def overlaps(findings: Findings, min_group: int) -> list[str]:
    if not isinstance(linkage := findings.source, ManyLinkage):
        return []
    found = linkage.overlaps.rows()
    names = [", ".join(x for x, held in zip(linkage.names, row, strict=False) if held) for row in found]
    sets = pl.DataFrame(
        {"sources": names, "records": linkage.overlaps["units"]}, {"sources": str, "records": int}
    )
    shown = shown_groups(sets, min_group).head(MOST_GROUPS)
    parts: list[str] = [
        tag("p", "A unit counts in one row: that of the sources that it is in. Missed links split units."),
        table(["In these sources only", "Units"], [[name, count(units)] for name, units in shown.rows()]),
    ]
    if shown.height < sets.height:
        parts.append(note("The smallest sets are left out."))
    return [*parts, note(f"Counts are rounded to multiples of {min_group:,}.")] if min_group > 1 else parts
