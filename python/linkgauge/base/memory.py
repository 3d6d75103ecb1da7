"""Refuses work that would need more memory than the process can still get."""

import sys
from contextlib import suppress
from pathlib import Path

from linkgauge.base.errors import LimitError
from linkgauge.base.limits import BYTES_PER_LINK, KEPT_PAIRS

SMALL = 2**26
"""Bytes that are not worth asking about."""
CONTAINER_FILES = (
    ("memory.max", "memory.current", "memory.stat"),
    ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
)


def free_memory() -> int:
    """In bytes: the least that the machine, a container and the process's own limits leave."""
    import psutil

    free, used = [psutil.virtual_memory().available], psutil.Process().memory_info()
    if sys.platform == "linux":
        import resource

        for name, taken in ((resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data)):
            if (limit := resource.getrlimit(name)[0]) != resource.RLIM_INFINITY:
                free.append(limit - taken)
        for names in CONTAINER_FILES:
            with suppress(OSError, ValueError, KeyError):
                most, now, about = (Path("/sys/fs/cgroup", name).read_text() for name in names)
                cached = dict(map(str.split, about.splitlines()))["inactive_file"]
                free.append(int(most) - int(now) + int(cached))
    return max(min(free), 0)


def check_memory(needed: float, what: str, remedy: str) -> None:
    if needed > SMALL and needed > (free := free_memory()):
        sizes = f"about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB are free"
        raise LimitError(f"{what} would take {sizes}. {remedy}")


def most_pairs() -> int:
    """That clusters may hold."""
    return min(KEPT_PAIRS, max(free_memory(), SMALL) // BYTES_PER_LINK)
