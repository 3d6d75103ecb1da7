"""The report's charts, one by one."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.report import svg
from linkgauge.report.cutoffs import CutOff
from linkgauge.report.findings import Findings
from linkgauge.report.markup import count, percent, tag
from linkgauge.report.privacy import MIN_GROUP, shown_groups
from linkgauge.report.svg import BLUE, GREY, INK, PALE, ROW, RUST, WIDTH, Chart, Scale

MOST_GROUPS = 40
"""A column with more shows those with the lowest recall."""
MOST_LINKS = 12
"""Records with this many links or more share a bar."""


class Charts:
    """Each method gives a `Chart`, which shows itself in a notebook and has `save`."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings

    def curve(self) -> Chart:
        """Precision against recall over the cut-offs, with the interval of precision as a band."""
        cut_offs = self._findings.cut_offs
        x, y = curve_scales(cut_offs)
        drawn = [each for each in cut_offs if each.links]

        def along(end: str) -> list[tuple[float, float]]:
            return [(x(c.recall.estimate or 0), y(getattr(c.precision, end) or 0)) for c in drawn]

        own = marker(next(each for each in cut_offs if each.reported), x, y)
        marks = [
            tag("polygon", points=svg.points(along("low") + along("high")[::-1]), fill=PALE),
            tag("g", svg.x_axis(x, y.end, y.start, "Recall", svg.percent_tick), stroke_opacity=0.7),
            tag("g", svg.y_axis(y, x.start, x.end, "Precision", svg.percent_tick), stroke_opacity=0.7),
            tag("polyline", points=svg.points(along("estimate")), fill="none", stroke=BLUE, stroke_width=2),
            tag("circle", cx=own["x"], cy=own["y"], r=8, fill="none", stroke=INK),
            tag("path", d=own["cross"], stroke=RUST, stroke_width=1.5, class_="cross"),
            tag("circle", cx=own["x"], cy=own["y"], r=4.5, fill=RUST, class_="marker"),
        ]
        return svg.chart("Precision against recall", y.start + 46, marks)

    def estimators(self) -> Chart:
        """The precision that each estimator gives."""
        rows = [(each.method, each.precision) for each in self._findings.opinions]
        return svg.dot_chart("Precision by estimator", "Precision", rows)

    def passes(self) -> Chart:
        """The precision of each pass's own links."""
        passes = self._table("passes", "This job had no passes.").select("description", "precision")
        rows = [(f"{n}. {name}", Estimate(share)) for n, (name, share) in enumerate(passes.rows(), 1)]
        return svg.dot_chart("Precision by pass", "Precision of the links that the pass adds", rows)

    def blocking(self) -> Chart:
        """The share of the matches that each rule finds."""
        rows = (
            self._table("blocking", "A plan has no table of blocking.").select("rule", "match_share").rows()
        )
        x, bottom = Scale.over([0, 1], 250, WIDTH - 60), ROW * len(rows) + 8
        marks = [svg.x_axis(x, 0, bottom, "Share of true matches", svg.percent_tick)]
        for place, (rule, share) in enumerate(rows):
            y, fill = ROW * place + 16, RUST if place == len(rows) - 1 else BLUE
            marks += [svg.row_label(0, y, rule), svg.bar(x, y, share or 0, fill)]
            marks.append(svg.text(x(share or 0) + 6, y, percent(share)))
        return svg.chart("Matches by blocking rule", bottom + 46, marks)

    def weights(self) -> Chart:
        """The weight of each level of each field."""
        rows = self._findings.weights
        x = Scale.over([0, *(row[4] for row in rows)], 380, WIDTH - 50, least=1)
        marks, y, last = [], -4, None
        for field, level, _, _, weight in rows:
            y += 19 if field == last else 30
            if field != last:
                marks.append(svg.row_label(0, y, field))
            marks += [
                svg.row_label(365, y, level, "end", GREY),
                svg.bar(x, y, weight, (RUST, BLUE)[weight > 0]),
            ]
            marks.append(svg.text(WIDTH, y, _signed(f"{weight:+.1f}"), "end"))
            last = field
        axis = svg.x_axis(x, 12, y + 14, "Weight, ln(m / u)", lambda tick: _signed(f"{tick:g}"))
        return svg.chart("Field weights", y + 60, [axis, *marks, svg.line(x(0), 12, x(0), y + 14, GREY)])

    def link_counts(self) -> Chart:
        """How many records have each number of links, against the fitted mixture."""
        if self._findings.mixture is None:
            raise SpecError('There is no fit of link counts. Run the job with checks=["link_counts"].')
        rows = link_count_rows(self._findings.mixture)
        y = Scale.over([0, *(n for row in rows for n in row[1:])], 200, 30, least=6)
        left, step = 80, (WIDTH - 104) / len(rows)
        marks, half = [svg.y_axis(y, left, WIDTH - 24, "Records", count)], min(step * 0.35, 36)
        for place, (links, observed, expected) in enumerate(rows):
            x, top = left + step * (place + 0.5), y(observed)
            marks += [
                tag("rect", x=x - half, y=top, width=2 * half, height=y.start - top, fill=PALE, stroke=BLUE),
                tag("circle", cx=x, cy=y(expected), r=4, fill=RUST),
                svg.text(x, y.start + 13, links, "middle"),
            ]
        marks.append(svg.text(WIDTH - 24, y.end - 16, "Bars are observed, and dots fitted", "end"))
        marks.append(svg.text((left + WIDTH - 24) / 2, y.start + 34, "Links per record", "middle", INK))
        return svg.chart("Link counts against their fit", y.start + 46, marks)

    def groups(self, column: str | None = None, *, min_group: int = MIN_GROUP) -> Chart:
        """Recall in the groups of one column of `groups`, by default the first. Small ones are suppressed."""
        table = self._table("groups", "This job had no groups. Run it with groups=[...].")
        columns = table["column"].unique(maintain_order=True).to_list()
        column = validate.choice("column", columns[0] if column is None else column, columns)
        rows = group_rows(table.filter(column=column), validate.whole("min_group", min_group, 1))
        recalls = [(row["group"], estimate_in(row, "recall")) for row in rows[:MOST_GROUPS]]
        return svg.dot_chart(f"Recall by {column}", "Recall", recalls)

    def _table(self, name: str, refusal: str) -> pl.DataFrame:
        table = self._findings.table(name)
        if table is None or table.is_empty():
            raise SpecError(refusal)
        return table


