"""Comparison vectors as Chipperfield, Hansen and Rossiter code them: 1 agree, 0 disagree, -1 missing."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import SpecError
from linkgauge.estimators.simulated_fields import SimulatedField
from linkgauge.spec.chances import Chances

Frequencies: TypeAlias = Sequence[npt.ArrayLike | None]


def simulate_comparisons(
    is_match: npt.ArrayLike,
    m: npt.ArrayLike,
    u: npt.ArrayLike,
    *,
    frequencies: Frequencies | None = None,
    seed: int = 1,
) -> tuple[Integers, Integers | None]:
    """Draw a comparison vector for each pair. `m` and `u` hold `[agree, disagree]` for each field.

    Returns the vectors, a row per pair, and None. With `frequencies`, the shares of each field's values or
    None, the second result holds the value on which each pair agrees, from 1, and 0 elsewhere.
    """
    fields = _fields(m, u, frequencies)
    flags = validate.array("is_match", is_match, float)
    if flags.ndim != 1 or not ((flags == 0) | (flags == 1)).all():
        raise SpecError("is_match must be a flat array of true and false.")
    match = flags == 1
    random = np.random.default_rng(validate.whole("seed", seed))
    vectors = np.empty((len(match), len(fields)), np.int8, order="F")
    values = None if frequencies is None else np.zeros(vectors.shape, np.uint32, order="F")
    for f, field in enumerate(fields):
        point = random.random(len(match))
        agree = point < np.where(match, field.m[0], field.u[0])
        vectors[:, f] = agree.view(np.int8) - (point >= np.where(match, sum(field.m), sum(field.u)))
        if values is not None and field.frequencies is not None:
            for chosen, shares in zip((agree & match, agree & ~match), field.values(), strict=False):
                values[chosen, f] = 1 + random.choice(len(shares), int(chosen.sum()), p=shares)
    return vectors, values


def weights(
    comparisons: npt.ArrayLike,
    m: npt.ArrayLike,
    u: npt.ArrayLike,
    *,
    frequencies: Frequencies | None = None,
    values: npt.ArrayLike | None = None,
) -> Floats:
    """The weight of each row of `comparisons`. `frequencies` and `values` make it frequency-based."""
    fields = _fields(m, u, frequencies)
    vectors = _whole_numbers("comparisons", comparisons, len(fields))
    if vectors.min(initial=0) < -1 or vectors.max(initial=0) > 1:
        raise SpecError("comparisons must hold only 1 (agree), 0 (disagree) and -1 (missing).")
    agreed = None if values is None else _whole_numbers("values", values, len(fields))
    if (frequencies is None) != (agreed is None) or (agreed is not None and len(agreed) != len(vectors)):
        raise SpecError("Frequency-based weights need frequencies, and a row of values for each pair.")
    total = np.zeros(len(vectors))
    for f, field in enumerate(fields):
        total += Chances(tuple(field.m), tuple(field.u)).weights[[1, 0, 2]][vectors[:, f]]
        if agreed is not None and field.frequencies is not None:
            rarity, agree = field.values()[2], vectors[:, f] == 1
            shared = agreed[agree, f]
            if shared.min(initial=1) < 1 or int(shared.max(initial=1)) > len(rarity):
                raise SpecError(f"Where field {f} agrees, its value must be from 1 to {len(rarity)}.")
            total[agree] += rarity[shared - 1]
    return total


def _fields(m: npt.ArrayLike, u: npt.ArrayLike, frequencies: Frequencies | None) -> list[SimulatedField]:
    of_matches, of_others = validate.array("m", m, float), validate.array("u", u, float)
    if of_matches.shape != of_others.shape or of_matches.shape[1:] != (2,):
        raise SpecError("m and u must each hold [agree, disagree] for every field.")
    shares = [None] * len(of_matches) if frequencies is None else validate.items("frequencies", frequencies)
    if len(shares) != len(of_matches):
        raise SpecError("frequencies must hold a list of shares, or None, for every field.")
    return [
        SimulatedField(*each) for each in zip(of_matches.tolist(), of_others.tolist(), shares, strict=True)
    ]


def _whole_numbers(name: str, given: npt.ArrayLike, columns: int) -> Integers:
    if isinstance(given, np.ndarray) and given.dtype.kind in "iu" and given.shape[1:] == (columns,):
        return given
    numbers = validate.array(name, given, float)
    if numbers.shape[1:] != (columns,) or not ((numbers == numbers.round()) & (abs(numbers) < 2**53)).all():
        raise SpecError(f"{name} must hold whole numbers, a row per pair and a column per field.")
    return numbers.astype(np.int64)
