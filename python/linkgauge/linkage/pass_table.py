"""The links and precision of each pass, by the model and in closed form."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base.arrays import Integers, Rows
from linkgauge.estimators.closed_forms import Earlier, cumulative_precision, new_link_precision
from linkgauge.estimators.key_ranking import KeyChances
from linkgauge.linkage.job import Job
from linkgauge.linkage.key_parts import KeyParts
from linkgauge.linkage.passes import KeyMatches
from linkgauge.spec.passes import KeyPass

APPROACHES = ("standard", "frequency")


def totals(passes: pl.DataFrame) -> dict[str, Any]:
    """What the closed forms say of the links of all passes together."""
    precision = {x: {"precision": passes[f"{x}_cumulative_precision"][-1]} for x in APPROACHES}
    return {"passes": passes.height, "links": passes["links"].sum(), **precision}


class PassTally:
    """Watches a job's passes run, so that no key is matched twice and none of its pairs is kept."""

    def __init__(self, job: Job) -> None:
        self._gauge, self._passes = job.fit.gauge, job.spec.passes
        self._parts = KeyParts(
            job, [x for step in self._passes if isinstance(step, KeyPass) for x in step.key]
        )
        self._free = len(self._passes)
        self._linked_in = np.full(len(job.records), self._free, np.int32)
        self._partner = np.zeros(len(job.records.files[0]), np.uint32)
        self._links: list[int] = []
        self._earlier: dict[int, Earlier] = {}
        self._possible = np.full(len(self._passes), np.nan)
        self._own = np.full((len(APPROACHES), len(self._passes)), np.nan)

    def add(self, found: KeyMatches | None, a: Rows, b: Rows) -> None:
        t = len(self._links)
        if found is not None and isinstance(step := self._passes[t], KeyPass):
            self._possible[t] = len(found.a)
            rows = found.a.astype(np.intp)
            if len(rows):
                self._own[:, t] = self._key_precision(step.key, rows)
            if len(a):
                self._earlier[t] = self._taken(rows, found.b)
        self._linked_in[a] = self._linked_in[b] = t
        self._partner[a] = b
        self._links.append(len(a))

    def table(self, ranked: pl.DataFrame) -> pl.DataFrame:
        """A row per pass. `ranked` is the linkage's, with the model's probabilities."""
        links, made = np.array(self._links), ranked.filter("assigned")
        right = np.bincount(made["pass_number"].to_numpy() - 1, made["probability"].to_numpy(), len(links))
        modelled = right / np.where(links > 0, links, np.nan)
        columns = {
            "pass_number": np.arange(1, len(links) + 1, dtype=np.int32),
            "description": [str(step) for step in self._passes],
            "links": links,
            "precision": modelled,
            "cumulative_precision": cumulative_precision(links, modelled),
            "cumulative_link_rate": np.cumsum(links) / (self._gauge.matches.estimate or np.nan),
            "possible_links": self._possible,
        }
        for approach, own in zip(APPROACHES, self._own, strict=True):
            marginal = modelled.copy()
            for t, earlier in self._earlier.items():
                marginal[t] = new_link_precision(self._possible[t], own[t], links[t], earlier, marginal)
            columns |= {
                f"{approach}_key_precision": own,
                f"{approach}_marginal_precision": marginal,
                f"{approach}_cumulative_precision": cumulative_precision(links, marginal),
            }
        return pl.DataFrame(columns, nan_to_null=True).cast({"possible_links": pl.Int64})

    def _key_precision(self, key: Sequence[str], rows: Integers) -> tuple[float, float]:
        files, parts = self._parts, self._parts.essential(key)
        standard = KeyChances.of_key([part.chances for part in parts]).precision(*files.rows, files.d)
        if not standard > 0:
            return 0.0, 0.0
        # Q* / W* is Q / W times how much commoner than usual the link's values are on file B.
        commonness = math.prod(part.commonness for part in parts)
        odds = np.take(commonness, rows) * ((1 - standard) / standard)
        return standard, float(np.mean(1 / (1 + odds), dtype=float))

    def _taken(self, a: Integers, b: Rows) -> Earlier:
        """Which earlier passes made these pairs, or took one of their records for another."""
        first = np.minimum(self._linked_in.take(a), self._linked_in.take(b))
        counts = np.bincount(2 * first + (self._partner.take(a) != b), minlength=2 * self._free + 2)
        made, blocked = counts.reshape(-1, 2)[: self._free].T
        passes = np.flatnonzero(made + blocked)
        return Earlier(passes, made[passes], blocked[passes])
