"""Translates the SQL that Splink writes for DuckDB. What is not recognised in full is refused."""

import re
from dataclasses import dataclass

from linkgauge.base.errors import SpecError
from linkgauge.spec import levels

TOKEN = re.compile(r"""'(?:[^']|'')*'|(?:[lr]\.)?"[^"]*"|\d[\d.]*(?:e[-+]?\d+)?|(?:[lr]\.)?\w+|\S""", re.I)
NUMBER = r"(?P<threshold>\d[\d.]*(?:e[-+]?\d+)?)"
TEXT = r"'((?:[^']|'')*)'"
# In a shape, @ stands for the column. X is any expression of it, and SAME is that of the other record.
X, SAME = r"(?P<x>.*@.*)", r"(?P=x)"
SHAPES: dict[str, type[levels.Level]] = {
    rf"{X}={SAME}": levels.Equal,
    rf"levenshtein\({X},{SAME}\)<={NUMBER}": levels.Levenshtein,
    rf"damerau_levenshtein\({X},{SAME}\)<={NUMBER}": levels.DamerauLevenshtein,
    rf"jaro_similarity\({X},{SAME}\)>={NUMBER}": levels.Jaro,
    rf"jaro_winkler_similarity\({X},{SAME}\)>={NUMBER}": levels.JaroWinkler,
    rf"jaccard\({X},{SAME}\)>={NUMBER}": levels.Jaccard,
    rf"abs\({X}-{SAME}\)<={NUMBER}": levels.Difference,
}
PERCENTAGE = rf"\(abs\({X}-{SAME}\)/\(casewhen{SAME}>{SAME}then{SAME}else{SAME}end\)\)<{NUMBER}"
SHAPES_BY_SIDES: dict[str, dict[str, type[levels.Level]]] = {
    "lr": SHAPES,
    "rl": SHAPES,
    "lrrlrl": {PERCENTAGE: levels.PercentageDifference},
}
# Functions that mean the same in DuckDB and in polars.
PORTABLE = {"substr", "substring", "left", "right", "lower", "upper", "trim", "ltrim", "rtrim", "cast"}
PORTABLE_WORDS = {"as", "text", "varchar", "string"}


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
    column, sides, shape = _shape(condition)
    if sides not in ("lr", "rl") or not (found := re.fullmatch(rf"{X}isnullor{SAME}isnull", shape)):
        raise untranslatable(condition)
    return _operand(column, found["x"], condition)


def read_level(condition: str) -> tuple[Operand, levels.Level]:
    column, sides, shape = _shape(condition)
    for pattern, kind in SHAPES_BY_SIDES.get(sides, {}).items():
        if found := re.fullmatch(pattern, shape):
            try:
                level = kind(float(found["threshold"])) if issubclass(kind, levels.Threshold) else kind()
            except (SpecError, ValueError) as error:
                raise untranslatable(condition, "its threshold is out of range") from error
            return _operand(column, found["x"], condition), level
    raise untranslatable(condition)


def _shape(condition: str) -> tuple[str, str, str]:
    """The one column that a condition reads, the record of each mention, and the text without them."""
    columns, sides, shape = set(), "", ""
    for token in _unwrapped(TOKEN.findall(condition)):
        if mention := re.fullmatch(r'"?([^\'"].*)_([lr])"?', token, re.I):
            columns.add(mention[1])
            sides, shape = sides + mention[2].lower(), shape + "@"
        else:
            shape += token if token.startswith("'") else token.lower()
    if len(columns) != 1:
        raise untranslatable(condition, "a level must read exactly one column")
    return columns.pop(), sides, shape


def _operand(column: str, shape: str, condition: str) -> Operand:
    # Every column is read as lower-case text anyway.
    shape = re.sub(r"cast\(@as(?:text|varchar)\)|lower\(@\)", "@", shape)
    if seconds := re.fullmatch(r"epoch\((.*)\)", shape):
        shape = seconds[1]
    if shape == "@":
        return Operand(column, seconds=bool(seconds))
    if found := re.fullmatch(r"try_strptime\(@,'([^'(),]+)'\)", shape):
        return Operand(column, format=found[1], seconds=bool(seconds))
    if not seconds and (found := re.fullmatch(rf"nullif\(regexp_extract\(@,{TEXT},0\),''\)", shape)):
        return Operand(column, pattern="(?i)" + found[1].replace("''", "'"))
    if not seconds and (found := re.fullmatch(r"substr(?:ing)?\(@,1,([1-9]\d?)\)", shape)):
        return Operand(column, pattern=f"^.{{1,{found[1]}}}")
    raise untranslatable(condition)


def read_rule(rule: str) -> dict[str, str | None]:
    """The keys of a blocking rule: each one's name, and its SQL unless it is a column."""
    keys: dict[str, str | None] = {}
    for term in _terms(TOKEN.findall(rule)):
        if term in (["1", "=", "1"], ["true"], ["TRUE"]):
            continue
        halves = [_key(_unwrapped(half), rule) for half in _split(term, "=")]
        if sorted(side for side, _ in halves) != ["l", "r"] or halves[0][1] != halves[1][1]:
            raise untranslatable(rule, "a rule must be equalities joined by AND, as block_on writes them")
        key = halves[0][1]
        sql = "".join(f" {token} " if token == "as" else token for token in key)
        keys[sql.replace('"', "")] = sql if len(key) > 1 else None
    return keys


def _key(tokens: list[str], rule: str) -> tuple[str, list[str]]:
    """The record that one side of an equality reads, and its tokens without that prefix."""
    sides, key = set(), []
    for token in tokens:
        if token[:2].lower() in ("l.", "r."):
            sides.add(token[0].lower())
            key.append('"' + token[2:].strip('"') + '"')
        elif token.lower() in PORTABLE | PORTABLE_WORDS or re.fullmatch(r"[(),|]|[1-9]\d*", token):
            key.append(token.lower())
        elif token.startswith("'"):
            key.append(token)
        else:
            raise untranslatable(rule, f"{token} is not supported in a rule. Block on a derived column")
    return "".join(sorted(sides)), key


def _terms(tokens: list[str]) -> list[list[str]]:
    terms = _split(_unwrapped(tokens), "and")
    return terms if len(terms) == 1 else [each for term in terms for each in _terms(term)]


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    """Split at a separator outside all brackets."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token == "(") - (token == ")")
        if depth == 0 and token.lower() == separator:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def _unwrapped(tokens: list[str]) -> list[str]:
    """Without brackets around the whole."""
    while tokens[:1] == ["("] and _split(tokens, ")")[0] == tokens[:-1]:
        tokens = tokens[1:-1]
    return tokens
