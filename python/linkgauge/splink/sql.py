"""Translates the SQL that Splink writes for DuckDB. What is not recognised in full is refused."""

import re
from dataclasses import dataclass
from string import Template
from typing import Any

from linkgauge.base.errors import SpecError
from linkgauge.spec import levels
from linkgauge.tables.sql import quoted

# A shape is SQL with holes. $x is any expression of the column, in one record and then in the other.
PERCENTAGE = "abs($x - $x) / CASE WHEN $x > $x THEN $x ELSE $x END < $number"
SHAPES: dict[str, type[levels.Level]] = {
    "$x = $x": levels.Equal,
    "levenshtein($x, $x) <= $number": levels.Levenshtein,
    "damerau_levenshtein($x, $x) <= $number": levels.DamerauLevenshtein,
    "jaro_similarity($x, $x) >= $number": levels.Jaro,
    "jaro_winkler_similarity($x, $x) >= $number": levels.JaroWinkler,
    "jaccard($x, $x) >= $number": levels.Jaccard,
    "abs($x - $x) <= $number": levels.Difference,
    PERCENTAGE: levels.PercentageDifference,
}
# What means the same in DuckDB and in polars, spelt as in the name of a derived column.
FUNCTIONS = ("substr", "substring", "left", "right", "lower", "upper", "trim", "ltrim", "rtrim")
PORTABLE = [f"{name}({holes})" for name in FUNCTIONS for holes in ("$a", "$a,$b", "$a,$b,$c")]
PORTABLE += ["cast($a as text)", "cast($a as varchar)", "cast($a as string)", "$a||$b"]


def untranslatable(condition: str, reason: str = "linkgauge has no level for it") -> SpecError:
    return SpecError(f"The Splink condition `{' '.join(condition.split())}` cannot be translated: {reason}.")


@dataclass(frozen=True)
class Operand:
    """What a condition reads of a column."""

    column: str
    pattern: str | None = None
    """A regular expression that picks a part."""
    format: str | None = None
    """How the text is parsed as a time."""
    seconds: bool = False


def read_null_level(condition: str) -> Operand:
    column, sides, tree = _one_column(condition)
    if sides not in ("lr", "rl") or not (found := _match("$x IS NULL OR $x IS NULL", tree)):
        raise untranslatable(condition)
    return _operand(column, found["x"], condition)


def read_level(condition: str) -> tuple[Operand, levels.Level]:
    column, sides, tree = _one_column(condition)
    for shape, kind in SHAPES.items():
        if sides in (["lrrlrl"] if shape == PERCENTAGE else ["lr", "rl"]) and (found := _match(shape, tree)):
            try:
                level = kind(float(found["number"].name)) if issubclass(kind, levels.Threshold) else kind()
            except (SpecError, ValueError) as error:
                raise untranslatable(condition, "its threshold is out of range") from error
            return _operand(column, found["x"], condition), level
    raise untranslatable(condition)


def _one_column(condition: str) -> tuple[str, str, Any]:
    """The column that a condition reads, the record of each mention, and the tree with `c` for them."""
    tree = _parse(condition)
    mentions = [node for node in tree.dfs() if node.key == "column"]
    names = [re.fullmatch("(?i)(.+)_([lr])", each.name) for each in mentions if not each.table]
    if len(found := list(filter(None, names))) < len(mentions) or len({x[1] for x in found}) != 1:
        raise untranslatable(condition, "a level must read exactly one column")
    for mention in mentions:
        # Every column is read as lower-case text anyway.
        wrapped = any(_match(each, mention.parent or mention) for each in ("lower($x)", "cast($x AS text)"))
        (mention.parent if wrapped else mention).replace(_parse("c"))
    return found[0][1], "".join(x[2] for x in found).lower(), tree


def _operand(column: str, tree: Any, condition: str) -> Operand:
    seconds = _match("epoch($x)", tree)
    if seconds.get("x", tree).key == "column":
        return Operand(column, seconds=bool(seconds))
    if (found := _match("try_strptime(c, $text)", seconds.get("x", tree))) and found["text"].name:
        return Operand(column, format=found["text"].name, seconds=bool(seconds))
    if found := _match("nullif(regexp_extract(c, $text, 0), '')", tree):
        return Operand(column, pattern="(?i)" + found["text"].name)
    if (found := _match("substr(c, 1, $number)", tree)) and re.fullmatch(r"[1-9]\d?", found["number"].name):
        return Operand(column, pattern=f"^.{{1,{found['number'].name}}}")
    raise untranslatable(condition)


def read_rule(rule: str) -> dict[str, str | None]:
    """The keys of a blocking rule: each one's name, and its SQL unless it is a column."""
    keys, tree = {}, _parse(rule)
    for term in tree.flatten() if tree.key == "and" else [tree]:
        if term in (_parse("1 = 1"), _parse("true")):
            continue
        halves = _match("$a = $b", term).values()
        sides = [{x.table.lower() for x in half.walk() if x.key == "column"} for half in halves]
        if sides not in ([{"l"}, {"r"}], [{"r"}, {"l"}]) or len({_key(x, rule) for x in halves}) != 1:
            raise untranslatable(rule, "a rule must be equalities joined by AND, as block_on writes them")
        sql = _key(term.left, rule)
        keys[sql.replace('"', "")] = None if term.left.key == "column" else sql
    return keys


def _key(tree: Any, rule: str) -> str:
    """One side of an equality as SQL for polars, without the record that it reads."""
    if tree.key == "column" and len(tree.parts) == 2 and not tree.is_star:
        return quoted(tree.name, column=True)
    if tree.is_string or (tree.key == "literal" and re.fullmatch(r"[1-9]\d*", tree.name)):
        return tree.sql("duckdb")
    for shape in PORTABLE:
        # Synonyms have one tree, so the rule's own words choose between them.
        used = set(re.findall(r"\w\w+", shape)) <= set(re.findall(r"\w+", rule.lower()))
        if used and (found := _match(shape, tree)):
            return Template(shape).substitute({hole: _key(x, rule) for hole, x in found.items()})
    raise untranslatable(rule, f"{tree.sql()} is not supported in a rule. Block on a derived column")


def _parse(sql: str) -> Any:
    """The syntax tree without brackets. What is not one expression gives NULL, which fits no shape."""
    from sqlglot import Dialect, errors, exp

    try:
        (tree,) = Dialect.get_or_raise("duckdb").parse_into(exp.Condition, sql)
    except (errors.SqlglotError, ValueError, IndexError, RecursionError):
        return exp.null()
    return exp.replace_tree(tree or exp.null(), lambda node: node.this if node.key == "paren" else node)


def _match(shape: str, tree: Any) -> dict[str, Any]:
    """What fills each hole, or nothing if the tree has another shape. $number and $text take literals."""
    found, pairs = {}, [(pattern := _parse(shape), tree)]
    for part, node in pairs:
        pairs += zip(part.iter_expressions(), node.iter_expressions(), strict=False)
        literal = node.key == "literal" and ("text" if node.is_string else "number")
        if part.key == "placeholder" and (part.name == literal or part.name not in ("text", "number")):
            found[part.name] = node.copy()
    filled = pattern.transform(lambda part: found.get(part.name, part) if part.key == "placeholder" else part)
    return found if filled == tree and all(x.key != "placeholder" for x in filled.walk()) else {}
