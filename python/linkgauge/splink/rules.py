"""Splink's blocking rules as keys. A derived key is written afresh, from the shapes that are listed here."""

import re
from typing import Any

from linkgauge.splink.shapes import match, parse, refusal
from linkgauge.tables.sql import quoted

# What means the same in DuckDB, Spark and polars, spelt as in the name of a derived column.
FUNCTIONS = ("substr", "substring", "left", "right", "lower", "upper", "trim", "ltrim", "rtrim")
PORTABLE = [f"{name}({holes})" for name in FUNCTIONS for holes in ("_a", "_a,_b", "_a,_b,_c")]
PORTABLE += ["cast(_a as text)", "cast(_a as string)", "cast(_a as varchar)", "_a||_b"]


def read_rule(rule: str, dialect: str) -> dict[str, str | None]:
    """The keys of a blocking rule: each one's name, and its SQL unless it is a column."""
    keys, tree = dict[str, str | None](), parse(rule, dialect)
    for term in tree.flatten() if tree.key == "and" else [tree]:
        if term in (parse("1 = 1", dialect), parse("true", dialect)):
            continue
        halves = match("_a = _b", term, dialect).values()
        sides = [{x.table.lower() for x in half.walk() if x.key == "column"} for half in halves]
        if (
            sides not in ([{"l"}, {"r"}], [{"r"}, {"l"}])
            or len({_key(x, rule, dialect) for x in halves}) != 1
        ):
            raise refusal(rule, "a rule must be equalities joined by AND, as block_on writes them")
        sql = _key(term.left, rule, dialect)
        if term.left.key == "column":
            keys[term.left.name] = None
        else:
            keys[sql.replace('"', "")] = sql
    return keys


def _key(tree: Any, rule: str, dialect: str) -> str:
    """One side of an equality as SQL for polars, without the record that it reads."""
    if tree.key == "column" and len(tree.parts) == 2 and not tree.is_star:
        return quoted(tree.name, column=True)
    if tree.is_string or (tree.key == "literal" and re.fullmatch(r"[1-9]\d*", tree.name)):
        return str(tree.sql("duckdb"))
    # Synonyms have one tree, so the rule's own words choose between them.
    words = set(re.findall(r"\w+", rule.lower()))
    for shape in sorted(PORTABLE, key=lambda x: len(set(re.findall(r"[a-z]{2,}", x)) - words)):
        if dialect == "spark" and "trim(_a,_b" in shape:
            continue  # Spark takes the two in the other order.
        if found := match(shape, tree, dialect):
            first, *rest = re.split("_([abc])", shape)
            return first + "".join(
                x if at % 2 else _key(found[x], rule, dialect) for at, x in enumerate(rest)
            )
    raise refusal(rule, f"{tree.sql()} is not supported in a rule. Block on a derived column")
