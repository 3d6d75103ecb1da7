"""Keys for blocking. Besides a field's value, a rule can name something that follows from its meaning."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base.arrays import Codes, Floats
from linkgauge.records.corpus import Corpus, words_of
from linkgauge.records.field import Field
from linkgauge.spec.comparisons import Number
from linkgauge.spec.kinds import SWAPPED, FirstName

KEY = re.compile(r"(initial|year|either_order|any|near|word)\((.+)\)", re.DOTALL)
RARE_WORDS = 2


@dataclass(frozen=True)
class Key:
    field: int
    way: str | None = None
    """None for the value itself."""

    def name(self, fields: Sequence[Field]) -> str:
        return f"{self.way}({fields[self.field].label})" if self.way else fields[self.field].label

    def reads(self, fields: Sequence[Field]) -> list[int]:
        swap = fields[self.field].swap if self.way == "either_order" else None
        return [self.field, *(f for f, field in enumerate(fields) if field.columns[0] == swap)]

    def columns(self, fields: Sequence[Field]) -> list[int] | None:
        """Those of the records' codes of which any may agree, unless the key must be worked out."""
        field = fields[self.field]
        if self.way in (None, "any"):
            return list(field.columns if self.way or field.listed else field.columns[:1])
        return None

    def choices(self, fields: Sequence[Field]) -> int:
        """How many values a record can have for it."""
        grids = 4 if len(fields[self.field].dictionary.places) else 2
        return {"near": grids, "word": RARE_WORDS}.get(str(self.way), len(self.columns(fields) or [0]))

    def parts(self, fields: Sequence[Field], codes: Codes) -> list[list[Codes]]:
        """Records agree on the key if in each part they share a code, in any of its arrays."""
        field = fields[self.field]
        if columns := self.columns(fields):
            return [[codes[:, column] for column in columns]]
        own = codes[:, field.columns[0]]
        if self.way == "either_order":
            return [[np.minimum(own, codes[:, field.swap])], [np.maximum(own, codes[:, field.swap])]]
        return [[np.insert(each, 0, 0)[own] for each in WAYS[str(self.way)](field)]]

    def coverage(self, fields: Sequence[Field], f: int) -> Floats:
        """Per level of a field that it reads, about how many of the matches there agree on the key."""
        comparison, shares = fields[f].comparison, np.zeros(fields[f].different + 3)
        for at, level in enumerate(comparison.tests[1:], 1):
            swapped, partial = level == SWAPPED, getattr(level, "partial", False)
            if self.way == "near":
                shares[at] = at <= max(comparison.close - 1, 1)
            elif self.way == "either_order":
                shares[at] = 0.9 * swapped
            elif self.way in WAYS and not swapped:
                shares[at] = 1 if partial else 0.8 if at < comparison.close else 0.4
        shares[0] = 1
        return shares


def keys_of(fields: Sequence[Field], f: int) -> list[Key]:
    """The keys that suit a field."""
    field, comparison = fields[f], fields[f].comparison
    ways = {
        "initial": isinstance(comparison, FirstName),
        "year": comparison.reads == "date" and not field.listed,
        "either_order": isinstance(comparison, FirstName) and field.swap is not None,
        "any": len(field.columns) > 1 and not field.listed,
        "near": isinstance(comparison, Number) and field.starts_equal and field.different > 1,
        "word": comparison.reads == "words",
    }
    return [Key(f), *(Key(f, way) for way, suits in ways.items() if suits)]


def _numbered(keys: pl.Series) -> Codes:
    """By a hash, so that a key has one number in any dictionary. Keys that collide only share a block."""
    return (keys.hash().to_numpy() >> 32 | 1).astype(np.uint32) * keys.is_not_null().to_numpy()


def _cells(field: Field) -> list[Codes]:
    """Shifted grids, one more than there are dimensions. Two near points share a cell in at least one."""
    tests, dictionary = field.comparison.tests, field.dictionary
    points = dictionary.numbers[:, None] if len(dictionary.numbers) else dictionary.places
    grids = points.shape[1] + 1
    side = grids * 1.001 * getattr(tests[max(field.comparison.close - 1, 1)], "threshold", 1)
    cells = np.vstack([np.insert(np.floor(points / side + n / grids), 0, n, axis=1) for n in range(grids)])
    return np.split(_numbered(pl.DataFrame(cells + 0.0).to_struct()), grids)


def _rare_words(field: Field) -> list[Codes]:
    """The rarest words of each value, of those that another record has too.

    A frozen corpus cannot tell which of its rarest words later records will have, so some of those count too.
    """
    values, frozen = field.dictionary.values, field.dictionary.corpus
    corpus, shared = frozen or Corpus(values, field.counts[:, 1:].sum(axis=0)), pl.col("records") > 1
    words = words_of(values).join(corpus.words, "word", "left").fill_null(0).sort("code", "records", "word")
    keys = []
    for rarest in [words.filter(shared), *[words.filter(~shared)] * bool(frozen)]:
        code = rarest["code"].to_numpy()
        place = np.arange(len(code)) - np.searchsorted(code, code)
        chosen, kept = np.zeros((RARE_WORDS, len(values)), np.uint32), place < RARE_WORDS
        chosen[place[kept], code[kept]] = _numbered(rarest["word"])[kept]
        keys += list(chosen)
    return keys


WAYS: dict[str, Callable[[Field], list[Codes]]] = {
    "initial": lambda field: [_numbered(field.dictionary.values.str.head(1))],
    "year": lambda field: [_numbered(field.dictionary.values.str.extract(r"^(\d{4})"))],
    "near": _cells,
    "word": _rare_words,
}
"""For each way, one or more keys of every value of a field."""
