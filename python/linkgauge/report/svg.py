"""Scales, axes and marks. Looks are set by attributes, so that a chart needs no style sheet."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from markupsafe import Markup

from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.storage import Place, write_file
from linkgauge.report.markup import join, tag

WIDTH, ROW = 720, 24
INK, GREY, GRID = "#1d2730", "#5d6973", "#e4e7e9"
BLUE, PALE, RUST = "#1f5c7a", "#d5e4ec", "#b0532c"
LONGEST_LABEL = 36


@dataclass(frozen=True, repr=False)
class Chart:
    title: str
    svg: Markup

    def save(self, path: Place) -> None:
        """Write the chart as an SVG file."""
        if Path(path).suffix.lower() != ".svg":
            raise SpecError(f"A chart is saved as SVG, so {Path(path).name!r} must end in .svg.")
        write_file(path, self.svg)

    def _repr_svg_(self) -> str:
        return str(self.svg)

    _repr_html_ = _repr_svg_

    def __repr__(self) -> str:
        return f"<Chart: {self.title}>"


@dataclass(frozen=True)
class Scale:
    """From values to pixels between `start` and `end`."""

    ticks: Sequence[float]
    start: float
    end: float

    @classmethod
    def over(cls, values: Iterable[float | None], start: float, end: float, least: float = 0.004) -> Self:
        """With round ticks around the values, over a span of at least `least`."""
        known = [x for x in values if x is not None] or [0.0, 1.0]
        low, high = min(known), max(known)
        if high - low < least:
            low = max(high - least, min(low, 0))
            high = max(high, low + least) if low <= 0 else high
        power = 10.0 ** math.floor(math.log10((high - low) / 6))
        step = next(power * x for x in (1, 2, 5, 10, 20) if power * x * 6 >= high - low)
        steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        return cls([round(n * step, 10) for n in steps], start, end)

    def __call__(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return self.start + (self.end - self.start) * min(max((value - low) / (high - low), 0), 1)


def chart(title: str, height: float, marks: Iterable[str]) -> Chart:
    svg = tag(
        "svg",
        tag("title", title),
        tag("rect", width=WIDTH, height=height, fill="#fff"),
        *marks,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {WIDTH} {height}",
        width=WIDTH,
        height=height,
        role="img",
        font_family="system-ui, 'Segoe UI', Helvetica, Arial, sans-serif",
        font_size=12,
    )
    return Chart(title, svg)


def percent_tick(share: float) -> str:
    return f"{100 * share:g}%"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = GREY) -> Markup:
    return tag("text", words, x=x, y=y + 4, text_anchor=anchor, fill=fill)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str = GRID, width: float = 1) -> Markup:
    return tag("line", x1=x1, y1=y1, x2=x2, y2=y2, stroke=stroke, stroke_width=width)


def points(places: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in places)


def x_axis(x: Scale, top: float, bottom: float, name: str, show: Callable[[float], str]) -> Markup:
    marks = [line(x(t), top, x(t), bottom) for t in x.ticks]
    marks += [text(x(t), bottom + 13, show(t), "middle") for t in x.ticks]
    return join([*marks, text((x.start + x.end) / 2, bottom + 34, name, "middle", INK)])


def y_axis(y: Scale, left: float, right: float, name: str, show: Callable[[float], str]) -> Markup:
    marks = [line(left, y(t), right, y(t)) for t in y.ticks]
    marks += [text(left - 8, y(t), show(t), "end") for t in y.ticks]
    return join([*marks, text(left, y.end - 16, name, fill=INK)])


def row_label(x: float, y: float, words: str, anchor: str = "start", fill: str = INK) -> Markup:
    short = words if len(words) <= LONGEST_LABEL else words[: LONGEST_LABEL - 1] + "…"
    return text(x, y, short, anchor, fill)


def bar(x: Scale, y: float, value: float, fill: str = BLUE) -> Markup:
    left, right = sorted((x(0), x(value)))
    return tag("rect", x=left, y=y - 6, width=right - left, height=12, fill=fill)


def dot_chart(title: str, name: str, rows: Sequence[tuple[str, Estimate]]) -> Chart:
    """A labelled row for each share, with its interval."""
    x = Scale.over((end for _, each in rows for end in vars(each).values()), 250, WIDTH - 24)
    bottom = ROW * len(rows) + 8
    marks = [x_axis(x, 0, bottom, name, percent_tick)]
    for place, (label, value) in enumerate(rows):
        y = ROW * place + 16
        marks.append(row_label(0, y, label))
        if value.low is not None and value.high is not None:
            marks.append(line(x(value.low), y, x(value.high), y, BLUE, 1.5))
        if value.estimate is not None:
            marks.append(tag("circle", cx=x(value.estimate), cy=y, r=4, fill=BLUE))
    return chart(title, bottom + 46, marks)
