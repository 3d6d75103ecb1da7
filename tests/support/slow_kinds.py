"""The levels of each kind, decided slowly and obviously on two cleaned values that differ."""

import datetime
import functools
import math
import re

from anyascii import anyascii
from nicknames import NickNamer

from linkgauge.records.vocabulary import PARTICLES, STREET_WORDS
from slow_kernel import edits, jaro_winkler

NAMES = NickNamer()


def either_way(test):
    return lambda x, y, *rest: test(x, y, *rest) or test(y, x, *rest)


def slip(x, y):
    return min(len(x), len(y)) >= 4 and edits(x, y, swaps=True) == 1


def forms(x):
    words = x.split()
    bare = words
    while len(bare) > 1 and bare[0] in PARTICLES:
        bare = bare[1:]
    return {x, "".join(words), " ".join(sorted(words)), " ".join(bare)}


@either_way
def other_form(x, y):
    romanised = {anyascii(x).lower(), anyascii(x).lower().replace(" ", "")} if not x.isascii() else set()
    return bool((forms(x) | romanised) & forms(y))


@either_way
def nickname(x, y):
    only_a_nickname = not NAMES.nicknames_of(y)
    return x in NAMES.nicknames_of(y) or (
        only_a_nickname and bool(NAMES.canonicals_of(x) & NAMES.canonicals_of(y))
    )


@either_way
def one_of_several(x, y):
    words = x.split()
    return len(words) > 1 and (
        (y in words and len(y) > 1) or y in (" ".join(words[:2]), f"{words[0]} {words[1][0]}")
    )


@either_way
def half_of_double(x, y):
    return y in x.split() and y not in PARTICLES and len(y) > 1


@either_way
def initial(x, y):
    return len(x.split()[0]) == 1 and x[0].islower() and x[0] == y[0]


def aligned(x, y, *, nicknames):
    """The counts of same, mistyped and nicknamed words, and whether the rest agree as initials."""
    s, t = x.split(), y.split()

    def mistyped(v, w):
        ends = v[:2] == w[:2] or v[-2:] == w[-2:]
        return (
            min(len(v), len(w)) >= 3 and ends and edits(v, w, swaps=True) == 1 and not re.search(r"\d", v + w)
        )

    def nicknamed(v, w):
        return nicknames and (v in NAMES.nicknames_of(w) or w in NAMES.nicknames_of(v))

    counts = []
    for agree in (lambda v, w: v == w and len(v) > 1, mistyped, nicknamed):
        counts.append(0)
        for v in list(s):
            if (w := next((w for w in t if agree(v, w)), None)) is not None:
                s.remove(v)
                t.remove(w)
                counts[-1] += 1
    rest = zip(s, t, strict=False)
    return *counts, all(v == w or (1 in (len(v), len(w)) and v[0] == w[0] and v.isalpha()) for v, w in rest)


def by_words(x, y, *, nicknames):
    same, slips, nicknamed, compatible = aligned(x, y, nicknames=nicknames)
    agreeing = same + slips + nicknamed if same + slips else 0
    return {
        "same words": compatible and same == agreeing >= 2,
        "all words": compatible and agreeing > 0 and len(x.split()) == len(y.split()),
        "similar words": compatible and agreeing >= 2,
        "same as far as known": compatible and agreeing > 0,
        "two words": agreeing >= 2,
        "one word": agreeing >= 1,
        "other form": other_form(x, y),
    }


def personal_name(x, y, _dictionary):
    return {
        "nickname or other form": other_form(x, y) or nickname(x, y),
        "other form": other_form(x, y),
        "one of several": one_of_several(x, y),
        "half of a double name": half_of_double(x, y),
        "initial": initial(x, y),
        "Jaro-Winkler ≥ 0.9": jaro_winkler(x, y) >= 0.9,
        "Jaro-Winkler ≥ 0.8": jaro_winkler(x, y) >= 0.8,
    }


def organisation(x, y, dictionary):
    met = by_words(x, y, nicknames=False)
    shared = [word for word in set(x.split()) & set(y.split()) if len(word) >= 3]
    rare = any(sum(word in value.split() for value in dictionary) <= 6 for word in shared)
    return met | {"similar words": met["all words"], "more words": met["similar words"], "a rare word": rare}


