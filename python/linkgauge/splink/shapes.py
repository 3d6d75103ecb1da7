"""Recognises SQL by its shape. The SQL is parsed and never run."""

import functools
from typing import Any

from linkgauge.base.errors import SpecError


class UntranslatableError(Exception):
    """With the reason. `refusal` adds the condition."""


def refusal(condition: str, reason: object) -> SpecError:
    return SpecError(f"The Splink condition `{' '.join(condition.split())}` cannot be translated: {reason}.")


def parse(sql: str, dialect: str) -> Any:
    """The syntax tree without brackets. What is not one expression gives NULL, which fits no shape."""
    from sqlglot import Dialect, errors, exp

    try:
        (tree,) = Dialect.get_or_raise(dialect).parse_into(exp.Condition, sql)
    except (errors.SqlglotError, ValueError, IndexError, RecursionError):
        return exp.null()
    for function in tree.find_all(exp.Lambda) if tree else ():
        function.set("colon", None)  # `lambda x: y` is `x -> y`.
    return exp.replace_tree(tree or exp.null(), lambda node: node.this if node.key == "paren" else node)


_parse_shape = functools.cache(parse)


def match(shape: str, tree: Any, dialect: str) -> dict[str, Any]:
    """What fills each hole of the shape, or nothing if the tree has another.

    A hole is a name such as _a. _text takes only a string, and _n and _m only numbers, and give their values.
    """
    pattern = _parse_shape(shape, dialect)
    if type(pattern) is not type(tree):
        return {}
    found, pairs = dict[str, Any](), [(pattern, tree)]
    for part, node in pairs:
        if _is_hole(part):
            found[part.name[1:]] = node
        else:
            pairs += zip(part.iter_expressions(), node.iter_expressions(), strict=False)
    if found.keys() != {part.name[1:] for part in pattern.walk() if _is_hole(part)}:
        return {}
    if pattern.transform(lambda part: found[part.name[1:]].copy() if _is_hole(part) else part) != tree:
        return {}
    for name, node in found.items():
        if name in ("text", "n", "m"):
            if not (node.is_string if name == "text" else node.is_number):
                return {}
            found[name] = node.name if name == "text" else float(node.to_py())
    return found


def _is_hole(node: Any) -> bool:
    return bool(node.key == "column" and node.name.startswith("_"))
