"""Reads and quotes SQL with sqlglot, which is slow to import and so is loaded only when it is needed."""

import re
from typing import Any


def tokens(sql: str) -> list[Any]:
    """Empty if the text cannot be read, as when a quote is left open."""
    import sqlglot

    try:
        return sqlglot.tokenize(sql, "duckdb")
    except sqlglot.TokenError:
        return []


def quoted(text: str, *, column: bool = False) -> str:
    from sqlglot import exp

    return (exp.to_identifier(text, quoted=True) if column else exp.Literal.string(text)).sql("duckdb")


def looks_beyond_its_row(sql: str) -> bool:
    """Asked before polars sees the text, since it opens the files of a query as it parses."""
    # By the raw text, since sqlglot and polars need not agree on where a string or a comment ends.
    if re.search(r"(?is)\b(from|join|table)\b.*\bread_(csv|parquet|ipc|json)", sql):
        return True
    if not re.search(r"(?i)\(|\bselect\b", sql):
        return False
    import sqlglot
    from sqlglot import exp

    try:
        return sqlglot.parse_one(sql, read="duckdb").find(exp.Query, exp.Window, exp.AggFunc) is not None
    except sqlglot.errors.SqlglotError:
        return any(token.token_type.name in ("SELECT", "OVER") for token in tokens(sql))
