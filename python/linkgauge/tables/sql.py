"""Reads and quotes SQL with sqlglot, which is slow to import and so is loaded only when it is needed."""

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
