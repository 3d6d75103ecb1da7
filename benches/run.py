"""Times linkgauge beside its peers, each in a fresh process. Needs the `bench` extra.

With no names it runs everything, which takes about half an hour.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import accuracy
from measure import measure
from shapes import SHAPES, Shape

HERE = Path(__file__).parent
COMMAND = [sys.executable, "-m", "linkgauge"]
SPLINK = [sys.executable, HERE / "run_splink.py"]
FROM_PYTHON = """
import pathlib, sys, tomllib, linkgauge, {library}
verb, spec, _, out = sys.argv[1:]
options = tomllib.loads(pathlib.Path(spec).read_text())
for name in options.keys() & ["a", "b", "records"]:
    options[name] = {library}.read_parquet(pathlib.Path(spec).with_name(options[name]))
getattr(linkgauge, verb)(**options).save(out)
"""
# The command, and the kind of file that it starts from.
INTERFACES = {
    "command, Parquet": (COMMAND, "parquet"),
    "command, CSV": (COMMAND, "csv"),
    "Python, polars": ([sys.executable, "-c", FROM_PYTHON.format(library="polars")], "parquet"),
    "Python, pandas": ([sys.executable, "-c", FROM_PYTHON.format(library="pandas")], "parquet"),
}
SCRIPTS = (
    "verbs",
    "register",
    "threads",
    "keys",
    "simulation",
    "recordlinkage_script",
    "recordlinkage_compare",
)


def run_shape(name: str, shape: Shape, with_peer: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        specs = {suffix: shape.write(Path(scratch), suffix) for suffix in ("parquet", "csv")}
        peer = None
        tools = ({"Splink": (SPLINK, "parquet")} if with_peer else {}) | INTERFACES
        for number, (tool, (command, suffix)) in enumerate(tools.items()):
            out = Path(scratch, f"out{number}")
            cost = measure(*command, shape.verb, specs[suffix], "--out", out)
            line = f"{name:13}{tool:18}{cost.seconds:9.2f}{cost.peak_bytes / 1e6:9.0f}"
            line += f"{accuracy.of_output(out, shape.truth).f1:9.2%}"
            if peer:
                line += f"{peer.seconds / cost.seconds:9.1f}{cost.peak_bytes / peer.peak_bytes:9.2f}"
            peer = cost if tool == "Splink" else peer
            print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join([*SHAPES, *SCRIPTS])}")
    parser.add_argument("--alone", action="store_true", help="leave Splink out")
    arguments = parser.parse_args()
    names = arguments.names or [*SHAPES, *SCRIPTS]
    if unknown := set(names) - {*SHAPES, *SCRIPTS}:
        parser.error(f"there is no benchmark {min(unknown)}")
    if set(names) & SHAPES.keys():
        print(f"{'':31}{'seconds':>9}{'peak MB':>9}{'F1':>9}{'faster':>9}{'memory':>9}")
    for name in names:
        if name in SHAPES:
            run_shape(name, SHAPES[name](), not arguments.alone)
        else:
            print(f"\n{name}", flush=True)
            subprocess.run([sys.executable, HERE / f"{name}.py"], check=True)


if __name__ == "__main__":
    main()
