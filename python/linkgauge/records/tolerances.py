"""Default tolerances for numbers and places, from the gaps between likely matches."""

import math

import numpy as np

from linkgauge.base.arrays import Codes, Floats, Rows
from linkgauge.records.field import Field
from linkgauge.records.likely import FEWEST

RANDOM_PAIRS = 20_000
LEAST_EXCESS = 0.1
"""The share of likely matches that must lie nearer than random pairs do, for their gaps to set the scale."""
TAIL = 4
"""The widest tolerance is this many times the one that best parts matches from other pairs."""


def tolerances(
    field: Field, codes: Codes, likely: tuple[Rows, Rows], rng: np.random.Generator
) -> list[float]:
    """One for the usual error, one for nearly every error, and one for the rare large ones."""
    dictionary, own = field.dictionary, codes[:, field.columns[0]]
    points = dictionary.numbers[:, None] if len(dictionary.numbers) else dictionary.places

    def gaps(x: Codes, y: Codes) -> Floats:
        differing = (x > 0) & (y > 0) & (x != y)
        steps = np.abs(points[x[differing] - 1] / 2 - points[y[differing] - 1] / 2)  # Halves cannot overflow.
        return np.sort(2 * np.minimum(np.hypot.reduce(steps, axis=1), 1e298))

    if len(points) < 3:
        return [0.0]
    near, random = gaps(own[likely[0]], own[likely[1]]), gaps(*rng.choice(own, (2, RANDOM_PAIRS)))
    if not len(random):
        return [0.0]
    if len(near) >= FEWEST:
        excess = np.searchsorted(near, near, "right") / len(near) - np.searchsorted(
            random, near, "right"
        ) / len(random)
        if excess.max() > LEAST_EXCESS + 1 / math.sqrt(len(near)):
            # Beyond the first gap that comes close to the greatest excess, the curve is flat and noisy.
            usual, most = (near[np.argmax(excess >= share * excess.max())] for share in (0.5, 0.97))
            wide = [TAIL * most] * int(TAIL * most < np.median(random) / 2)
            return [float(f"{gap:.2g}") for gap in (usual, most, *wide)]
    # The files show nothing, so: the gap that one random pair in twenty, or two hundred places, is within.
    return [float(f"{np.quantile(random, 0.005 if len(dictionary.places) else 0.05, method='higher'):.2g}")]
