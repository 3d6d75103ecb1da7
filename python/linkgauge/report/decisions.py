"""The report's section on clerical review. It names no reviewer."""

import polars as pl

from linkgauge.assess.review.decisions import KNOWN, verdicts
from linkgauge.assess.review.estimates import review_of
from linkgauge.assess.review.sample import with_strata
from linkgauge.linkage.linkage import Linkage
from linkgauge.report.findings import Findings
from linkgauge.report.markup import count, percent, table, tag, with_interval


def decisions(findings: Findings) -> list[str]:
    linkage = findings.source
    if not isinstance(linkage, Linkage) or linkage.decisions is None:
        return []
    by_id, rows = pl.col("batch").eq_missing(KNOWN), []
    for name, own in (("Reviewers", ~by_id), ("Known ids", by_id)):
        if (match := verdicts(linkage.decisions.filter(own))["match"]).len():
            rows.append([name, *(count(match.eq_missing(x).arg_true().len()) for x in (True, False, None))])
    review = review_of(linkage, linkage.decisions, with_strata(linkage))
    figures = [
        [name, count(x.links), with_interval(x.precision), with_interval(x.recall)]
        for name, x in (
            ("Before, by the model", linkage.before_decisions.quality),
            ("After, by the model", linkage.quality),
        )
    ]
    if review.decided:
        name = f"Before, by a sample of {review.decided + review.unsure:,} pairs"
        figures.insert(1, [name, figures[0][1], with_interval(review.precision), ""])
    parts: list[str] = [
        tag(
            "p",
            "Accepted pairs are linked, and rejected ones are not. The model also learnt from them.",
        ),
        table(["Decided by", "Accepted", "Rejected", "Unsure"], rows),
        table(["Links and estimate", "Links", "Precision", "Recall"], figures),
    ]
    if shared := int(review.agreement["pairs"].sum()):
        alike = percent(float(review.agreement["pairs"].dot(review.agreement["agreement"]) or 0) / shared)
        text = f"Where two reviewers decided one pair, they agreed {alike} of the time ({shared:,} cases)."
        parts.append(tag("p", text))
    return parts
