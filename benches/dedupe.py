"""Deduplicate a file of generated people with linkgauge and with Splink. Needs the `bench` extra."""

import argparse

from linkgauge.datasets import one_file
from side_by_side import side_by_side

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the file (default: %(default)s)")
    rows = parser.parse_args().rows
    print(f"Deduplicating {rows:,} people")
    side_by_side(one_file(rows))