def curve_scales(cut_offs: Sequence[CutOff]) -> tuple[Scale, Scale]:
    recalls = [end for each in cut_offs for end in vars(each.recall).values()]
    precisions = [end for each in cut_offs for end in vars(each.precision).values()]
    return Scale.over(recalls, 56, WIDTH - 24), Scale.over(precisions, 280, 30)


def marker(cut_off: CutOff, x: Scale, y: Scale) -> dict[str, Any]:
    """Where a cut-off lies on the curve, and the path of its two intervals."""
    across, left, right = (round(x(end or 0), 1) for end in vars(cut_off.recall).values())
    up, low, high = (round(y(1 if end is None else end), 1) for end in vars(cut_off.precision).values())
    return {"x": across, "y": up, "cross": f"M{left} {up}H{right}M{across} {low}V{high}"}


def link_count_rows(mixture: dict[str, Any]) -> list[tuple[str, float, float]]:
    bars = (
        pl.DataFrame(mixture["histogram"]).group_by(pl.col("links").clip(0, MOST_LINKS)).sum().sort("links")
    )
    rows = bars.select("links", "observed", "expected").rows()
    return [(f"{links}{'+' * (links == MOST_LINKS)}", observed, fitted) for links, observed, fitted in rows]


def group_rows(groups: pl.DataFrame, min_group: int) -> list[dict[str, Any]]:
    """One column's groups that may be shown. If they are too many, the lowest recall comes first."""
    shown = shown_groups(groups, min_group).with_columns(pl.col("group").fill_null("(no value)"))
    if shown.height > MOST_GROUPS:
        shown = shown.sort("recall", nulls_last=True, maintain_order=True)
    return shown.to_dicts()


def estimate_in(row: dict[str, Any], name: str) -> Estimate:
    return Estimate(row[name], row[f"{name}_low"], row[f"{name}_high"])


def _signed(number: str) -> str:
    return number.replace("-", "\N{MINUS SIGN}")
