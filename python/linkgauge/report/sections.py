"""The sections below the answer. Each gives its content, or nothing if the run has none for it."""

import json
from typing import Any

from linkgauge.assess.planning.forecasts import PlannedLinkage
from linkgauge.assess.summary import HEADLINES
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.report.charts import MOST_GROUPS, Charts, estimate_in, group_rows, link_count_rows
from linkgauge.report.findings import Findings
from linkgauge.report.markup import NO_VALUE, count, note, percent, table, tag, with_interval
from linkgauge.report.privacy import WITHHELD, shown_settings

OTHER_CHECKS = {"independence": "Test of independence", "classical_em": "Classical EM"}


def strategies(findings: Findings) -> list[str]:
    plan = findings.source
    if not isinstance(plan, PlannedLinkage) or len(plan.forecasts) < 2:
        return []
    rows = [
        [
            row["strategy"],
            NO_VALUE if row["min_weight"] is None else f"{row['min_weight']:g}",
            count(row["links"]),
            *(with_interval(estimate_in(row, name)) for name in ("precision", "recall")),
        ]
        for row in plan.strategies.to_dicts()
    ]
    heads = ["Strategy", "Weight above", "Links", "Precision", "Recall"]
    return [tag("p", "The other sections describe the first strategy."), table(heads, rows)]


def estimators(findings: Findings) -> list[str]:
    checks = findings.checks
    notes = [note(f"{title}: {HEADLINES[x](checks[x])}.") for x, title in OTHER_CHECKS.items() if x in checks]
    if len(findings.opinions) < 2:
        return list(notes)
    # The check has no strata, so its warnings name no value.
    notes += [note("Link counts: ", text) for text in checks.get("link_counts", {}).get("warnings", ())]
    rows = [
        [x.method, x.subject, with_interval(x.precision), with_interval(x.recall)] for x in findings.opinions
    ]
    return [
        tag(
            "p",
            "Published estimators give a second opinion. They rest on other assumptions, and some judge "
            "other links than those reported, so they need not agree exactly.",
        ),
        Charts(findings).estimators().svg,
        table(["Estimator", "What it judges", "Precision", "Recall"], rows, text_columns=2),
        *notes,
    ]


def passes(findings: Findings) -> list[str]:
    found = findings.table("passes")
    if found is None:
        return []
    columns = found.select("pass_number", "description", "links", "precision", "cumulative_precision")
    rows = [
        [f"{n}. {name}", count(links), *map(percent, shares)] for n, name, links, *shares in columns.rows()
    ]
    words = "Passes run in order, and a record that one links is not offered to the next."
    if isinstance(findings.source, Linkage) and found["links"].sum() != findings.source.quality.links:
        words += " These are all their links, before the cut-off."
    return [
        tag("p", words),
        Charts(findings).passes().svg if len(rows) > 1 else "",
        table(["Pass", "Links", "Precision", "Precision so far"], rows),
    ]


def blocking(findings: Findings) -> list[str]:
    found = findings.table("blocking")
    if found is None:
        return []
    columns = found.select("rule", "pairs", "match_share", "sole_match_share")
    rows = [[rule, count(pairs), *map(percent, shares)] for rule, pairs, *shares in columns.rows()]
    return [
        tag(
            "p",
            "A pair is compared only if it agrees on all columns of some rule. An estimated "
            f"{rows[-1][2]} of the matches were never seen: they meet no rule, or agree too little to be "
            "kept. They count against recall, and no cut-off brings them back.",
        ),
        Charts(findings).blocking().svg,
        table(["Rule", "Pairs compared", "Matches found", "Found by no other rule"], rows[:-1]),
    ]


def weights(findings: Findings) -> list[str]:
    if not findings.weights:
        return []
    rows = [
        [field, level, percent(m), f"1 in {1 / u:,.0f}" if 0 < u < 0.001 else percent(u)]
        for field, level, m, u, _ in findings.weights
    ]
    chances = table(["Field", "Level", "Among matches (m)", "Among other pairs (u)"], rows, text_columns=2)
    return [
        tag(
            "p",
            "Each field adds evidence for a match, to the right, or against one, to the left. Where value "
            "frequencies are used, agreeing on a rare value weighs more than is shown here.",
        ),
        Charts(findings).weights().svg,
        tag("details", tag("summary", "How often each level occurs"), chances),
    ]


