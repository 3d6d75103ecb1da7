"""Finds the stored records that share a block with some others. Its indexes are made when first needed."""

import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from linkgauge.base.arrays import Bits, Codes, Rows
from linkgauge.records.keys import WAYS, Key
from linkgauge.records.records import Records
from linkgauge.register.coded import Coded
from linkgauge.register.contents import Contents
from linkgauge.register.scoring import scorer_for, whole_records
from linkgauge.spec.options import Rule

MIXER = np.uint32(0x9E3779B1)
ROW = np.uint64(0xFFFFFFFF)
"""An entry of an index is the hash of a block, and then a row. Blocks that collide only add candidates."""


class Asked:
    """Some records, whose candidates are wanted."""

    def __init__(self, contents: Contents, records: Records, coded: Coded) -> None:
        self._contents, self._records, self._coded = contents, records, coded
        self._blocks: dict[Rule, Bits] = {}

    def candidates(self, source: int, rules: Sequence[Rule]) -> Rows:
        found = np.full(len(self._contents.units(source)), () in rules)
        for rule, index in _indexes(self._contents, source, [] if () in rules else rules).items():
            if rule not in self._blocks:
                blocks = np.sort(_entries(rule, self._records, self._coded.codes) & ~ROW)
                self._blocks[rule] = blocks[np.diff(blocks, prepend=np.uint64(1)) != 0]
            first, last = (np.searchsorted(index, self._blocks[rule] | row) for row in (0, ROW))
            sizes = last - first
            found[index[np.arange(sizes.sum()) + (first - sizes.cumsum() + sizes).repeat(sizes)] & ROW] = True
        return np.flatnonzero(found).astype(np.uint32)


def extend_indexes(contents: Contents, source: int, first: int) -> None:
    """With the rows from this one on, which are new."""
    if made := _made(contents, source):
        new = contents.records(source)[first:]
        records = scorer_for(contents, contents.dictionaries, new).records
        for rule, index in made.items():
            entries = np.sort(_entries(rule, records, new.codes) + np.uint64(first))
            made[rule] = np.insert(index, np.searchsorted(index, entries), entries)


def _made(contents: Contents, source: int) -> dict[Rule, Bits]:
    return contents.store.cached(("indexes", source), dict)


def _indexes(contents: Contents, source: int, rules: Sequence[Rule]) -> dict[Rule, Bits]:
    made = _made(contents, source)
    if lacking := [rule for rule in rules if rule not in made]:
        records = whole_records(contents, source)

        def index(rule: Rule) -> Bits:
            entries = _entries(rule, records, records.codes)
            entries.sort()
            return entries

        with ThreadPoolExecutor() as threads:
            made |= zip(lacking, threads.map(index, lacking), strict=True)
    return {rule: made[rule] for rule in rules}


def _entries(rule: Rule, records: Records, codes: Codes) -> Bits:
    """One for each block that each record is in. `codes` are the register's own for the same records."""
    entries = []
    for choice in itertools.product(*_parts(list(map(records.key, rule)), records, codes)):
        block, whole = np.zeros(len(codes), np.uint32), np.ones(len(codes), bool)
        for column in map(np.ascontiguousarray, choice):
            block ^= block >> 15
            block += column
            block *= MIXER
            whole &= column > 0
        both = np.empty((len(codes), 2), "<u4")
        both[:, 0], both[:, 1] = np.arange(len(codes), dtype=np.uint32), block
        entries.append(both.view("<u8").ravel()[whole])
    return entries[0] if len(entries) == 1 else np.concatenate(entries)


def _parts(keys: Sequence[Key], records: Records, codes: Codes) -> Iterator[list[Codes]]:
    for key in keys:
        # A key that is worked out from the values has one number in any dictionary.
        yield from key.parts(records.fields, records.codes if key.way in WAYS else codes)
