"""Links generated people, and sets the label-free estimates beside the truth."""

import argparse
import time

from linkgauge import datasets
from linkgauge.api.verbs import link


def run_demo(arguments: argparse.Namespace) -> None:
    people = datasets.two_files(rows := arguments.rows)
    start = time.perf_counter()
    result = link(people.a, people.b, id="id", compare=datasets.COMPARE, block=datasets.BLOCK)
    seconds = time.perf_counter() - start
    quality, matches = result.quality, people.truth.height
    right = result.links.join(people.truth, on=["id_a", "id_b"]).height
    table = [
        ("", "estimate (95% interval)", "truth"),
        ("precision", quality.precision.show(".2%"), f"{right / max(quality.links, 1):.2%}"),
        ("recall", quality.recall.show(".2%"), f"{right / max(matches, 1):.2%}"),
        ("matches", quality.matches.show(",.0f"), f"{matches:,}"),
    ]
    print(f"Generated two files of {rows:,} people in households, with typing errors, moves and gaps.")
    print(f"Made {quality.links:,} links in {seconds:.1f} s, without seeing who is who.\n")
    for name, estimate, truth in table:
        print(f"{name:11}{estimate:32}{truth}")
