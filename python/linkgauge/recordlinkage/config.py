"""Options, set by name (`set_option`) or as attributes (`options.classification.return_type`)."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from linkgauge.base import validate
from linkgauge.base.errors import SpecError

# The first choice is the default.
_CHOICES = {"classification.return_type": ["index", "series", "array"], "indexing.pairs": ["multiindex"]}
_values = {name: choices[0] for name, choices in _CHOICES.items()}


class OptionError(AttributeError, KeyError):
    """No option has this name, or several do."""


def _matching(pattern: str) -> list[str]:
    names = [name for name in _CHOICES if pattern == "all" or re.search(pattern, name, re.IGNORECASE)]
    if not names:
        raise OptionError(f"No option matches {pattern!r}. Choose from {list(_CHOICES)}.")
    return names


def _only(pattern: str) -> str:
    name, *others = _matching(pattern)
    if others:
        raise OptionError(f"Several options match {pattern!r}. Give the whole name.")
    return name


def get_option(pat: str) -> str:
    return _values[_only(pat)]


def set_option(*args: str) -> None:
    """Sets options, given as name, value, name, value and so on."""
    if not args or len(args) % 2:
        raise SpecError("Give a value after the name of each option.")
    for pattern, value in zip(args[::2], args[1::2], strict=True):
        name = _only(pattern)
        _values[name] = validate.choice(name, value, _CHOICES[name])


def reset_option(pat: str) -> None:
    _values.update({name: _CHOICES[name][0] for name in _matching(pat)})


def describe_option(pat: str = "") -> None:
    for name in _matching(pat):
        print(f"{name} is {_values[name]!r}. Its choices, with the default first, are {_CHOICES[name]}.")


@contextmanager
def option_context(*args: str) -> Iterator[None]:
    """Sets options for the length of a `with` block."""
    before = {name: _values[name] for name in map(_only, args[::2])}
    try:
        set_option(*args)
        yield
    finally:
        _values.update(before)


class _Options:
    _prefix: str

    def __init__(self, prefix: str) -> None:
        object.__setattr__(self, "_prefix", prefix)

    def __getattr__(self, part: str) -> Any:
        name = self._prefix + part
        return _values[name] if _only(f"^{name}\\b") == name else _Options(name + ".")

    def __setattr__(self, part: str, value: str) -> None:
        set_option(f"^{self._prefix}{part}$", value)


options = _Options("")
