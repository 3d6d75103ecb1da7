"""How often two different units agree by chance."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.model.constants import FREE, NONE, PARTICULAR
from linkgauge.model.units import Units
from linkgauge.pairs.chance import measure_u
from linkgauge.pairs.copies import MANY_COPIES
from linkgauge.pairs.pairs import Pairs
from linkgauge.records.field import Field
from linkgauge.spec.chances import given_presence


@dataclass(frozen=True)
class Frequencies:
    u: Floats
    """Per level."""
    by_code: list[Floats]
    """Per field and code: ln(u / f) for a value of frequency f."""
    rarity: Floats
    """The same per record and field."""
    gain: Floats
    """Per record and field, how far that exceeds the rarity that the pairs were kept by."""
    literal: Floats
    """Per sampled record and field, the rarity of its value as written, so of an initial itself."""


def unit_frequencies(pairs: Pairs, units: Units, rows: Rows) -> Frequencies:
    """A unit of a thousand records would otherwise make its own name look common."""
    records, scorer, sample = pairs.records, pairs.scorer, pairs.sample
    apart = units.votes(sample.a, sample.b) * (units.unit[sample.a] != units.unit[sample.b])
    counts = np.bincount(sample.pattern, apart, len(sample.counts)).astype(float)
    vote = 1 / np.bincount(units.unit)[units.unit]
    chances, tables, rarity, gain = [], [], *np.zeros((2, len(records.fields), len(records)), np.float32)
    literal = np.zeros((len(rows), len(records.fields)), np.float32)
    for f, field in enumerate(records.fields):
        u, by_code = given_presence(scorer.chances[f].u), scorer.rarities[f]
        codes = records.codes[:, field.columns[0]]
        if field.informative and not pairs.hand_written:
            # Only the change that counting units makes, so that a saved model keeps its u.
            by_unit, by_record = (measure_u(field, sample.patterns[:, f], x) for x in (counts, sample.counts))
            u = given_presence((u * by_unit / by_record).tolist())
        if by_code.any() and not (field.listed or pairs.hand_written):
            holders = np.bincount(codes, vote, len(by_code)).astype(float)
            frequency, held = _frequency(field, holders, pairs.rest_on_one_field), field.counts.sum(axis=0)
            partly = np.maximum(field.frequencies - held, 0) / max(held[1:].sum(), 2)
            meant = np.minimum(frequency + partly, 1)
            literal[:, f] = np.log(meant / frequency)[codes[rows]]
            if len(field.columns) == 1:
                equal = min(float(holders[1:] @ frequency[1:] / holders[1:].sum()), u[0])
                u = np.append(equal, u[1:] * (1 - equal) / u[1:].sum())
            by_code = np.append(0, np.log(u[0] / meant[1:])).astype(np.float32)
        chances.append(u)
        tables.append(by_code)
        rarity[f] = by_code[codes]
        gain[f] = (by_code - scorer.rarities[f])[codes]
    return Frequencies(
        np.concatenate(chances), tables, rarity.T.copy(), gain.T.copy(), literal + rarity.T[rows]
    )


def _frequency(field: Field, holders: Floats, lone: bool) -> Floats:
    """Per code, the chance that another unit holds it, leaving out the two records of the pair.

    A value that no third unit holds gets half of Good and Turing's estimate, since half of the values that
    two units seem to hold are taken to be one unit's.
    """
    held: Integers = field.counts.sum(axis=0)
    _, once, twice = np.bincount(np.ceil(holders[1:] - NONE).astype(int), minlength=3)[:3] + 1
    total = max(holders[1:].sum(), 2)
    others = holders * np.maximum(1 - 2 / np.maximum(held, 1), 0)
    unseen = np.full(len(held), min(twice / once, 1))
    if lone or field.comparison.reads == "words" or field.comparison.kind == "full_name":
        by_parts = np.append(0, _holders_by_parts(field.dictionary.values))
        if lone:
            worded = np.append(False, field.dictionary.values.str.contains(" ").to_numpy())
            unseen[worded] = np.minimum(unseen, FREE * by_parts + PARTICULAR)[worded]
        unseen = np.maximum(unseen, np.minimum(by_parts, 1))
        if lone and by_parts.mean() < PARTICULAR:
            # Values as particular as an identifier do not recur by chance, unless they are junk.
            others[held < MANY_COPIES], unseen[:] = 0, PARTICULAR
    return np.minimum((others + unseen) / total, 1)


def _holders_by_parts(values: pl.Series) -> Floats:
    """Per value, how many others would be the same if their starts and ends were paired at random."""
    cut = pl.first().str.find(" ").fill_null(pl.first().str.len_chars() // 2)
    parts = values.to_frame().select(start=pl.first().str.head(cut), end=pl.first().str.slice(cut))
    others = parts.select(pl.len().over(name).alias(name) - 1 for name in parts.columns).to_numpy()
    return others.prod(axis=1, dtype=float) / max(len(values), 1)
