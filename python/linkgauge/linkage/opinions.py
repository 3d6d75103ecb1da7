"""The odds of the pairs of several sources, by two kinds of model.

A model of all records as one file sees whole units, and has the most data. A model of two sources knows their
own error rates, their overlap and whether they are unique. Each is wrong where the other is not, so a pair
gets the mean of their log odds.
"""

import dataclasses
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Rows
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.job import run_job
from linkgauge.linkage.source_pairs import fit_two, say_of, twos_of
from linkgauge.model.constants import TINY
from linkgauge.model.contest import Partners, SizePrior, Sizes
from linkgauge.model.fit import Fit
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.model.partition import Partition, Two, places_by_two
from linkgauge.pairs.scorer import Scorer
from linkgauge.records.records import Records
from linkgauge.spec.options import Spec

VIEWS = ("assumed", "strict", "lenient")
"""The assumptions under which pairs are judged."""


class Verdict(NamedTuple):
    """What one fit makes of its records, without the other fits."""

    model: Model
    gauge: Gauge
    warnings: tuple[QualityWarning, ...]
    links: int
    right: float


@dataclass(frozen=True, eq=False)
class Opinions:
    pooled: Fit
    rows: Rows
    """Its records, among those of the sources."""
    verdicts: dict[Two, Verdict]
    """Of the sources that have a model of their own."""
    partition: Partition
    log_odds: Floats
    """Per view and pair of the partition."""


def opinions_on(records: Records, spec: Spec) -> Opinions:
    unique = [file.spec.unique for file in records.files]
    source = np.repeat(np.arange(len(unique), dtype=np.uint8), np.diff(records.starts))
    verdicts, further, own, open_shares = {}, {}, {}, {}
    for two in twos_of(unique):
        # Only what is needed is kept, since a fit holds several times the memory of its records.
        if (fit := fit_two(records, spec, two)) and fit.fittings:
            rows, fitting = np.concatenate([records.rows(x) for x in dict.fromkeys(two)]), fit.fittings[0]
            verdicts[two], own[two] = verdict_of(fit), _log_odds(fit, rows)
            if isinstance(fitting.contest, Partners) and any(fit.pairs.exclusive):
                further[two] = fitting.contest.further(fitting.contest.free(fitting.matched))
                open_shares[two] = fitting.open_share
            del fit, fitting
    together, rows = records.pooled()
    pooled = run_job(together, dataclasses.replace(spec, exclusive=(False, False)), None).fit
    table = _log_odds(pooled, rows)
    found = [table.clear()]
    if pooling_adds_nothing(verdicts, unique):
        table = table.clear()
    by_two = places_by_two(source, table["a"].to_numpy(), table["b"].to_numpy())
    for two in twos_of(unique):
        shared = table[by_two.get(two, np.zeros(0, int))]
        if two in open_shares and pooled.fittings:
            # Where most records have their one partner, two that are free are likelier to be partners.
            shared = shared.with_columns(
                pl.col(VIEWS) + math.log(pooled.fittings[0].open_share / open_shares[two])
            )
        found.append(_combined(shared, own.pop(two)) if two in own else shared)
    table = pl.concat(found).sort("a", "b")
    a, b = (table[end].to_numpy() for end in "ab")
    say = {two: say_of(records, two) for two in twos_of(unique)}
    partition = Partition(_plain(records, pooled), size_prior(pooled), source, unique, further, say, a, b)
    return Opinions(pooled, rows, verdicts, partition, table.select(VIEWS).to_numpy().T)


def pooling_adds_nothing(verdicts: Collection[Two], unique: Sequence[bool]) -> bool:
    """Two unique sources, or one that is not, are a job for `link` or `dedupe`."""
    return len(verdicts) == len(twos_of(unique)) == 1


def verdict_of(fit: Fit) -> Verdict:
    linked = fit.probability[fit.assigned]
    linked = linked[linked > 1 / 2]
    return Verdict(fit.model, fit.gauge, fit.warnings, len(linked), float(linked.sum()))


def size_prior(pooled: Fit) -> SizePrior:
    if pooled.fittings and isinstance(sizes := pooled.fittings[0].contest, Sizes):
        return sizes.prior(pooled.fittings[0].estimator.assumed.together)
    return SizePrior(-math.log(len(pooled.pairs.records) + 1), [0.0], 0.0)


def _plain(records: Records, pooled: Fit) -> Scorer:
    return dataclasses.replace(pooled.pairs.scorer.with_m(pooled.agreement.m), records=records)


def _log_odds(fit: Fit, rows: Rows) -> pl.DataFrame:
    """`rows` are the fit's records among those of the sources."""
    kept, groups = fit.pairs.kept, fit.pairs.copies.groups
    odds = [x.odds / x.estimator.assumed.coincidence for x in fit.fittings]
    a, b, log_odds = kept.a, kept.b, np.log(np.reshape(odds, (len(VIEWS), len(kept))) + TINY, dtype=float)
    if len(fit.pairs.records.files) == 1 and groups.height:
        # Copies that were not compared hang on the one that stands for them, as firmly as any record does.
        firmest = np.full((len(rows), len(VIEWS)), math.log(TINY))
        np.maximum.at(firmest, np.append(a, b), np.vstack([log_odds.T] * 2))
        copy, stand_in = groups.filter(pl.col("row") != pl.col("stand_in")).drop("first").to_numpy().T
        a, b, log_odds = (
            np.append(a, stand_in),
            np.append(b, copy),
            np.hstack([log_odds, firmest[stand_in].T]),
        )
    ends = {"a": np.minimum(rows[a], rows[b]), "b": np.maximum(rows[a], rows[b])}
    return pl.DataFrame(ends | dict(zip(VIEWS, log_odds.astype(np.float32), strict=True)))


def _combined(x: pl.DataFrame, y: pl.DataFrame) -> pl.DataFrame:
    """The intervals span both models. A pair that only one of them kept has that one's odds."""
    both = x.join(y, ["a", "b"], "full", coalesce=True)
    ways = zip(VIEWS, (pl.mean_horizontal, pl.min_horizontal, pl.max_horizontal), strict=True)
    return both.select("a", "b", *(way(view, f"{view}_right") for view, way in ways))
