"""What the report leaves out, so that it can go to people who may not see the records."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any

import polars as pl

from linkgauge.tables.sql import tokens

MIN_GROUP = 10
"""Groups of fewer records are suppressed, unless the user sets another size."""
WITHHELD = "[withheld]"
EXPRESSIONS = ("where", "derive", "derive_a", "derive_b")
# All after a quote goes: polars prints text unescaped, and it can look like a quoted column of SQL.
CONSTANT = re.compile(r"""["'$].*|\b\d{3}[\w.:-]*""", re.DOTALL)


def shown_groups(groups: pl.DataFrame, min_group: int) -> pl.DataFrame:
    """Of one column's groups, those that may be shown, with their sizes rounded.

    The total less the shown groups gives the hidden ones together. So the next smallest are hidden too, until
    there are at least two, with `min_group` records between them. Rounding blurs the same subtraction between
    two columns, where the groups of one lie inside those of the other.
    """
    by_size = groups.with_row_index("place").sort("records", "place")
    sizes = by_size["records"]
    hidden = int((sizes < min_group).sum())
    while 0 < hidden < len(sizes) and (hidden < 2 or sizes.head(hidden).sum() < min_group):
        hidden += 1
    rounded = (pl.col("records") + min_group // 2) // min_group * min_group
    return by_size.slice(hidden).sort("place").drop("place").with_columns(rounded)


def shown_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without the parts that can quote a record: missing codes, constants, value frequencies and folders."""
    shown = dict(settings)
    for name in shown.keys() & EXPRESSIONS:
        shown[name] = _without_constants(shown[name])
    if "missing" in shown:
        shown["missing"] = dict.fromkeys(shown["missing"], WITHHELD)
    if "model" in shown:
        shown["model"] = PureWindowsPath(shown["model"]).name  # It splits at either kind of slash.
    if "sources" in shown:
        shown["sources"] = {name: shown_settings(own) for name, own in shown["sources"].items()}
    if shown.get("verb") == "plan":
        shown["compare"] = {label: _without_frequencies(x) for label, x in shown["compare"].items()}
    return shown


def _without_constants(expression: str | Mapping[str, str]) -> Any:
    if isinstance(expression, Mapping):
        return {column: _without_constants(each) for column, each in expression.items()}
    shown = re.sub(r'\bcol\("([^"]*)"\)', r"col(\1)", expression)
    if shown == expression:  # SQL, then. Only its tokens are kept, since a comment can quote a record too.
        shown, end = "", 0
        for token in tokens(expression):
            is_text, written = (
                token.token_type.name.endswith("STRING"),
                expression[token.start : token.end + 1],
            )
            shown, end = shown + " " * (token.start > end) + (WITHHELD if is_text else written), token.end + 1
    return CONSTANT.sub(WITHHELD, shown.strip()) or WITHHELD


def _without_frequencies(field: Any) -> Any:
    if isinstance(field, dict) and not isinstance(field.get("frequencies", True), bool):
        return field | {"frequencies": WITHHELD}
    return field
