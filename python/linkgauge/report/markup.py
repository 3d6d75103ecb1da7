"""Builds HTML and SVG in which every plain string is escaped, and writes numbers for readers."""

import math
import re
from collections.abc import Iterable, Sequence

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
    """With a second decimal near the ends, and never rounded to all or to none."""
    if share is None:
        return NO_VALUE
    if share in (0, 1):
        return f"{share:.0%}"
    if 0.9999 < share < 1:
        return ">99.99%"
    if share < 0.0001:
        return "<0.01%"
    return f"{share:.2%}" if share < 0.01 or 0.99 < share < 1 else f"{share:.1%}"


def count(number: float | None) -> str:
    return NO_VALUE if number is None else f"{number:,.0f}"


def interval(value: Estimate, counts: bool = False) -> str:
    if value.low is None:
        return ""
    if value.high is None:
        return f"at least {(count if counts else percent)(value.low)}"
    if counts:
        return f"{count(value.low)} to {count(value.high)}"
    # Both ends get the same decimals, and are rounded outwards.
    digits = 2 if value.low > 0.99 or value.high < 0.01 else 1
    unit = 10 ** (digits + 2)
    ends = math.floor(value.low * unit + 1e-6) / unit, math.ceil(value.high * unit - 1e-6) / unit
    return " to ".join(percent(end) if end in (0, 1) else f"{end:.{digits}%}" for end in ends)


def with_interval(value: Estimate) -> Markup:
    return join([percent(value.estimate), " ", tag("small", interval(value))])


def _escape(text: str) -> Markup:
    return text if isinstance(text, Markup) else escape(NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", text))
