"""Times an index, compare, ECM script, and each operation, beside recordlinkage 0.16 (which needs pandas 2).

python benches/recordlinkage_script.py [--pairs 1000 10000000] [--script-only]
"""

import argparse
import timeit
from functools import partial

import numpy as np
import pandas as pd
import recordlinkage as original

import linkgauge.recordlinkage as ours


def files(pairs):
    """Two files of the same people, with errors, that give about this many pairs when blocked on area."""
    rng = np.random.default_rng(0)
    rows = int(np.sqrt(pairs * 10))

    def words(count):
        pool = ["".join(rng.choice(list("aeioubdklmnrst"), rng.integers(4, 10))) for _ in range(count)]
        return rng.choice(pool, rows)

    a = pd.DataFrame({"given": words(1000), "surname": words(5000), "town": words(100)})
    a = a.assign(year=rng.integers(1930, 2020, rows), area=np.arange(rows) % 10)
    b = a.copy()
    for column in "given", "surname", "town", "year":
        b[column] = b[column].mask(rng.random(rows) < 0.1, rng.permutation(b[column]))
    return a, b


def compare(rl, pairs, a, b):
    features = rl.Compare()
    features.string("given", "given", method="jarowinkler", threshold=0.85)
    features.string("surname", "surname", method="jarowinkler", threshold=0.85)
    features.exact("town", "town")
    features.exact("year", "year")
    return features.compute(pairs, a, b)


def script(rl, a, b):
    return rl.ECMClassifier().fit_predict(compare(rl, rl.Index().block("area").index(a, b), a, b))


def operations(a, b):
    pairs = ours.Index().block("area").index(a, b)
    vectors = compare(ours, pairs, a, b)
    true = pd.MultiIndex.from_arrays([a.index, b.index])
    return {
        "full": lambda rl: rl.Index().full().index(a, b[: len(b) // 10]),
        "full, one file": lambda rl: rl.Index().full().index(a[: int(len(a) * 0.45)]),
        "block": lambda rl: rl.Index().block("area").index(a, b),
        "block, one file": lambda rl: rl.Index().block("area").index(a),
        "two blocks": lambda rl: rl.Index().block("area").block("year").index(a, b),
        "neighbourhood": lambda rl: rl.Index().sortedneighbourhood("year", window=9).index(a, b),
        "random": lambda rl: rl.Index().random(len(pairs), random_state=0).index(a, b),
        "index_split": lambda rl: rl.index_split(pairs, 10),
        "ECM": lambda rl: rl.ECMClassifier().fit_predict(vectors),
        "naive Bayes": lambda rl: rl.NaiveBayesClassifier().fit_predict(vectors, true),
        "one to one": lambda rl: rl.OneToOneLinking().compute(pairs[:]),
        "one to many": lambda rl: rl.OneToManyLinking().compute(pairs),
        "confusion matrix": lambda rl: rl.confusion_matrix(true, pairs, len(a) * len(b)),
    }


def report(name, operation, repeat):
    results = {}

    def run(rl):
        results[rl] = operation(rl)

    theirs, mine = (min(timeit.repeat(partial(run, rl), number=1, repeat=repeat)) for rl in (original, ours))
    if isinstance(results[ours], pd.MultiIndex) and not results[ours].equals(results[original]):
        raise SystemExit(f"{name}: the pairs differ")
    print(f"{name:18}{theirs:12.5f}{mine:12.5f}{theirs / mine:9.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, nargs="+", default=[1000, 10_000_000])
    parser.add_argument("--script-only", action="store_true")
    arguments = parser.parse_args()
    original.logging.set_verbosity(original.logging.ERROR)
    for pairs in arguments.pairs:
        a, b = files(pairs)
        repeat = 15 if pairs <= 10_000 else 1
        print(f"{f'{pairs:,} pairs':18}{'original, s':>12}{'ours, s':>12}{'ratio':>9}")
        report("whole script", partial(script, a=a, b=b), repeat)
        if not arguments.script_only:
            for name, operation in operations(a, b).items():
                report(name, operation, repeat)


if __name__ == "__main__":
    main()
