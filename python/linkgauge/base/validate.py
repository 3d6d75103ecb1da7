"""Checks of single arguments. Each returns the value or raises a SpecError that names the argument."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt

from linkgauge.base.errors import SpecError, nearest

T = TypeVar("T")


def shown(value: Any) -> str:
    """For a message. Anything but plain values may be records that were given in the wrong place."""
    flat = value if isinstance(value, list | tuple | set) else [value]
    plain = all(x is None or isinstance(x, str | bytes | Real | np.generic) for x in flat)
    return repr(value) if plain else f"a {type(value).__name__}"


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    given: Any = value  # Compared as it is, since a huge integer has no float.
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= given <= high:
        bounds = {(True, True): f" from {low:g} to {high:g}", (True, False): f" of at least {low:g}"}
        wanted = bounds.get((math.isfinite(low), math.isfinite(high)), "")
        raise SpecError(f"{name} must be a number{wanted}, not {shown(value)}.")
    return float(value)


def share(name: str, value: Any) -> float:
    return number(name, value, 0, 1)


def whole(name: str, value: Any, low: int = 0, high: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise SpecError(f"{name} must be a whole number from {low} to {high}, not {shown(value)}.")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise SpecError(f"{name} must be true or false, not {shown(value)}.")
    return value


def text(name: str, value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SpecError(f"{name} must be text, not {shown(value)}.")
    return value


def choice(name: str, value: T, choices: Iterable[str]) -> T:
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise SpecError(f"{name} must be one of {', '.join(map(repr, choices))}, not {shown(value)}.")
    return value


def items(name: str, value: Any) -> tuple[Any, ...]:
    if isinstance(value, str | bytes) or not (isinstance(value, Sequence) or getattr(value, "ndim", 0) == 1):
        raise SpecError(f"{name} must be a list, not {shown(value)}.")
    return tuple(value)


def array(name: str, value: Any, dtype: type) -> npt.NDArray[Any]:
    try:
        return np.asarray(value, dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise SpecError(f"{name} must be an array of numbers.") from error


def names(name: str, value: Any) -> tuple[str, ...]:
    """A list of column names, without repeats. One name stands for a list of one."""
    listed = [value] if isinstance(value, str) else items(name, value)
    return tuple(dict.fromkeys(text(f"Each name in {name}", item) for item in listed))


def rules(name: str, value: Any) -> tuple[tuple[str, ...], ...]:
    """Blocking rules. No rules at all is the one rule that covers all pairs."""
    listed = items(name, value)
    if len(listed) > 1 and all(isinstance(rule, str) for rule in listed):
        raise SpecError(
            f"{name} is a list of rules, each a list of columns. Write {[list(listed)]} if all must agree, "
            f"or {[[rule] for rule in listed]} if any may."
        )
    return tuple(dict.fromkeys(names(name, rule) for rule in listed)) or ((),)


def table(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise SpecError(f"{name} must map names to values, not be {shown(value)}.")
    return {text(f"Each name in {name}", key): item for key, item in value.items()}


def known_options(owner: str, given: Iterable[str], allowed: Iterable[str]) -> None:
    allowed = list(allowed)
    for option in given:
        if option not in allowed:
            raise SpecError(f"{owner} has no option {option!r}.{nearest(option, allowed)}")


class Given(dict[str, Any]):
    """Options, less those that are None."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__((name, value) for name, value in options.items() if value is not None)

    def checked(self, name: str, check: Callable[..., Any], *limits: Any) -> Any:
        return check(name, self[name], *limits) if name in self else None
