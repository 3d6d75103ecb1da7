"""Section 7.3 of the precision paper: do the fields of matches agree independently of each other?"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Patterns
from linkgauge.base.errors import SpecError
from linkgauge.estimators.outcome_tables import AGREE, DISAGREE, MISSING, read_outcomes

JOINT_FIELDS = 10
"""The most fields in the joint models, whose table doubles with each."""
FITTING_ROUNDS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Independence:
    terms: pl.DataFrame
    """A row per pair and triple of fields that can be tested, strongest evidence first."""
    models: pl.DataFrame
    """The log-linear models with terms up to `order` 1, 2 and 3, each tested against independence."""
    joint_fields: tuple[str, ...]
    """The fields in `models`."""

    @property
    def dependent(self) -> list[tuple[str, ...]]:
        """The pairs and triples of fields that depend on each other."""
        return [tuple(fields) for fields in self.terms.filter("dependent")["fields"].to_list()]

    def to_json(self) -> dict[str, Any]:
        return {
            "tested": self.terms.height,
            "dependent": self.terms.filter("dependent").drop("dependent").to_dicts(),
            "joint_fields": list(self.joint_fields),
            "models": self.models.to_dicts(),
        }

    def __repr__(self) -> str:
        lines = [f"{len(self.dependent)} of {self.terms.height} pairs and triples of fields show dependence"]
        return "\n  ".join(lines + [" + ".join(fields) for fields in self.dependent[:10]])


def check_independence(
    outcomes: npt.ArrayLike,
    weights: npt.ArrayLike | None = None,
    *,
    fields: Sequence[str] | None = None,
    alpha: float = 0.05,
) -> Independence:
    """Likelihood-ratio tests on the outcomes of matches: 1 agree, 0 disagree, -1 missing.

    `weights` are counts or match probabilities, and `fields` name the columns. `alpha` bounds the chance of
    naming any pair or triple wrongly.
    """
    from scipy.special import chdtrc

    levels, totals = read_outcomes(outcomes, weights, "weights")
    alpha, width = validate.share("alpha", alpha), levels.shape[1]
    names = tuple(map(str, range(width))) if fields is None else validate.names("fields", fields)
    if len(names) != width:
        raise SpecError(f"fields needs {width} different names, one for each column of outcomes.")
    seen = np.stack([levels == AGREE, levels == DISAGREE], axis=2).astype(float)
    terms = pl.concat([_terms(seen, totals, names, order) for order in (2, 3)])
    terms = terms.with_columns(p_value=chdtrc(1, terms["g2"].to_numpy()))
    terms = terms.sort("g2", descending=True, maintain_order=True)
    holm = (pl.col("p_value") * (pl.len() - pl.int_range(pl.len()))).cum_max().clip(upper_bound=1)
    terms = terms.with_columns(p_adjusted=holm, dependent=holm < alpha)

    ranked = dict.fromkeys(names.index(name) for each in terms["fields"].to_list() for name in each)
    joint = sorted(_joint_fields(levels, totals, list(ranked)))
    models = _models(levels[:, joint], totals)
    p_value = pl.Series(chdtrc(models["df"].to_numpy(), models["g2"].to_numpy()))
    models = models.with_columns(p_value=pl.when(pl.col("df") > 0).then(p_value))
    return Independence(terms, models, tuple(names[f] for f in joint))


def _terms(seen: Floats, weights: Floats, names: Sequence[str], order: int) -> pl.DataFrame:
    """Tests the term of each set of `order` fields, on the pairs that have all of them."""
    width = len(names)
    flat = seen.reshape(len(seen), 2 * width)
    sets = np.array(list(itertools.combinations(range(width), order)), int).reshape(-1, order)
    if order == 2:
        tables = ((flat.T * weights) @ flat).reshape(width, 2, width, 2)[sets[:, 0], :, sets[:, 1], :]
    else:
        cube = np.stack([(flat.T * (weights * first)) @ flat for first in flat.T]).reshape((width, 2) * 3)
        tables = cube[sets[:, 0], :, sets[:, 1], :, sets[:, 2], :]
    observed = tables.reshape(len(sets), 2**order)
    sign = np.array([(-1) ** cell.bit_count() for cell in range(2**order)])
    # Tables with the same lower margins differ by a multiple of `sign`. One of them has no top term.
    low, high = -observed[:, sign > 0].min(axis=1), observed[:, sign < 0].min(axis=1)
    testable = high - low > 1e-9
    sets, observed, low, high = sets[testable], observed[testable], low[testable], high[testable]
    for _ in range(64):
        middle = (low + high) / 2
        fitted = np.maximum(observed + middle[:, None] * sign, 1e-300)
        above = np.log(fitted) @ sign > 0
        low, high = np.where(above, low, middle), np.where(above, middle, high)
    return pl.DataFrame(
        {
            "fields": pl.Series([[names[f] for f in each] for each in sets], dtype=pl.List(pl.String)),
            "pairs": observed.sum(axis=1),
            "log_odds_ratio": np.log(observed + 0.5) @ sign,
            "g2": _deviance(observed, fitted),
        }
    )


def _joint_fields(levels: Patterns, weights: Floats, ranked: Sequence[int]) -> list[int]:
    """The first of the ranked fields, skipping any that would cost over half of the complete pairs."""
    chosen: list[int] = []
    for field in ranked:
        left = weights * (levels[:, field] != MISSING)
        if len(chosen) < JOINT_FIELDS and left.sum() >= weights.sum() / 2:
            chosen, weights = [*chosen, field], left
    return chosen


def _models(levels: Patterns, weights: Floats) -> pl.DataFrame:
    width, complete = levels.shape[1], (levels != MISSING).all(axis=1)
    cells = levels[complete] @ (1 << np.arange(width))
    observed = np.bincount(cells, weights[complete], 2**width).astype(float).reshape((2,) * width)
    orders = range(1, min(width, 3) + 1)
    deviances = [float(_deviance(observed.ravel(), _fit_margins(observed, k).ravel())) for k in orders]
    rows = [
        (
            k,
            observed.sum(),
            deviance,
            max(deviances[0] - deviance, 0),
            sum(math.comb(width, j) for j in orders[1:k]),
        )
        for k, deviance in zip(orders, deviances, strict=True)
    ]
    schema = {"order": int, "pairs": float, "deviance": float, "g2": float, "df": int}
    return pl.DataFrame(rows, schema, orient="row")


def _fit_margins(observed: Floats, order: int) -> Floats:
    """Iterative proportional fitting of every margin of `order` fields."""
    others = itertools.combinations(range(observed.ndim), observed.ndim - order)
    margins = [(axes, observed.sum(axis=axes, keepdims=True)) for axes in others]
    fitted = np.ones_like(observed)
    for _ in range(FITTING_ROUNDS):
        before = fitted
        for axes, margin in margins:
            fitted = fitted * (margin / np.maximum(fitted.sum(axis=axes, keepdims=True), 1e-300))
        if np.abs(fitted - before).max() < 1e-4:
            break
    return fitted


def _deviance(observed: Floats, fitted: Floats) -> Floats:
    logs = np.log(np.maximum(observed, 1e-300)) - np.log(np.maximum(fitted, 1e-300))
    return np.maximum(2 * (observed * logs).sum(axis=-1), 0)
