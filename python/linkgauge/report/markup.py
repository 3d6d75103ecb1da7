"""Builds HTML and SVG in which every plain string is escaped, and writes numbers for readers."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup, escape

from linkgauge.base.estimate import Estimate

NO_VALUE = "\N{EN DASH}"
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def join(parts: Iterable[str]) -> Markup:
    return Markup().join(map(_escape, parts))


def tag(name: str, /, *children: str, **attributes: str | float) -> Markup:
    """`class_` becomes `class`, and `font_size` becomes `font-size`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escape(x) if isinstance(x, str) else round(x, 1)}"'
        for key, x in attributes.items()
    )
    end = "" if name in ("input", "meta") else f"{join(children)}</{name}>"
    return Markup(f"<{name}{written}>{end}")


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> Markup:
    """The first `text_columns` hold words, and the rest numbers."""

    def row(cell: str, values: Sequence[str]) -> Markup:
        kinds = ["words"] * text_columns + ["number"] * len(values)
        return tag("tr", *(tag(cell, x, class_=kind) for x, kind in zip(values, kinds, strict=False)))

    body = tag("tbody", *(row("td", each) for each in rows))
    return tag("div", tag("table", tag("thead", row("th", heads)), body), class_="table")


def note(*text: str) -> Markup:
    return tag("p", *text, class_="note")


def percent(share: float | None) -> str:
    """To one decimal, and never rounded to all or to none."""
    if share is None:
        return NO_VALUE
    if 0.9995 <= share < 1:
        return ">99.9%"
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def count(number: float | None) -> str:
    return NO_VALUE if number is None else f"{number:,.0f}"


def interval(value: Estimate, counts: bool = False) -> str:
    if value.low is None:
        return ""
    if value.high is None:
        return f"at least {(count if counts else percent)(value.low)}"
    if counts:
        return f"{count(value.low)} to {count(value.high)}"
    # The ends are rounded outwards.
    low, high = math.floor(value.low * 1000 + 1e-6) / 1000, math.ceil(value.high * 1000 - 1e-6) / 1000
    return f"{low:.1%} to {high:.1%}"


def with_interval(value: Estimate) -> Markup:
    return join([percent(value.estimate), " ", tag("small", interval(value))])


def _escape(text: str) -> Markup:
    return text if isinstance(text, Markup) else escape(NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text))


def data(id: str, value: Any) -> Markup:
    """For a page's script. Without a "<", nothing in it can end the element."""
    return tag("script", Markup(json.dumps(value).replace("<", "\\u003c")), type="application/json", id=id)