def parsed_address(text):
    """The number, what follows it, the street and its name, for the forms that the tests make."""
    words, numbers = text.split(), []
    if words[0] == "apt" and words[2][0].isdigit():
        words = words[2:]
    while words[0][0].isdigit() or words[0] == "apt":
        numbers.append(words.pop(0))
    end = next(at for at, word in enumerate(words) if word in STREET_WORDS)
    return numbers[-1:], words, words[: end + 1], words[:end]


def address(x, y, _dictionary):
    numbers, places, streets, names = zip(parsed_address(x), parsed_address(y), strict=True)
    begins = either_way(lambda s, t: s == t[: len(s)])
    s, t = ({name[:at] + name[at + 1 :] for at in range(len(name) + 1)} for name in map(" ".join, names))
    number = numbers[0] == numbers[1] != []
    return {
        "same number and street": number and begins(*places),
        "same number, similar street": number and (begins(*names) or bool(s & t)),
        "same street": begins(*streets),
    }


def birth_date(x, y, _dictionary):
    def day(text):
        try:
            return datetime.datetime.strptime(text, "%Y%m%d").toordinal()
        except ValueError:
            return math.nan

    one_whole = "?" not in x or "?" not in y
    swapped = [x[:i] + x[i + 1] + x[i] + x[i + 2 :] for i in range(7)] + [x[:4] + x[6:] + x[4:6]]
    return {
        "same as far as known": either_way(lambda s, t: "?" in s and t.startswith(s.rstrip("?")))(x, y),
        "date slip": one_whole and (y in swapped or sum(p != q for p, q in zip(x, y, strict=True)) == 1),
        "date parts": one_whole and (x[:4] == y[:4]) + (x[4:6] == y[4:6]) + (x[6:] == y[6:]) >= 2,
        "within two years": abs(day(x) - day(y)) <= 731,
    }


def location(x, y, _dictionary):
    (lat_x, lon_x), (lat_y, lon_y) = (map(math.radians, map(float, each.split())) for each in (x, y))
    half = (
        math.sin((lat_x - lat_y) / 2) ** 2
        + math.cos(lat_x) * math.cos(lat_y) * math.sin((lon_x - lon_y) / 2) ** 2
    )
    metres = 2 * 6_371_000 * math.asin(math.sqrt(half))
    return {f"within {most} m": metres <= most for most in (50, 400)}


def part_or_slip(cut, shortest):
    part = either_way(lambda x, y: shortest <= len(x.replace(" ", "")) <= len(y) - 2 and cut(y, x))
    return lambda x, y, _: {"same as far as known": part(x, y), "one slip": slip(x, y)}


def begins_postcode(whole, part):
    if re.fullmatch(r"[a-z]{1,2}\d[a-z\d]?\d[a-z]{2}", whole):
        return part in (re.match("[a-z]+", whole)[0], whole[:-3], f"{whole[:-3]} {whole[-3]}")
    return whole.startswith(part)


MET = {
    "first_name": personal_name,
    "surname": personal_name,
    "full_name": lambda x, y, _: by_words(x, y, nicknames=True),
    "organisation": organisation,
    "address": address,
    "birth_date": birth_date,
    "location": location,
    "sex": lambda *_: {},
    "identifier": lambda x, y, _: {"one slip": slip(x, y)},
    "postcode": part_or_slip(begins_postcode, 2),
    "phone": part_or_slip(str.endswith, 6),
    "email": lambda x, y, _: {"one slip": slip(x, y), "same user": x.split("@")[0] == y.split("@")[0]},
}


@functools.cache
def level(comparison, x, y, dictionary):
    """By name. A swap depends on the other field, so it is left to `is_swap`."""
    if x is None or y is None:
        return "missing"
    met = {"equal": True} if x == y else MET[comparison.kind](x, y, dictionary)
    return next((name for name in comparison.outcomes if met.get(name)), "different")


def is_swap(a, b):
    """Of two records, each a first name and a surname."""
    crossed = [(a[0], b[1]), (a[1], b[0])]
    return (
        None not in (*a, *b)
        and any(x == y for x, y in crossed)
        and all(jaro_winkler(*x) >= 0.85 for x in crossed)
    )
