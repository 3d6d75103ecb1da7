"""The kernel's job, done slowly and obviously on plain values. None is missing."""

import datetime
import functools
import itertools
import math
from collections import Counter


def jaro(s, t):
    reach = max(max(len(s), len(t)) // 2 - 1, 0)
    in_s, taken = [], []
    for i, letter in enumerate(s):
        free = [j for j in range(len(t)) if abs(i - j) <= reach and t[j] == letter and j not in taken]
        if free:
            in_s.append(letter)
            taken.append(free[0])
    if not (common := len(taken)):
        return 0.0
    swaps = sum(letter != t[j] for letter, j in zip(in_s, sorted(taken), strict=True)) // 2
    return (common / len(s) + common / len(t) + (common - swaps) / common) / 3


def jaro_winkler(s, t):
    plain = jaro(s, t)
    prefix = max(n for n in range(min(4, len(s), len(t)) + 1) if s[:n] == t[:n])
    return plain + 0.1 * prefix * (1 - plain) if plain > 0.7 else plain


def edits(s, t, swaps):
    @functools.cache
    def distance(i, j):
        if not i or not j:
            return i + j
        ways = [distance(i - 1, j) + 1, distance(i, j - 1) + 1]
        ways.append(distance(i - 1, j - 1) + (s[i - 1] != t[j - 1]))
        p, q = s.rfind(t[j - 1], 0, i - 1), t.rfind(s[i - 1], 0, j - 1)
        if swaps and min(p, q) >= 0:
            ways.append(distance(p, q) + (i - p - 2) + 1 + (j - q - 2))
        return min(ways)

    return distance(len(s), len(t))


def trigrams(text):
    return Counter(f" {word} "[i : i + 3] for word in text.split() for i in range(len(word)))


@functools.cache
def vector(text, dictionary):
    holders = Counter(gram for value in dictionary for gram in trigrams(value))
    return {g: n * math.log((len(dictionary) + 2) / holders[g]) for g, n in trigrams(text).items()}


def cosine(s, t, dictionary):
    x, y = vector(s, dictionary), vector(t, dictionary)
    return sum(x[g] * y.get(g, 0) for g in x) / math.hypot(*x.values()) / math.hypot(*y.values())


def one_slip(x, y):
    s, t = f"{x:%Y%m%d}", f"{y:%Y%m%d}"
    swapped = [s[:i] + s[i + 1] + s[i] + s[i + 2 :] for i in range(7)] + [s[:4] + s[6:] + s[4:6]]
    return t in swapped or sum(p != q for p, q in zip(s, t, strict=True)) == 1


def gap(x, y):
    return abs((x - y).days if isinstance(x, datetime.date) else x - y)


@functools.cache
def level(tests, x, y, dictionary):
    if x is None or y is None:
        return len(tests) + (x is None) + (y is None)
    meets = {
        "equal": lambda _: False,
        "jaro": lambda least: jaro(x, y) >= least,
        "jaro_winkler": lambda least: jaro_winkler(x, y) >= least,
        "levenshtein": lambda most: edits(x, y, swaps=False) <= most,
        "damerau_levenshtein": lambda most: edits(x, y, swaps=True) <= most,
        "cosine": lambda least: cosine(x, y, dictionary) >= least,
        "within": lambda most: gap(x, y) <= most,
        "within_share": lambda share: gap(x, y) <= share * max(abs(x), abs(y)),
        "difference": lambda most: gap(x, y) <= most,
        "percentage_difference": lambda limit: max(x, y) != 0 and gap(x, y) / max(x, y) < limit,
        "jaccard": lambda least: len(set(x) & set(y)) / len(set(x) | set(y)) >= least,
        "date_slip": lambda _: one_slip(x, y),
        "date_parts": lambda _: (x.year == y.year) + (x.month == y.month) + (x.day == y.day) >= 2,
    }
    met = (n for n, t in enumerate(tests) if x == y or meets[t.test](getattr(t, "threshold", None)))
    return next(met, len(tests))


def compare(comparison, a, b, dictionary):
    """The level of two records, and the column of `a` whose value they share, if any."""
    own, *others = comparison.columns
    tests = comparison.tests
    ways = [(own, own), *(way for other in others for way in ((own, other), (other, own)))]
    found = [(level(tests, a[x], b[y], dictionary), x, y) for x, y in ways]
    best, x, y = min((way for way in found if way[0] < len(tests)), key=lambda w: w[0], default=found[0])
    return best, x if a[x] is not None and a[x] == b[y] else None


def blocked(records, rules, a, b):
    pairs = itertools.combinations(a, 2) if b is None else itertools.product(a, b)

    def agree(i, j, column):
        return records[i][column] is not None and records[i][column] == records[j][column]

    return [(i, j) for i, j in pairs if any(all(agree(i, j, c) for c in rule) for rule in rules)]
