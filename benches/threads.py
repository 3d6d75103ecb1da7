"""The fused kernel on one thread and on two, over many small blocks and over one giant block."""

import time

import linkgauge as lg
from linkgauge.base.threads import using_threads
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.search import find_pairs
from linkgauge.records.encode import encode
from linkgauge.spec.options import parse_spec


def scan(pairs: Pairs, threads: int) -> tuple[float, int]:
    blocking = pairs.records.blocking(pairs.rules, *pairs.records.pool)
    with using_threads(threads):
        start = time.perf_counter()
        pairs.scorer.keep(blocking, pairs.threshold, exclusive=pairs.exclusive)
        return time.perf_counter() - start, sum(blocking.pairs())


if __name__ == "__main__":
    for name, rows, block in [("small blocks", 1_000_000, lg.datasets.BLOCK), ("one block", 30_000, [[]])]:
        people = lg.datasets.two_files(rows)
        spec = parse_spec("link", ["a", "b"], {"compare": lg.datasets.COMPARE, "block": block})
        found = find_pairs(encode([people.a, people.b], spec), spec.block, exclusive=spec.exclusive)
        (one, pairs), (two, _) = (min(scan(found, threads) for _ in range(3)) for threads in (1, 2))
        print(f"{name}: {pairs / one / 1e6:,.0f}M pairs/s on one thread, {one / two:.2f} times that on two")
