"""Similarities that fall with distance. All but the step are a half at `scale` beyond `offset`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from linkgauge.base import validate
from linkgauge.base.errors import SpecError

_CURVES: dict[Any, Callable[[Any], Any]] = {
    **dict.fromkeys(["linear", "lin"], lambda scales: np.maximum(1 - scales / 2, 0)),
    "squared": lambda scales: np.maximum(1 - scales**2 / 2, 0),
    **dict.fromkeys(["exp", "exponential"], lambda scales: np.exp2(-scales)),
    **dict.fromkeys(["gauss", "gaussian"], lambda scales: np.exp2(-(scales**2))),
}


def decay(method: str | None, d: Any, scale: float, offset: float = 0, origin: float = 0) -> Any:
    validate.choice("method", method, ["step", *_CURVES])
    if offset < 0:
        raise SpecError(f"offset is {offset}. Give a distance of 0 or more.")
    if method == "step":
        return (abs(d - origin) <= offset).astype(np.float64)
    if scale <= 0:
        raise SpecError(f"scale is {scale}. Give a distance above 0.")
    return _CURVES[method](np.maximum(abs(d - origin) - offset, 0) / scale)


def _step_sim(d: Any, offset: float = 0, origin: float = 0) -> Any:
    return decay("step", d, 1, offset, origin)


_linear_sim = partial(decay, "linear")
_squared_sim = partial(decay, "squared")
_exp_sim = partial(decay, "exp")
_gauss_sim = partial(decay, "gauss")
