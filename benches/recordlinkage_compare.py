"""Comparing and preprocessing beside recordlinkage 0.16: python benches/recordlinkage_compare.py [PAIRS].

The original's string methods cost the same per pair, so they run on at most --sample pairs and their time
is scaled up. Those rows are marked.
"""

import argparse
import timeit
import warnings
from functools import partial

import numpy as np
import pandas as pd
import recordlinkage
import recordlinkage.preprocessing

import linkgauge.recordlinkage as dropin

METHODS = [
    "jaro",
    "jarowinkler",
    "levenshtein",
    "damerau_levenshtein",
    "qgram",
    "cosine",
    "smith_waterman",
    "lcs",
]
FEATURES = {
    **{method: ("String", "name", "name", method) for method in METHODS},
    "exact": ("Exact", "name", "name"),
    "exact number": ("Exact", "x", "x"),
    "numeric": ("Numeric", "x", "x", "gauss"),
    "geographic": ("Geographic", "x", "y", "x", "y", "linear"),
    "date": ("Date", "born", "born"),
    "variable": ("Variable", "x", "y"),
    "frequency": ("Frequency", "name", "name"),
}


def people(count, rng):
    """Nearly every name is distinct, so that little is gained from repeats."""
    letters = list("aaeeiioubcdhklmnnrrsst")
    return pd.DataFrame(
        {
            "name": ["".join(rng.choice(letters, size)) for size in rng.integers(4, 12, count)],
            "x": rng.uniform(50, 54, count),
            "y": rng.uniform(3, 7, count),
            "born": pd.to_datetime(rng.integers(0, 20_000, count), unit="D").as_unit("ns"),
        }
    )


def seconds(call):
    first = timeit.timeit(call, number=1)
    return first if first > 0.1 else min(timeit.repeat(call, number=1, repeat=5))


def report(name, theirs, ours, note=""):
    print(f"{name:20} {theirs:10.4f} s {ours:9.4f} s {theirs / ours:7.1f}x {note}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=int, nargs="?", default=1000)
    parser.add_argument("--sample", type=int, default=100_000)
    options = parser.parse_args()
    warnings.simplefilter("ignore", FutureWarning)
    rng, count = np.random.default_rng(0), min(options.pairs // 5, 20_000)
    a, b = people(count, rng), people(count, rng)
    pairs = pd.MultiIndex([a.index, b.index], rng.integers(0, count, (2, options.pairs)))

    def compare(package, pairs, kind, *arguments):
        comparer = package.Compare([getattr(package.compare, kind)(*arguments)])
        return seconds(partial(comparer.compute, pairs, a, b))

    print(f"{len(pairs):,} pairs of {count:,} records a side: recordlinkage, linkgauge, ratio")
    for name, feature in FEATURES.items():
        sample = pairs[: options.sample] if name in METHODS else pairs
        theirs = compare(recordlinkage, sample, *feature) * len(pairs) / len(sample)
        note = f"(scaled from {len(sample):,} pairs)" if len(sample) < len(pairs) else ""
        report(name, theirs, compare(dropin, pairs, *feature), note)
    steps = [["clean"], ["phonenumbers"], ["value_occurence"]]
    for function, *arguments in steps + [["phonetic", m] for m in dropin.preprocessing.phonetic_algorithms]:
        calls = (getattr(package.preprocessing, function) for package in (recordlinkage, dropin))
        times = (seconds(partial(call, a["name"], *arguments)) for call in calls)
        report([function, *arguments][-1], *times, f"({count:,} values)")


if __name__ == "__main__":
    main()
