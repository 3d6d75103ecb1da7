"""How many cores the kernels use."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

from linkgauge.base import _core


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    before = _core.set_threads(count)
    try:
        # Our matrices are small, and idle BLAS threads would spin on the cores that the kernels need.
        with threadpool_limits(1, "blas"):
            yield
    finally:
        _core.set_threads(before)
