"""The simulation against vectorised NumPy on Run 3 of the precision paper, and its growth with size."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from linkgauge.base.arrays import Integers
from linkgauge.base.threads import using_threads
from linkgauge.estimators import SimulatedField, simulate
from linkgauge.spec.passes import WeightPass

WEIGHED = {
    "birthday": SimulatedField([0.8924, 0.0184], [0.0025, 0.9083]),
    "year": SimulatedField([0.988, 0.002], [0.054, 0.936]),
    "eye": SimulatedField([0.8, 0.1], [0.18, 0.72]),
    "overseas": SimulatedField([0.235, 0.005], [0.0033, 0.2367]),
}
FIELDS = WEIGHED | {
    "area": SimulatedField([0.9504, 0.0496], [0.001, 0.999]),
    "sex": SimulatedField([0.999, 0.001], [0.5, 0.5]),
}
MIN_WEIGHT = 0.0
REPLICATES = 100


def numpy_precision(a: Integers, b: Integers, random: np.random.Generator) -> float:
    """One replicate: draw every blocked pair, drop those below the cut-off, and link greedily in rounds."""
    block_of_row = np.repeat(np.arange(len(a)), a)
    starts = np.cumsum(b[block_of_row]) - b[block_of_row]
    place = np.arange(len(block_of_row)) - (np.cumsum(a) - a)[block_of_row]
    inside = random.random(len(place)) < FIELDS["area"].m[0] * FIELDS["sex"].m[0]
    true_pairs = (starts + place)[inside]
    weight = np.zeros(a @ b, np.float32)
    for field in WEIGHED.values():
        m, u = (x.astype(np.float32) for x in field.chances())
        point = random.random(len(weight), np.float32)
        level = (point >= u[0]).view(np.int8) + (point >= u[0] + u[1])
        level[true_pairs] = m[:2].cumsum().searchsorted(point[true_pairs])
        weight += np.log(m / u)[level]
    pairs = random.permutation(np.flatnonzero(weight > MIN_WEIGHT))
    pairs = pairs[np.argsort(-weight[pairs], kind="stable")]
    row = starts.searchsorted(pairs, "right") - 1
    column = pairs - starts[row] + (np.cumsum(b) - b)[block_of_row[row]]
    links = []
    while len(pairs):
        order, best, free = np.arange(len(pairs)), np.ones(len(pairs), bool), np.ones(len(pairs), bool)
        for ends in (row, column):
            first = np.full(ends.max() + 1, len(pairs))
            np.minimum.at(first, ends, order)
            best &= first[ends] == order
        for ends in (row, column):
            free &= ~np.isin(ends, ends[best], kind="table")
        links.append(pairs[best])
        pairs, row, column = pairs[free], row[free], column[free]
    return float(np.isin(np.concatenate(links), true_pairs).mean())


def best_time(work: Callable[[], object], runs: int = 3) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def main() -> None:
    random, even = np.random.default_rng(1), np.full(2000, 1 / 2000)
    a = random.multinomial(50_000, even)
    b = a + random.multinomial(350_000, even)
    run_3 = [WeightPass(block=[["area", "sex"]], min_weight=MIN_WEIGHT)]
    ours = partial(
        simulate, FIELDS, run_3, rows_a=50_000, rows_b=400_000, replicates=REPLICATES, block_sizes=(a, b)
    )
    peer = partial(numpy_precision, a, b, random)
    with using_threads(1):
        fast, slow = best_time(ours) / REPLICATES, best_time(peer)
        print(f"Run 3, one replicate on one thread: {slow / fast:.0f} times as fast as NumPy")
        print(f"  linkgauge {fast * 1e3:7.2f} ms, precision {ours().precision.estimate:.4f}")
        print(f"  NumPy     {slow * 1e3:7.2f} ms, precision {peer():.4f}")
        print("No blocking, all cut-offs, one replicate:")
        for rows in (250_000, 2_500_000, 25_000_000):
            passes = [WeightPass(min_weight=-math.inf)]
            seconds = best_time(partial(simulate, FIELDS, passes, rows_a=rows, rows_b=rows, replicates=1), 1)
            print(f"  {rows:>10,} x {rows:<10,} {seconds:6.2f} s, {seconds / rows * 1e9:4.0f} ns a record")


if __name__ == "__main__":
    main()
