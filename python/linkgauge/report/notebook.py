"""A result as a notebook shows it, in the notebook's own style."""

from markupsafe import Markup

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.linkage.linkage import Linkage
from linkgauge.report import inputs, sources
from linkgauge.report.findings import Findings
from linkgauge.report.markup import count, interval, percent, table, tag
from linkgauge.report.opening import what_was_done


def in_notebook(source: Linkage | PlannedLinkage) -> Markup:
    quality, findings = source.quality, Findings(source)
    shares = {"Precision": quality.precision, "Recall": quality.recall}
    rows = [[name, percent(x.estimate), interval(x)] for name, x in shares.items()]
    rows.append(["True matches", count(quality.matches.estimate), interval(quality.matches, counts=True)])
    details = [*sources.quality_by_source(findings), *inputs.described(findings)]
    return tag(
        "div",
        tag("p", tag("strong", what_was_done(source))),
        table(["", "Estimate", "95% interval"], rows),
        *(tag("p", f"Warning: {text}") for text in quality.warnings),
        tag("details", tag("summary", "The data"), *details) if details else "",
    )
