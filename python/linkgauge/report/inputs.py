"""The report's section on the files, and on how each field was read."""

from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.report.findings import Findings
from linkgauge.report.markup import count, note, percent, table, tag

KINDS = {"exact": "Code", "name": "Short text", "levels": "Given levels", "conditions": "Given conditions"}
ROLES = {
    "own": "Who it is",
    "family": "Their family",
    "context": "Their circumstances",
    "unknown": "Not known",
}


def described(findings: Findings) -> list[str]:
    linkage = findings.source
    if not isinstance(linkage, Linkage) or not linkage.inputs:
        return []
    sizes = linkage.sizes if isinstance(linkage, ManyLinkage) else map(len, linkage.ids)
    rows = [
        [
            label,
            KINDS.get(each.kind, each.kind.replace("_", " ").capitalize()),
            ROLES[each.role],
            *(percent(x.completeness[label]) for x in linkage.inputs),
        ]
        for label, each in linkage.model.comparisons.items()
    ]
    heads = ["Field", "Read as", "Tells of", *(x.name for x in linkage.inputs)]
    return [
        tag("p", "These fields were compared. The figures are the shares of the records that have a value."),
        table(heads, [*rows, ["Records", "", "", *map(count, sizes)]], text_columns=3),
        note("A value that only stands for unknown counts as missing."),
    ]
