"""Progress bars for long work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    label: str, total: int | None, unit: str, show: bool | None
) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the work done so far.

    Unless `show` says otherwise, the bar appears in a terminal or a notebook, after half a second.
    """
    watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (watched if show is None else show):
        yield lambda _done: None
        return
    from tqdm import tqdm

    delay = 0 if show else 0.5
    with tqdm(
        desc=label, total=total, unit=f" {unit}", unit_scale=bool(total), delay=delay, leave=False
    ) as bar:
        yield lambda done: bar.update(done - bar.n)
