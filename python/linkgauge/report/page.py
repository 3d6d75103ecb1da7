"""Puts the sections of the report in order."""

import datetime
from collections.abc import Sequence

from markupsafe import Markup

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.base import validate
from linkgauge.linkage.linkage import Linkage
from linkgauge.report import inputs, opening, sections, sources
from linkgauge.report.decisions import decisions
from linkgauge.report.document import document
from linkgauge.report.findings import Findings
from linkgauge.report.markup import tag

TITLES = {
    "link": "Linkage quality report",
    "dedupe": "Deduplication quality report",
    "link_many": "Linkage quality report",
    "audit": "Linkage audit",
    "plan": "Linkage plan",
}


def render(source: Linkage | PlannedLinkage, min_group: int, title: str | None = None) -> str:
    min_group, findings = validate.whole("min_group", min_group, 1), Findings(source)
    contents = {
        "The data": inputs.described(findings),
        "Sources": sources.quality_by_source(findings),
        "Overlaps": sources.overlaps(findings, min_group),
        "Precision against recall": opening.trade_off(findings),
        "Clerical review": decisions(findings),
        "Strategies": sections.strategies(findings),
        "Passes": sections.passes(findings),
        "Who is missed": sections.missed(findings, min_group),
        "Blocking": sections.blocking(findings),
        "Field weights": sections.weights(findings),
    }
    appendix = {
        "Other estimators": sections.estimators(findings),
        "Link counts": sections.link_counts(findings),
        "Settings": sections.settings(findings),
    }
    title = TITLES[source.settings["verb"]] if title is None else validate.text("title", title)
    today = datetime.date.today()
    main = tag(
        "main",
        tag("header", tag("h1", title), tag("span", f"{today.day} {today:%B %Y}")),
        opening.answer(source),
        *_sections(contents),
        tag("div", tag("p", "Appendix"), *_sections(appendix), class_="appendix"),
        tag(
            "footer",
            f"Made with linkgauge {source.settings['version']}. This report holds no record ids, and no "
            "field values but the labels of any groups.",
        ),
    )
    return document(title, "page", main)


def _sections(contents: dict[str, list[str]]) -> Sequence[Markup]:
    return [tag("section", tag("h2", heading), *parts) for heading, parts in contents.items() if parts]
