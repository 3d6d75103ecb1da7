"""Finds the stored records that share a block with some others, and makes a small job of them."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from linkgauge.base.arrays import Bits, Codes, Floats, Integers, Rows
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.dictionary import Dictionary, dictionary_of
from linkgauge.records.field import Field
from linkgauge.records.files import numbered_file
from linkgauge.records.keys import WAYS, Key
from linkgauge.records.records import Records
from linkgauge.register.coded import Coded, Dictionaries, compacted
from linkgauge.register.contents import Contents
from linkgauge.spec.comparisons import partial_levels
from linkgauge.spec.options import Rule

MIXER = np.uint32(0x9E3779B1)
ROW = np.uint64(0xFFFFFFFF)
"""An entry of an index is the hash of a block, and then a row."""


def scorer_for(contents: Contents, dictionaries: Dictionaries, coded: Coded) -> Scorer:
    """With the frozen weights and frequencies, but only the values that these records hold."""
    own, by_label, rarities = Coded(np.empty_like(coded.codes), coded.widths), {}, {}
    for labels, values in zip(dictionaries.labels, dictionaries.values, strict=True):
        used, recoding = compacted([coded.of(label) for label in labels], len(values))
        dictionary = _dictionary(contents, labels[0], values.gather(used - 1))
        for label in labels:
            own.of(label)[:] = recoding[coded.of(label)]
            by_label[label], rarities[label] = dictionary, _rarities(contents, label, dictionary, used)
    return contents.frozen.keeping(_records(contents, own, by_label), [rarities[x] for x in coded.widths])


def _dictionary(contents: Contents, label: str, values: pl.Series) -> Dictionary:
    reads = contents.comparisons[label].reads
    return dictionary_of(values, reads, contents.corpus(label) if reads == "words" else None)


def _records(contents: Contents, coded: Coded, dictionaries: dict[str, Dictionary]) -> Records:
    fields = []
    for label, comparison in contents.comparisons.items():
        swap = coded.places[other][0] if (other := getattr(comparison, "swap", None)) else None
        dictionary, listed = dictionaries[label], label in contents.listed
        counts = np.zeros((1, len(dictionary.values) + 1), np.uint8)  # The frozen ones count, and not these.
        fields.append(Field(label, comparison, coded.places[label], dictionary, counts, listed, swap))
    file, seed = numbered_file(len(coded)), contents.options["seed"]
    return Records((file,), coded.codes, tuple(fields), len(fields), (), seed, ())


def _rarities(contents: Contents, label: str, dictionary: Dictionary, used: Integers) -> Floats:
    """A value that the last fit did not see is as rare as its rarest, unless it only begins others."""
    held, rarity = contents.frequencies(label)
    rarest = contents.store.cached(("rarest", label), lambda: _rarest(held, rarity))
    unseen = np.append(held, 0).take(used, mode="clip") == 0
    own = np.where(unseen, rarest, rarity.take(used, mode="clip"))
    if rarest and unseen.any() and partial_levels(contents.comparisons[label]):
        begun = contents.corpus(label).beginning_with(
            dictionary.values.filter(unseen).str.strip_chars_end("?")
        )
        own[unseen] -= np.log(np.maximum(begun, 1))
    return np.append(0, own).astype(np.float32)


def _rarest(held: Integers, rarity: Floats) -> float:
    counts = held[1:][held[1:] > 0]
    return float(np.median(rarity[1:][held[1:] == counts.min()])) if len(counts) else 0.0


def candidates(contents: Contents, asked: Coded, own: Records, source: int, rules: Sequence[Rule]) -> Rows:
    """The rows of a source that share a block with a record that is `asked`, which `own` holds too."""
    count, found = len(contents.units(source)), []
    if () in rules:
        return np.arange(count, dtype=np.uint32)
    for rule in rules:
        index = contents.store.cached(("index", source, rule), partial(_index, contents, source, rule))
        blocks = np.unique(_entries(rule, own, asked.codes) & ~ROW)
        first, last = np.searchsorted(index, blocks), np.searchsorted(index, blocks | ROW)
        sizes = last - first
        found.append(index[np.arange(sizes.sum()) + (first - sizes.cumsum() + sizes).repeat(sizes)] & ROW)
    return (compacted([np.concatenate(found) + np.uint64(1)], count)[0] - 1).astype(np.uint32)


def _index(contents: Contents, source: int, rule: Rule) -> Bits:
    def dictionaries() -> dict[str, Dictionary]:
        known = contents.dictionaries
        return {label: _dictionary(contents, label, known.of(label)) for label in contents.comparisons}

    stored = contents.records(source)
    entries = _entries(
        rule, _records(contents, stored, contents.store.cached("whole", dictionaries)), stored.codes
    )
    entries.sort()
    return entries


def _entries(rule: Rule, records: Records, codes: Codes) -> Bits:
    """One for each block that each record is in. `codes` are the register's own for the same records."""
    entries = []
    for choice in itertools.product(*_parts(list(map(records.key, rule)), records, codes)):
        block, whole = np.zeros(len(codes), np.uint32), np.ones(len(codes), bool)
        for column in choice:
            block ^= block >> 15
            block += column
            block *= MIXER
            whole &= column > 0
        both = np.column_stack([np.arange(len(codes), dtype=np.uint32), block]).astype("<u4", copy=False)
        entries.append(both.view("<u8").ravel()[whole])
    return np.concatenate(entries)


def _parts(keys: Sequence[Key], records: Records, codes: Codes) -> Iterator[list[Codes]]:
    for key in keys:
        # A key that is worked out from the values has one number in any dictionary.
        yield from key.parts(records.fields, records.codes if key.way in WAYS else codes)
