"""Wall time and peak memory of a command in a fresh process, on Linux and macOS."""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def measure(*command: str | Path) -> Cost:
    """Run a command. If it fails, stop with what it printed."""
    # Linux starts a child's peak at its parent's, so a small process in between does the launching.
    run = subprocess.run([sys.executable, __file__, *command], capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{run.stderr}")
    return Cost(*json.loads(run.stdout))


def _launch(command: list[str]) -> int:
    start = time.perf_counter()
    status = subprocess.call(command, stdout=sys.stderr)
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    print(json.dumps(Cost(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)))
    return status


if __name__ == "__main__":
    sys.exit(_launch(sys.argv[1:]))
