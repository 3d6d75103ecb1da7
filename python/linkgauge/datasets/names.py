"""Made-up names, built from syllables, with the skewed frequencies of real ones."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

_ONSETS = "b br c ch cl d dr f fr g gr h j k l m n p r s sh st t th tr v w y z"
_VOWELS = "a a a e e e i i o o u ai ea ie ou"
_CODAS = "- - - - l m n r s"
_FEMALE_ENDINGS = "la na ra sa lia nia ne line tte ssa ly nie ka beth"
_MALE_ENDINGS = "n s l k d mo no rio vin ton mir fan ck bert"
_SURNAME_ENDINGS = "son sen ton ley man mann ford berg ski nov ra ro lli nez ker ng wood tt"
_STREET_ENDINGS = "gate way lane field side hill bank croft"


@dataclass(frozen=True)
class Vocabulary:
    """The values of a field. Each owns a stretch of [0, 1) as long as its share of the population."""

    values: pl.Series
    edges: NDArray[np.float64]

    @classmethod
    def weighted(cls, values: pl.Series, weights: NDArray[np.float64]) -> "Vocabulary":
        return cls(values, np.concatenate([[0.0], np.cumsum(weights) / weights.sum()]))

    def codes(self, positions: NDArray[np.float64]) -> NDArray[np.intp]:
        """The index of the value at each position. Uniform positions give the population's shares."""
        return np.searchsorted(self.edges[1:-1], positions, side="right")

    def at(self, positions: NDArray[np.float64]) -> pl.Series:
        return self.values.gather(self.codes(positions))


@cache
def female_names() -> Vocabulary:
    return _names(5_000, _FEMALE_ENDINGS, offset=9, exponent=1.2)


@cache
def male_names() -> Vocabulary:
    return _names(4_000, _MALE_ENDINGS, offset=8, exponent=1.2)


@cache
def surnames() -> Vocabulary:
    return _names(100_000, _SURNAME_ENDINGS, offset=16, exponent=1.0)


@cache
def streets() -> Vocabulary:
    return _names(20_000, _STREET_ENDINGS, offset=30, exponent=0.9)


@cache
def countries() -> Vocabulary:
    """Countries of birth: 70% of people share one, and the rest spread over 39."""
    abroad = 1 / np.arange(2.0, 41.0)
    values = _words(np.random.default_rng(0), 40, "nia land stan via dor")
    return Vocabulary.weighted(values, np.concatenate([[0.7], 0.3 * abroad / abroad.sum()]))


def _names(count: int, endings: str, *, offset: float, exponent: float) -> Vocabulary:
    """Names whose frequency falls as (rank + offset) ** -exponent, the Zipf-Mandelbrot law."""
    rng = np.random.default_rng(count)  # The language is the same whatever seed draws the people.
    values = _words(rng, count, endings)
    weights = (np.arange(1.0, count + 1) + offset) ** -exponent
    order = rng.permutation(count)  # Every stretch of [0, 1) then holds both common and rare names.
    return Vocabulary.weighted(values.gather(order), weights[order])


def _words(rng: np.random.Generator, count: int, endings: str) -> pl.Series:
    """Distinct words of one or two syllables and an ending. With so few parts, many are one letter apart."""
    draws = 2 * count

    def part(choices: str) -> pl.Series:
        options = pl.Series(choices.split()).replace("-", "")
        return options.gather(rng.integers(len(options), size=draws))

    second_syllable = (part(_ONSETS) + part(_VOWELS)).scatter(np.flatnonzero(rng.random(draws) < 0.55), "")
    words = part(_ONSETS) + part(_VOWELS) + part(_CODAS) + second_syllable + part(endings)
    return words.unique(maintain_order=True).head(count).str.to_titlecase()
