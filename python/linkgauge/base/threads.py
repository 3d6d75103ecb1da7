"""How many cores the kernels use, and whether this process can use any."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
from threadpoolctl import threadpool_limits

from linkgauge.base import _core
from linkgauge.base.errors import LimitError

PATIENCE = 3
"""Seconds that polars gets to show that its threads came through a fork."""
_checked_process = os.getpid()


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    check_not_stuck()
    before = _core.set_threads(count)
    try:
        # Our matrices are small, and idle BLAS threads would spin on the cores that the kernels need.
        with threadpool_limits(1, "blas"):
            yield
    except MemoryError:
        raise LimitError(
            "The job needs more memory than there is. Block more tightly, or split it."
        ) from None
    finally:
        _core.set_threads(before)


def check_not_stuck() -> None:
    """A forked process lacks the threads that polars started in its parent, and would wait for them."""
    global _checked_process
    if _checked_process == os.getpid():
        return
    trial = threading.Thread(target=pl.LazyFrame({"x": [2, 1]}).sort("x").unique().collect, daemon=True)
    trial.start()
    trial.join(PATIENCE)
    if trial.is_alive():
        raise LimitError(
            "This process was forked from one that had used polars, which cannot run after that. "
            'Start workers with multiprocessing.get_context("spawn").'
        )
    _checked_process = os.getpid()
