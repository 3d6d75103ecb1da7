"""The page on which a reviewer decides pairs. It holds their values, and nothing of the model's opinion."""

import hashlib
from collections import defaultdict
from typing import Any

import polars as pl

from linkgauge.assess.review.values import shown_values
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.report.document import document
from linkgauge.report.markup import data, tag
from linkgauge.tables.spreadsheet import defused
from linkgauge.tables.values import as_text

MOST_OTHERS = 6
"""For each record of a pair."""
KEYS = {"yes": ("Y", "Same"), "no": ("N", "Different"), "unsure": ("U", "Unsure"), "undo": ("Z", "Undo")}


def review_page(linkage: Linkage, pairs: pl.DataFrame) -> str:
    values, ids = shown_values(linkage), linkage.named(pairs.select("a", "b", "batch"))
    others = _others(linkage, pairs)

    def record(end: int, row: int) -> dict[str, Any]:
        source = linkage.source[row] if isinstance(linkage, ManyLinkage) else end * (not linkage.one_file)
        return {"source": linkage.inputs[source].name, "values": values[end].row(row)}

    shown = [
        {
            "a": record(0, a),
            "b": record(1, b),
            # In the order of the input, which says nothing of how likely they are.
            "others": [record(*x) for x in sorted({*others[0, a], *others[1, b]} - _ends(linkage, a, b))],
        }
        for a, b in pairs.select("a", "b").rows()
    ]
    rows = pl.DataFrame([defused(as_text(column)) for column in ids]).fill_null("")
    content = {"fields": values[0].columns, "pairs": shown, "columns": rows.columns, "rows": rows.rows()}
    # Progress is kept under a key that only the same pairs have.
    content["key"] = hashlib.sha256(repr((shown, rows.rows())).encode()).hexdigest()[:16]
    buttons = (tag("button", tag("kbd", key), f" {words}", id=name) for name, (key, words) in KEYS.items())
    main = tag(
        "main",
        tag(
            "p",
            "This file holds personal data. Keep it and send it as you would the records.",
            class_="caution",
        ),
        tag(
            "header",
            tag("h1", "Are these the same person or thing?"),
            tag("span", id="place", role="status"),
            tag("progress", id="progress", max=max(pairs.height, 1), value=0, aria_label="Pairs decided"),
        ),
        tag("div", id="pair"),
        tag("p", id="finished", hidden=""),
        tag(
            "nav",
            *buttons,
            tag("button", tag("kbd", "O"), " Similar records", id="more", aria_expanded="false"),
        ),
        tag("div", id="others", hidden=""),
        tag(
            "footer",
            tag("label", "Your name ", tag("input", id="reviewer", autocomplete="off")),
            tag("button", tag("kbd", "D"), " Download decisions", id="download"),
            tag("p", id="kept"),
        ),
    )
    return document("Review of linked records", "review", main, data("content", content))


def _ends(linkage: Linkage, a: int, b: int) -> set[tuple[int, int]]:
    return {(0, a), (int(not linkage.one_file), b)}


def _others(linkage: Linkage, pairs: pl.DataFrame) -> dict[tuple[int, int], list[tuple[int, int]]]:
    """By end and row: the end and row of the record's likeliest other candidates."""
    found, two = defaultdict[tuple[int, int], list[tuple[int, int]]](list), int(not linkage.one_file)
    for end, own in enumerate("ab"):
        for mine, theirs in ("ab", "ba") if linkage.one_file else [("ab", "ba")[end]]:
            near = linkage.ranked.filter(pl.col(mine).is_in(pairs[own].implode())).select(mine, theirs)
            for row, other in near.group_by(mine, maintain_order=True).head(MOST_OTHERS + 1).rows():
                found[end, row].append((two * (1 - end), other))
    return found
