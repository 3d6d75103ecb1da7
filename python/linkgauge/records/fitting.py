"""Fits encoded fields to what the records hold: placeholders, codes that differ by file, and tolerances."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Integers, Mask, Rows
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.dictionary import Dictionary, dictionary_of
from linkgauge.records.field import Field
from linkgauge.records.likely import agreement_beyond_chance, likely_matches
from linkgauge.records.placeholders import by_heaping, by_spelling, junk_rows, without_default_days
from linkgauge.records.recoding import LEAST_AGREEMENT, MOST_CODES, contradict, translated, translation
from linkgauge.records.tolerances import tolerances
from linkgauge.spec.comparisons import Exact, Number
from linkgauge.spec.kinds import BirthDate

WORTH_A_WARNING = 0.002
"""The share of a field's values that must be placeholders."""


class Draft:
    """The matrix of codes while it can still be changed."""

    def __init__(self, codes: Codes, sizes: Sequence[int], fields: Sequence[Field]) -> None:
        self.codes, self.sizes, self.fields = codes, sizes, list(fields)
        self.warnings: list[QualityWarning] = []
        self._found: dict[tuple[int, ...], tuple[Rows, Rows]] = {}

    def drop_placeholders(self) -> None:
        searched = [f for f, field in enumerate(self.fields) if field.comparison.placeholders]
        before = [field.counts[:, 1:].sum() for field in self.fields]
        spelt = {f: by_spelling(self.fields[f]) for f in searched}
        if len(junk := junk_rows(self.fields, self.codes, spelt)):
            for f in searched:
                self.codes[junk[:, None], self.fields[f].columns] = 0
                self._recount(f)
        for f in searched:
            self._blank(f, spelt[f])
            field = self.fields[f]
            if isinstance(field.comparison, BirthDate) and (cut := without_default_days(field)) is not None:
                mapping, first = _core.encode(cut.to_frame())
                self.fields[f] = dataclasses.replace(
                    field, dictionary=dictionary_of(cut.gather(first), "date")
                )
                self._rewrite(f, np.insert(mapping, 0, 0))
                changed = int(field.counts[:, 1:].sum(axis=0) @ (cut != field.dictionary.values).to_numpy())
                text = (
                    f"{changed:,} of the values of {field.label!r} fall on a default day, such as 1 January."
                )
                self.warnings.append(QualityWarning("placeholders", f"{text} Only the year or month counts."))
        for f in searched:
            self._blank(f, by_heaping(self.fields[f], self.codes, self.fields))
            if (count := before[f] - self.fields[f].counts[:, 1:].sum()) > WORTH_A_WARNING * before[f]:
                text = f"{count:,} of the values of {self.fields[f].label!r} stand for unknown"
                self.warnings.append(QualityWarning("placeholders", f"{text}, and count as missing."))

    def recode(self) -> None:
        """Each file takes the codes of the earlier one with which it has the most likely matches."""
        for (f, field), file in itertools.product(enumerate(self.fields), range(1, len(self.sizes))):
            exact, held = field.comparison, field.counts[:, 1:].astype(bool).sum(axis=1)
            if not (isinstance(exact, Exact) and exact.recode):
                continue
            if not 1 < held[file] <= MOST_CODES and not (exact.translated and len(self.sizes) == 2):
                continue
            earlier = (self._likely(x, file) for x in np.flatnonzero(held[:file]).tolist() or [0])
            own, (a, b) = self.codes[:, field.columns[0]], max(earlier, key=lambda rows: len(rows[0]))
            if found := translation(own[a], own[b]):
                text = f"The files code {field.label!r} differently, so it was translated."
            elif exact.kind == "sex" and contradict(own[a], own[b]):
                text = (
                    f"The files seem to code {field.label!r} differently, and have too few likely matches to "
                    "translate it, so it counts as missing in one. To use it, derive the same codes in each."
                )
            elif exact.translated and (agreement_beyond_chance(own[a], own[b]) or 0) < LEAST_AGREEMENT:
                text = (
                    f"The model was fitted to files that code {field.label!r} differently. These files have "
                    "too few likely matches to translate it, so it counts as missing. To use it, give both "
                    "the same codes with `derive_b` and fit again."
                )
            else:
                continue
            own[self._rows(file)] = translated(own[self._rows(file)], found)
            self.fields[f] = dataclasses.replace(
                field, comparison=dataclasses.replace(exact, translated=True)
            )
            self._recount(f)
            self.warnings.append(QualityWarning("recoded", text))

    def set_tolerances(self, seed: int) -> None:
        for f, field in enumerate(self.fields):
            number = field.comparison
            if isinstance(number, Number) and number.within is None and not number.pinned:
                twos = itertools.combinations(range(len(self.sizes)), min(len(self.sizes), 2))
                a, b = np.hstack([self._likely(*files) for files in twos])
                within = tolerances(field, self.codes, (a, b), np.random.default_rng(seed))
                self.fields[f] = dataclasses.replace(
                    field, comparison=dataclasses.replace(number, within=within)
                )

    def _likely(self, *files: int) -> tuple[Rows, Rows]:
        """Found without the numbers, whose gaps they are to show. Relatives share what is not one's own."""
        if files not in self._found:
            usable = [dataclasses.replace(x, counts=x.counts[list(files)]) for x in self.fields]
            usable = [x for x in usable if not isinstance(x.comparison, Number)]
            stable = [x for x in usable if x.comparison.role != "context" and x.chance_of_equality < 0.05]
            columns = [
                np.concatenate([self.codes[self._rows(file), field.columns[0]] for file in files])
                for field in (stable if len(stable) > 1 else usable)
            ]
            a, b = likely_matches(columns, sizes := [self.sizes[file] for file in files])
            self._found[files] = (
                a + self._rows(files[0]).start,
                b - sum(sizes[:-1]) + self._rows(files[-1]).start,
            )
        return self._found[files]

    def _rows(self, file: int) -> slice:
        return slice(sum(self.sizes[:file]), sum(self.sizes[: file + 1]))

    def _blank(self, f: int, placeholders: Mask) -> None:
        if placeholders.any():
            self._rewrite(
                f, np.arange(len(placeholders) + 1, dtype=np.uint32) * ~np.insert(placeholders, 0, False)
            )

    def _rewrite(self, f: int, mapping: Codes) -> None:
        for column in self.fields[f].columns:
            self.codes[:, column] = mapping[self.codes[:, column]]
        self._recount(f)

    def _recount(self, f: int) -> None:
        field = self.fields[f]
        columns = field.columns if field.listed else field.columns[:1]
        self.fields[f] = dataclasses.replace(
            field, counts=code_counts(self.codes, columns, self.sizes, field.dictionary)
        )


def code_counts(
    codes: Codes, columns: Sequence[int], sizes: Sequence[int], dictionary: Dictionary
) -> Integers:
    """Per file and code. A record lacks a value only if its first column does."""
    size, files = len(dictionary.values) + 1, np.split(codes, np.cumsum(sizes)[:-1])
    counts = np.array(
        [[np.bincount(file[:, column], minlength=size) for file in files] for column in columns]
    )
    counts[1:, :, 0] = 0
    return counts.sum(axis=0)
