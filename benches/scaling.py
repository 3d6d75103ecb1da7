"""What ten times the rows cost, in time and memory: for plain people, with placeholders, and for events."""

import argparse
import multiprocessing
import resource
import time

import numpy as np

import linkgauge as lg
from situations import events, placeholders
from steadiness import people

CASES = {
    "plain": lambda job, rng: job,
    "placeholders": lambda job, rng: placeholders(job, rng, job.tables[0].height // 4),
    "events": events,
}


def cost(files: int, case: str, rows: int) -> tuple[float, int]:
    """Seconds, and the peak memory of the process, which also made the files."""
    tables, options = CASES[case](people(files, rows, 0), np.random.default_rng(0))
    start = time.perf_counter()
    assert (lg.link if files == 2 else lg.dedupe)(*tables, **options).quality.links
    return time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000, help="of the smaller job")
    rows = parser.parse_args().rows
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        for files in (2, 1):
            for case in CASES:
                small, large = (fresh.apply(cost, (files, case, size)) for size in (rows, 10 * rows))
                seconds, memory = np.divide(large, small)
                print(f"Files: {files}, {case}: {seconds:.1f} times the time, {memory:.1f} times the memory")


if __name__ == "__main__":
    main()