def link_counts(findings: Findings) -> list[str]:
    mixture = findings.mixture
    if mixture is None:
        return []
    p_value = mixture["goodness"]["p_value"]
    if p_value is None:
        verdict = "The counts take too few values to test the fit."
    elif p_value < 0.01:
        verdict = "The fit is poor (p < 0.01), so treat an estimate from this mixture with caution."
    else:
        verdict = f"The test of fit gives p = {p_value:.2f}."
    rows = [[links, count(observed), count(fitted)] for links, observed, fitted in link_count_rows(mixture)]
    return [
        tag(
            "p",
            f"Here a record is linked to every record that agrees with it on {mixture['rule']}. A mixture "
            f"fitted to the number of links per record separates true links from chance ones. {verdict}",
        ),
        Charts(findings).link_counts().svg,
        tag("details", tag("summary", "The counts"), table(["Links", "Records", "Fitted"], rows)),
    ]


def missed(findings: Findings, min_group: int) -> list[str]:
    found = findings.table("groups")
    if isinstance(findings.source, PlannedLinkage | ManyLinkage):
        return []
    if found is None:
        return [
            tag("p", "Recall may differ between groups of records. This run did not estimate it by group.")
        ]
    parts: list[str] = [tag("p", "A group with low recall is under-represented in the linked data.")]
    for (column,), groups in found.group_by("column", maintain_order=True):
        shown = group_rows(groups, min_group)
        rows = [
            [
                row["group"],
                count(row["records"]),
                f"{row['linked_share']:.0%}",
                *(with_interval(estimate_in(row, name)) for name in ("precision", "recall")),
            ]
            for row in shown[:MOST_GROUPS]
        ]
        side = f", in file {groups['side'][0].upper()}" * (not findings.source.one_file)
        parts.append(tag("h3", f"By {column}{side}"))
        if rows:
            parts.append(Charts(findings).groups(column, min_group=min_group).svg)
            parts.append(table(["Group", "Records", "Linked", "Precision", "Recall"], rows))
        if len(shown) > MOST_GROUPS:
            parts.append(note(f"These are the {MOST_GROUPS} groups with the lowest recall."))
        if len(shown) < groups.height:
            parts.append(note(f"{'Some' if rows else 'All'} groups of this column are suppressed."))
    rule = note(
        f"Groups of fewer than {min_group:,} records are suppressed, with as many of the next smallest as it "
        f"takes to stop subtraction from revealing one. Sizes are rounded to multiples of {min_group:,}."
    )
    return [*parts, rule] if min_group > 1 else parts


def settings(findings: Findings) -> list[str]:
    source = findings.source
    shown = shown_settings(source.settings)
    verb, version = shown.pop("verb"), shown.pop("version")
    # `at` may have moved the cut since the run.
    shown = {name: value for name, value in shown.items() if name not in vars(source.cut)}
    shown |= {name: value for name, value in vars(source.cut).items() if value is not None}
    if isinstance(source, Linkage):
        shown.setdefault("block", None if "sources" in shown else source.model.block)
        shown["known"] = None if source.decisions is None else "the decisions that were saved with the result"
    rows = [[name, tag("code", _written(value))] for name, value in shown.items() if value is not None]
    inputs = "" if isinstance(source, PlannedLinkage) else " on the same inputs"
    parts: list[str] = [
        tag(
            "p",
            "To repeat the run, use ",
            tag("code", verb),
            f" in linkgauge {version}{inputs}, with these options.",
        ),
        table(["Option", "Value"], rows, text_columns=2),
    ]
    if WITHHELD in json.dumps(shown):
        parts.append(note("Parts that could quote a record are withheld. The run's quality.json has them."))
    return parts


def _written(value: Any) -> str:
    """A line for each entry of a table, or of a list of tables."""
    if isinstance(value, dict):
        return "\n".join(f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in value.items())
    lines = value if isinstance(value, list) and value and isinstance(value[0], dict) else [value]
    return "\n".join(json.dumps(each, ensure_ascii=False) for each in lines)
