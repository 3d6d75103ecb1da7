"""Puts the sections into one HTML file that can load nothing else."""

import base64
import hashlib
from importlib.resources import files

from markupsafe import Markup

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.base import validate
from linkgauge.linkage.linkage import Linkage
from linkgauge.report import opening, sections, sources
from linkgauge.report.findings import Findings
from linkgauge.report.markup import tag

TITLES = {
    "link": "Linkage quality report",
    "dedupe": "Deduplication quality report",
    "link_many": "Linkage quality report",
    "audit": "Linkage audit",
    "plan": "Linkage plan",
}


def render(source: Linkage | PlannedLinkage, min_group: int) -> str:
    min_group, findings = validate.whole("min_group", min_group, 1), Findings(source)
    contents = {
        "Precision against recall": opening.trade_off(findings),
        "Sources": sources.quality_by_source(findings),
        "Overlaps": sources.overlaps(findings, min_group),
        "Strategies": sections.strategies(findings),
        "Other estimators": sections.estimators(findings),
        "Passes": sections.passes(findings),
        "Blocking": sections.blocking(findings),
        "Field weights": sections.weights(findings),
        "Link counts": sections.link_counts(findings),
        "Who is missed": sections.missed(findings, min_group),
        "Settings": sections.settings(findings),
    }
    title = TITLES[source.settings["verb"]]
    style, script = (
        Markup(files(__package__).joinpath(x).read_text("utf-8")) for x in ("page.css", "page.js")
    )
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    main = tag(
        "main",
        tag("header", tag("h1", title), tag("span", f"linkgauge {source.settings['version']}")),
        opening.answer(source),
        *(tag("section", tag("h2", heading), *parts) for heading, parts in contents.items() if parts),
        tag("footer", "This report holds no record ids, and no field values but the labels of any groups."),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', main, tag('script', script)), lang='en')}\n"


def _digest(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
