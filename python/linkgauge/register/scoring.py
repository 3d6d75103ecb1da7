"""Makes a small job of some of a register's records, and scores its pairs under the frozen model."""

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.model.partition import Two
from linkgauge.pairs.scorer import Scorer
from linkgauge.pairs.search import keep_pairs
from linkgauge.records.dictionary import Dictionary, dictionary_of
from linkgauge.records.field import Field
from linkgauge.records.files import numbered_file
from linkgauge.records.records import Records
from linkgauge.register.coded import Coded, Dictionaries, compacted
from linkgauge.register.contents import Contents
from linkgauge.spec.comparisons import partial_levels


def scored(contents: Contents, scorer: Scorer, two: Two | None, a: Rows, b: Rows | None) -> pl.DataFrame:
    """The `a`, `b` and `log_odds` of the kept pairs of these rows. `two` are their sources, if known."""
    frozen = contents.frozen
    pairs, _ = keep_pairs(scorer, frozen.rules_for(two), frozen.threshold, (a, b), None)
    return pl.DataFrame({"a": pairs.a, "b": pairs.b, "log_odds": frozen.log_odds(pairs, scorer, two)})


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


def whole_records(contents: Contents, source: int) -> Records:
    """All of a source's, in the register's own codes."""
    known = contents.dictionaries
    dictionaries = {label: _dictionary(contents, label, known.of(label)) for label in contents.comparisons}
    return _records(contents, contents.records(source), dictionaries)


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
    unseen = (used >= len(held)) | (held.take(used, mode="clip") == 0)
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
