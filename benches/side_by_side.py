"""Run one job through linkgauge and through Splink, and print what each cost and achieved."""

import sys
import tempfile
from pathlib import Path

import polars as pl

import accuracy
from linkgauge.datasets import OneFile, TwoFiles
from measure import Cost, measure

LINKGAUGE = [sys.executable, "-m", "linkgauge"]
SPLINK = [sys.executable, str(Path(__file__).with_name("run_splink.py"))]


def run(tool: list[str], verb: str, spec: Path, truth: pl.DataFrame) -> tuple[Cost, accuracy.Accuracy]:
    """Measure the whole command, from start-up to written results."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        return measure(*tool, verb, spec, "--out", out), accuracy.of_output(out, truth)


def side_by_side(data: OneFile | TwoFiles) -> None:
    verb = "link" if isinstance(data, TwoFiles) else "dedupe"
    print(f"{'':10}{'seconds':>10}{'peak MB':>10}{'precision':>11}{'recall':>9}{'F1':>9}")
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        spec = data.write(folder)
        for name, tool in [("linkgauge", LINKGAUGE), ("Splink", SPLINK)]:
            cost, true = run(tool, verb, spec, data.truth)
            costs.append(cost)
            print(
                f"{name:10}{cost.seconds:10.2f}{cost.peak_bytes / 1e6:10.0f}"
                f"{true.precision:11.2%}{true.recall:9.2%}{true.f1:9.2%}",
                flush=True,
            )
    ours, peer = costs
    print(
        f"Splink takes {peer.seconds / ours.seconds:.1f} times the time "
        f"and {peer.peak_bytes / ours.peak_bytes:.1f} times the memory."
    )
