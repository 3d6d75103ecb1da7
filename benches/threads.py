"""The fused kernel on one thread and on two, over many small blocks and over one giant block."""

import time

import linkgauge as lg
from linkgauge.pairs.search import Job, open_job, using_threads
from linkgauge.spec.options import parse_spec


def scan(job: Job, threads: int) -> tuple[float, int]:
    blocking = job.encoded.blocking(job.rules, *job.encoded.pool)
    with using_threads(threads):
        start = time.perf_counter()
        job.sieve.scorer.keep(blocking, job.sieve.threshold, exclusive=(True, True))
        return time.perf_counter() - start, sum(blocking.pairs())


if __name__ == "__main__":
    for name, rows, block in [("small blocks", 1_000_000, lg.datasets.BLOCK), ("one block", 30_000, [[]])]:
        people = lg.datasets.two_files(rows)
        spec = parse_spec("link", ["a", "b"], {"compare": lg.datasets.COMPARE, "block": block})
        job = open_job([people.a, people.b], spec)
        (one, pairs), (two, _) = (min(scan(job, threads) for _ in range(3)) for threads in (1, 2))
        print(f"{name}: {pairs / one / 1e6:,.0f}M pairs/s on one thread, {one / two:.2f} times that on two")
