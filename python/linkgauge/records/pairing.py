"""Finds which column of one file holds the same as which of the other.

Headers come first. Likely matches on the plainest pairs then show which other columns agree.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Rows
from linkgauge.records.closeness import DISTANCES, closer_than_chance
from linkgauge.records.columns import Column
from linkgauge.records.likely import FEWEST, KEY_FIELDS, agreement_beyond_chance, likely_matches
from linkgauge.records.meanings import meaning_of
from linkgauge.records.recoding import translated, translation
from linkgauge.tables.headers import header_key
from linkgauge.tables.values import is_pattern

LEAST_AGREEMENT = 0.25
"""Beyond chance, among likely matches, for columns to be paired by their values."""
SEVERAL_EACH = ("identifier", "phone", "email")
"""A unit has several, such as a passport and a tax number, so a header does not show that two are one."""
CLEAR_LEAD = 1.5
"""How many times better one candidate must agree than the next, to be chosen without asking."""
SAMPLED_RECORDS = 20_000


class Pairing(NamedTuple):
    pairs: list[tuple[Column, Column]]
    ambiguous: list[tuple[Column, list[Column]]]
    """A column, and its candidates in the other file."""


class LikelyMatches:
    """How far any two columns agree among the likely matches. Within one file, give each column twice."""

    def __init__(self, known: Sequence[tuple[Column, Column]], *, one_file: bool = False) -> None:
        self.rows: list[Rows] = [np.zeros(0, np.uint32)] * 2
        self._bare: dict[tuple[Column, int], list[pl.Series]] = {}
        if known := sorted(
            (x for x in known if _overlap(*x) > 0), key=lambda x: x[0].profile.chance_of_equality
        ):
            sides = range(1 if one_file else 2)
            pivot = next(
                (x for x in known if min(x[0].filled, x[1].filled) > 0.5),
                known[0],
            )
            # Both files keep the same values of one column, so that a sample still holds matches.
            step = min(len(x.whole) for x in pivot) // SAMPLED_RECORDS + 1
            kept = [(pivot[x].bare().hash() % step == 0).arg_true().to_numpy() for x in sides]
            codes = [_codes([pair[x].bare(kept[x]) for x in sides]) for pair in known]
            self.rows = [np.concatenate(kept)[rows] for rows in likely_matches(codes, list(map(len, kept)))]

    def agreement(self, x: Column, y: Column) -> float | None:
        """None if the likely matches are too few to tell. Lists agree as their best two places do."""
        found = (agreement_beyond_chance(*each) for each in self._coded(x, y))
        return max((each for each in found if each is not None), default=None)

    def rule_out(self, x: Column, y: Column) -> bool:
        """Whether two columns of one name or one meaning hold nothing in common."""
        same_header = header_key(x.name) == header_key(y.name)
        meaning = meaning_of(x.name) if same_header else x.profile.meaning
        if meaning and meaning.kind not in SEVERAL_EACH and not x.named_as_id:
            return False
        graded = x.kind == y.kind and x.kind in DISTANCES
        if graded:
            values = [(x.text(self.rows[0]), y.text(self.rows[1]))]
        else:
            values = [
                (pl.Series(a).replace(0, None), pl.Series(b).replace(0, None)) for a, b in self._coded(x, y)
            ]
        closer = [closer_than_chance(a, b, x.kind if graded else "exact") for a, b in values]
        if any(each is not None for each in closer):
            return not any(closer)
        return x.named_as_id or not ((x.kind == y.kind and same_header) or _overlap(x, y))

    def _coded(self, x: Column, y: Column) -> Iterator[tuple[Codes, Codes]]:
        """The values of the likely matches in shared codes, for each two places if they are lists."""
        for side, column in enumerate((x, y)):
            if (column, side) not in self._bare:
                self._bare[column, side] = [column.bare(self.rows[side], at) for at in column.places]
        for both in itertools.product(self._bare[x, 0], self._bare[y, 1]):
            local = x.kind == y.kind == "phone"  # One file may lack the area codes.
            a, b = np.split(_codes([each.str.tail(6) if local else each for each in both]), 2)
            found = translation(a, b) if x is not y else None
            yield a, translated(b, found) if found else b


def pair_columns(a: Sequence[Column], b: Sequence[Column]) -> Pairing:
    possible = [(x, y) for x in a for y in b if x.dated == y.dated or _same_meaning(x, y)]
    # SQL cannot name a column that polars takes for a pattern, so it cannot be renamed.
    possible = [
        (x, y) for x, y in possible if x.name == y.name or not (is_pattern(x.name) or is_pattern(y.name))
    ]
    same_header = [(x, y) for x, y in possible if header_key(x.name) == header_key(y.name)]
    same_meaning = [pair for pair in possible if _same_meaning(*pair)]
    # Two known meanings that differ are not one field, however well they agree: a birth and a death date.
    by_values = [
        (x, y)
        for x, y in possible
        if not (x.meaning and y.meaning) or x.profile.some_name or y.profile.some_name
    ]

    plainest = Pairing([], [])
    _choose(plainest, [pair for pair in same_header if pair in same_meaning], lambda *_: 1)
    _choose(plainest, same_meaning, _overlap)
    by_header = list(plainest.pairs)
    varied = [(x, y) for x, y in by_values if x.profile.values.n_unique() > FEWEST]
    _choose(plainest, [pair for pair in varied if _overlap(*pair) > LEAST_AGREEMENT], _overlap)
    evidence = LikelyMatches(plainest.pairs)
    if KEY_FIELDS <= len(by_header) < len(plainest.pairs):
        # Two files can share values that matches do not, such as dates of admission. These spoil a key.
        evidence = max(evidence, LikelyMatches(by_header), key=lambda x: len(x.rows[0]))

    @cache
    def agreement(x: Column, y: Column) -> float:
        found = evidence.agreement(x, y)
        return found if found is not None else _overlap(x, y) * (x.profile.chance_of_equality < 0.05)

    def score(x: Column, y: Column) -> float:
        return agreement(x, y) * x.filled * y.filled

    pairing = Pairing([], [])
    _choose(pairing, [pair for pair in same_header if not evidence.rule_out(*pair)], lambda *_: 1)
    _choose(pairing, [pair for pair in same_meaning if not evidence.rule_out(*pair)], score)
    taken = taken_by(pairing)
    _choose(
        pairing,
        [(x, y) for x, y in by_values if not {x, y} & taken and agreement(x, y) > LEAST_AGREEMENT],
        score,
    )
    return Pairing(sorted(pairing.pairs, key=lambda pair: a.index(pair[0])), pairing.ambiguous)


def _choose(
    pairing: Pairing, candidates: Sequence[tuple[Column, Column]], score: Callable[[Column, Column], float]
) -> None:
    """Best first. A candidate that does not clearly beat its rivals makes its column ambiguous."""
    for pair in sorted(candidates, key=lambda pair: (-score(*pair), pair[0].name, pair[1].name)):
        if {*pair} & (taken := taken_by(pairing)):
            continue
        close = [x for x in candidates if not {*x} & taken and CLEAR_LEAD * max(score(*x), 0) >= score(*pair)]
        rivals = [[x[1 - side] for x in close if x[side] is pair[side]] for side in (0, 1)]
        if tied := [side for side in (0, 1) if len(rivals[side]) > 1]:
            pairing.ambiguous.append((pair[tied[0]], rivals[tied[0]]))
        else:
            pairing.pairs.append(pair)


def taken_by(pairing: Pairing) -> set[Column]:
    return {
        *itertools.chain(*pairing.pairs),
        *(x for own, others in pairing.ambiguous for x in (own, *others)),
    }


def _same_meaning(x: Column, y: Column) -> bool:
    return x.meaning is not None and x.meaning == y.meaning and x.meaning not in ("circumstance", "origin")


def _overlap(x: Column, y: Column) -> float:
    """The share of one's sampled values that the other's sample holds too, whichever is greater."""
    a, b = x.sampled, y.sampled
    return max(int(p.is_in(q.implode()).sum()) / max(len(p), 1) for p, q in ((a, b), (b, a)))


def _codes(columns: Sequence[pl.Series]) -> Codes:
    return _core.encode(pl.concat(columns).to_frame())[0]
