"""The precision of deterministic linking in closed form: equations 5 to 9 of Chipperfield, Hansen and
Rossiter, as published and as corrected in docs/keys.md."""

from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError

ROUNDING = 1 + 1e-9


class PassPrecision(NamedTuple):
    marginal: Floats
    """Of each pass's own links; NaN where it made none."""
    cumulative: Floats
    """Of all links up to and including each pass."""


class Earlier(NamedTuple):
    """What earlier passes did with the pairs of one key."""

    passes: Integers
    made: npt.NDArray[Any]
    blocked: npt.NDArray[Any]


def key_precision(*, w: Any, q: Any, n: Any, d: Any = 1.0, w_value: Any = None) -> Any:
    """Equations 5, 6, 8 and 9 as published, for numbers or arrays. NaN where a key can make no link.

    - `w`, `q`: the chance that a match, and that a non-match, agrees on the whole key.
    - `n`: the records of file B. `d`: the share of file A that has a match among them.
    - `w_value`: W*, the chance that a match agrees on one given value of the key. `q` is then Q*.
    """
    w, q, d, w_value, n = _checked(_shares(w, q, d, w_value), n=n)
    return _share_right(w_value * (1 - q) * d, _false_links(1 - w, q, n, d))


def corrected_key_precision(
    *,
    w: npt.ArrayLike,
    q: npt.ArrayLike,
    rows_a: npt.ArrayLike,
    rows_b: npt.ArrayLike,
    d: npt.ArrayLike = 1.0,
    complete: npt.ArrayLike = 1.0,
    complete_b: npt.ArrayLike = 1.0,
    w_value: npt.ArrayLike | None = None,
) -> Any:
    """`key_precision` for a key that must be unique on both files and may be missing.

    `complete` and `complete_b` are the shares of A and of B that have the whole key. `w` and `q` are over all
    pairs, so a pair that lacks a part does not agree. Leave out of them any field that another part implies.
    """
    shares = _shares(w, q, d, w_value) | {"complete": complete, "complete_b": complete_b}
    w, q, d, w_value, has_a, has_b, m, n = _checked(shares, rows_a=rows_a, rows_b=rows_b)
    if np.any(w > np.minimum(has_a, has_b) * ROUNDING):
        raise SpecError("w cannot be above complete or complete_b: a pair agrees only on a key that it has.")
    if np.any(d * m > n * ROUNDING):
        raise SpecError("d times rows_a is more matches than file B has records. Lower d.")
    # A false link needs two records that have the key, neither of which agrees with its own match.
    astray_a = np.maximum(1 - w / np.where(has_a > 0, has_a, 1), 0)
    astray_b = np.maximum(1 - d * w * m / (n * np.where(has_b > 0, has_b, 1)), 0)
    return _share_right(w_value * (1 - q) * d, _false_links(astray_a, q, n, d) * astray_b)


def marginal_precision(
    *,
    possible: npt.ArrayLike,
    precision: npt.ArrayLike,
    made: npt.ArrayLike,
    blocked: npt.ArrayLike | None = None,
) -> PassPrecision:
    """Equation 7, for keys that run in order.

    - `possible[t]`, `precision[t]`: N_t and P_t, the links that key t would make alone and their precision.
    - `made[k, t]`: L_kt, how many of those pass k made, for k up to t.
    - `blocked[k, t]`: how many of them pass k prevented, by linking one of the records to another. Give it
      with `corrected_key_precision`, and leave it out with `key_precision`.
    """
    counts, own = _within("possible", possible, 0, np.inf), _within("precision", precision, 0, 1)
    same = _within("made", made, 0, np.inf)
    other = np.zeros_like(same) if blocked is None else _within("blocked", blocked, 0, np.inf)
    if counts.ndim != 1 or own.shape != counts.shape or not same.shape == other.shape == 2 * counts.shape:
        raise SpecError(
            "possible and precision need a number per pass; made and blocked, a row and a column."
        )
    if np.tril(same + other, -1).any() or np.any((same + other).sum(axis=0) > counts * ROUNDING):
        raise SpecError(
            "In made and blocked, [k, t] is 0 for k above t, and column t is at most possible[t]."
        )
    links, marginal = np.diag(same), np.full(len(counts), np.nan)
    linking = np.flatnonzero(links)
    for place, t in enumerate(linking):
        earlier = Earlier(k := linking[:place], same[k, t], other[k, t])
        marginal[t] = new_link_precision(counts[t], own[t], links[t], earlier, marginal)
    return PassPrecision(marginal, cumulative_precision(links, marginal))


def new_link_precision(
    possible: float, own: float, links: float, earlier: Earlier, marginal: Floats
) -> float:
    """MP_t. The key's matches that are not yet linked are among its new links, or behind wrong links."""
    before = marginal[earlier.passes]
    left = possible * own - earlier.made @ before
    return float(np.clip(left / (links + earlier.blocked @ (1 - before)), 0, own))


def cumulative_precision(links: npt.NDArray[Any], marginal: Floats) -> Floats:
    """The mean of `marginal` over the links so far; NaN before the first."""
    so_far = np.cumsum(links)
    return np.cumsum(np.where(links > 0, links * marginal, 0)) / np.where(so_far > 0, so_far, np.nan)


def _false_links(astray: Floats, q: Floats, n: Floats, d: Floats) -> Floats:
    return astray * (n - 1) * q * d + n * q * (1 - q) * (1 - d)


def _share_right(right: Floats, wrong: Floats) -> Any:
    with np.errstate(invalid="ignore"):
        share = right / (right + wrong)
    return share if np.ndim(share) else float(share)


def _shares(w: Any, q: Any, d: Any, w_value: Any) -> dict[str, Any]:
    return {"w": w, "q": q, "d": d, "w_value": w if w_value is None else w_value}


def _checked(shares: dict[str, Any], **sizes: Any) -> list[Any]:
    """The shares and then the sizes, as arrays whose shapes fit each other."""
    arrays = {name: _within(name, value, 0, 1) for name, value in shares.items()}
    arrays |= {name: _within(name, value, 1, np.inf) for name, value in sizes.items()}
    try:
        np.broadcast_shapes(*(each.shape for each in arrays.values()))
    except ValueError as error:
        shapes = ", ".join(f"{name} {each.shape}" for name, each in arrays.items() if each.ndim)
        raise SpecError(f"Arrays must have the same shape, not {shapes}.") from error
    if np.any(arrays["w_value"] > arrays["w"] * ROUNDING):
        raise SpecError("w_value cannot be above w: agreeing on one value is a way of agreeing.")
    return list(arrays.values())


def _within(name: str, value: Any, low: float, high: float) -> Floats:
    values = validate.array(name, value, float)
    if (bad := ~(np.isfinite(values) & (values >= low) & (values <= high))).any():
        wanted = f"from {low:g} to {high:g}" if np.isfinite(high) else f"finite and at least {low:g}"
        raise SpecError(f"{name} must be {wanted}, not {values[bad][0]:g}.")
    return values
