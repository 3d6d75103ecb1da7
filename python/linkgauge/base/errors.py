"""The errors that linkgauge raises. Each message is one line that names the cause and the remedy."""

import difflib
from collections.abc import Iterable


class LinkgaugeError(Exception):
    """The base of every error that bad input can cause."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.__suppress_context__ = True  # A traceback would show a library's error, which may quote a value.

    def __str__(self) -> str:
        return " ".join(super().__str__().splitlines())


class SpecError(LinkgaugeError, ValueError):
    """An argument, option or spec file is wrong."""


class InputError(LinkgaugeError, ValueError):
    """A table or a saved file cannot be found, read or understood."""


class LimitError(LinkgaugeError):
    """The job is past one of the limits in docs/limits.md."""


class OutputError(LinkgaugeError):
    """Results could not be written. Earlier results are left whole."""


def nearest(name: str, choices: Iterable[str], least: float = 0) -> str:
    """A sentence that points from a mistyped name to the closest valid one."""
    close = difflib.get_close_matches(name, list(choices), n=1, cutoff=least)
    return f" The nearest is {close[0]!r}." if close else ""
