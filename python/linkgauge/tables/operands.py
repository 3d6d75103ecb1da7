"""A CSV file holds only text. This gives an expression the numbers and dates that it takes the text for."""

import io
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from linkgauge.tables.dates import normalise_dates, to_dates
from linkgauge.tables.values import CellError, as_text, naming_rows, parse_numbers

LOOKS_LIKE_DATE = (
    r"^\s*(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}|\d{1,2}[A-Za-z]{3}\d{4})"
)
CONSTANT = "a constant of the expression"
TIME = (
    r"(?i)\d[T ]+(?<h>[0-9]{1,2}):(?<m>[0-9]{2})(?::(?<s>[0-9]{2}(?:\.[0-9]+)?))? ?(?:(?<half>[ap])m)?"
    r"(?:(?<sign>[-+])(?<zh>[0-9]{2}):?(?<zm>[0-9]{2})?)?"
)
NUMBER = r"^[-+]?[\d.,]+(?:[eE][-+]?\d+)?$"
ORDERING = (
    "Plus",
    "Lt",
    "LtEq",
    "Gt",
    "GtEq",
    "MinHorizontal",
    "MaxHorizontal",
    "SumHorizontal",
    "IsBetween",
)
EQUATING = ("Eq", "NotEq", "EqValidity", "NotEqValidity", "IsIn")
CHOOSING = ("Coalesce", "FillNull", "Plus", "MinHorizontal", "MaxHorizontal")
"""Operations as polars names them: those that mean something else on text, and those that pass a value on."""


def with_typed_operands(frame: pl.DataFrame, expression: pl.Expr, table: str) -> tuple[pl.DataFrame, pl.Expr]:
    """Where text is added or ordered, or dates or truths are equated, the expression reads typed copies."""
    try:
        tree = json.loads(expression.meta.serialize(format="json"))
    except pl.exceptions.PolarsError:
        return frame, expression
    copies: list[pl.Expr] = []
    for name, operands in _operations(tree):
        leaves = (leaf for each in operands for leaf in _leaves(each) if isinstance(leaf, dict))
        given = [(leaf, x) for leaf in leaves if (x := _given(leaf, frame)) is not None]
        for (leaf, old), values in zip(
            given, _typed_operands(name, [x for _, x in given], table), strict=False
        ):
            if values is not old:
                copy = pl.lit(values).first() if "Literal" in leaf else pl.lit(values)
                copies.append(copy.alias(alias := f"typed operand {len(copies)}"))
                leaf.clear()
                leaf["Column"] = alias
    if not copies:
        return frame, expression
    return frame.with_columns(copies), pl.Expr.deserialize(io.StringIO(json.dumps(tree)), format="json")


def _typed_operands(operation: str, given: list[pl.Series], table: str) -> list[pl.Series]:
    """None at all if the operation is right on them as they are."""
    text = [x for x in given if x.dtype == pl.String]
    columns = [x for x in given if x.name != CONSTANT]
    respelt = any(x.dtype.is_temporal() or x.dtype == pl.Boolean for x in columns) or any(
        _holds_dates(x) or _holds_truths(x) for x in text if x.name != CONSTANT
    )
    # To add a constant in quotes, or a word, is to join text.
    joins = operation == "Plus" and any(x.name == CONSTANT or not x.str.contains(NUMBER).any() for x in text)
    if not (text and columns) or joins or not (operation in ORDERING or (respelt and operation in EQUATING)):
        return []
    values = [typed(x, table, strict=True) for x in given]
    if operation == "IsIn" or any(x.dtype == pl.String for x in values):
        # What meets real text is text. But dates can still be written so that they sort.
        return [
            x.cast(pl.String) if x.dtype in (pl.Date, pl.Datetime) else y
            for x, y in zip(values, given, strict=True)
        ]
    return values


def _parts(node: Any) -> tuple[str, list[Any]]:
    """An operation's name and operands."""
    if not isinstance(node, dict):
        return "", []
    if binary := node.get("BinaryExpr"):
        return binary["op"], [binary["left"], binary["right"]]
    if ternary := node.get("Ternary"):
        return "Coalesce", [ternary["truthy"], ternary["falsy"]]
    name = (function := node.get("Function", {})).get("function", "")
    while isinstance(name, dict):
        name = name["Boolean"] if "Boolean" in name else next(iter(name))
    return name, function.get("input", [])


def _operations(node: Any) -> Iterator[tuple[str, list[Any]]]:
    yield _parts(node)
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _operations(child)


def _leaves(node: Any) -> list[Any]:
    name, operands = _parts(node)
    return [leaf for each in operands for leaf in _leaves(each)] if name in CHOOSING else [node]


def _given(leaf: Any, frame: pl.DataFrame) -> pl.Series | None:
    """A column of the file, or a constant in quotes."""
    if (name := leaf.get("Column")) in frame:
        return frame[name]
    constant = next(iter(leaf.get("Literal", {"": {}}).values()))
    value = constant.get("String", constant.get("Str")) if isinstance(constant, dict) else None
    return None if value is None else pl.Series(CONSTANT, [value])


def _holds_dates(text: pl.Series) -> bool:
    return (text.str.contains(LOOKS_LIKE_DATE).sum() or 0) > text.str.contains(r"\d").sum() / 2


def _holds_truths(text: pl.Series) -> bool:
    return bool(text.count() and text.str.contains(r"(?i)^(true|false)$").all())


def _with_times(dates: pl.Series, text: pl.Series) -> pl.Series:
    """With their times of day, if any has one. A time with an offset becomes UTC."""
    parts = text.str.extract_groups(TIME).struct.unnest()
    hour, minute, second, *zone = (
        pl.col(x).cast(pl.Float64).fill_null(0) for x in ("h", "m", "s", "zh", "zm")
    )
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "p"))
    offset = (60 * zone[0] + zone[1]) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    micros = parts.select((1e6 * (60 * (60 * hour + minute - offset) + second)).round()).to_series()
    return dates.cast(pl.Datetime("us")) + micros.cast(pl.Duration("us")) if (micros != 0).any() else dates


def as_dates(text: pl.Series, format: str | None, where: str) -> pl.Series:
    counted = text.drop_nulls().rename("text").value_counts()
    with naming_rows(text):
        dates = normalise_dates(counted["text"], np.asarray(counted["count"]), format=format, where=where)
    return text.replace_strict(counted["text"], to_dates(dates), default=None, return_dtype=pl.Date)


def typed(column: pl.Series, table: str, format: str | None = None, *, strict: bool = False) -> pl.Series:
    """Text that is mostly dates or numbers, as dates or numbers, so that it sorts and subtracts properly.

    Numbers among which there is other text stay text, or if `strict` are an error.
    """
    if column.dtype != pl.String and format is None:
        return column
    text = as_text(column).str.strip_chars().replace("", None)
    where, numeric = f"{table}, column {column.name!r}", text.str.contains(NUMBER)
    if format or _holds_dates(text):
        return _with_times(as_dates(text, format, where), text)
    if _holds_truths(text):
        return text.str.to_lowercase() == "true"
    if (whole := text.cast(pl.Int64, strict=False)).null_count() == text.null_count():
        return whole
    if 2 * numeric.sum() <= text.count() or not (strict or numeric.all()):
        return text
    with naming_rows(text):
        if not numeric.all():
            problem = (
                "this is no number, unlike most of the column. Declare such values as missing, or use CAST."
            )
            raise CellError(where, problem, text.filter(~numeric)[0])
        return parse_numbers(text, where=where)
