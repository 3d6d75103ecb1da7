"""What a verb returns: links, their quality, and the means to cut, save and load them."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import polars as pl

from linkgauge import _core
from linkgauge.assess.evaluation import Evaluation, evaluate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.model.gauge import Gauge, Quality
from linkgauge.model.parameters import Model
from linkgauge.report.privacy import MIN_GROUP
from linkgauge.spec.options import Cut
from linkgauge.spec.passes import Pass
from linkgauge.tables.read import Source
from linkgauge.tables.spreadsheet import to_text

if TYPE_CHECKING:
    from linkgauge.assess.counts.estimate import CountOptions
    from linkgauge.assess.counts.figures import LinkCounts
    from linkgauge.assess.counts.rules import RuleSpec
    from linkgauge.assess.explanation import Explanation
    from linkgauge.assess.independence import ClassicalFit
    from linkgauge.assess.key_search import KeySearch
    from linkgauge.assess.review.decisions import Review
    from linkgauge.estimators.independence import Independence
    from linkgauge.estimators.replicates import Simulation
    from linkgauge.model.fit import Fit
    from linkgauge.report.charts import Charts

LINK_COLUMNS = ["id_a", "id_b", "weight", "probability", "pass_number"]


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    model: Model
    pairs: pl.DataFrame
    """The candidates by input row: `a`, `b`, `weight`, `probability`, `pass_number`, and `assigned` for
    those that a cut-off can make links. The assigned come first, best first."""
    ids: tuple[pl.Series, ...]
    """Of each file, by input row."""
    gauge: Gauge
    cut: Cut
    warnings: tuple[str, ...]
    settings: Mapping[str, Any]
    """The verb, the version and the options of the run."""
    checks: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    """What each estimator that `checks` named found."""
    tables: Mapping[str, pl.DataFrame] = dataclasses.field(default_factory=dict)
    """`blocking`, and `groups` and `passes` if the run made them. They are saved with it."""
    _fit: "Fit | None" = None

    @property
    def fit(self) -> "Fit":
        """The encoded records and their model, which saved results do not hold."""
        if self._fit is None:
            raise InputError("This needs the records, and saved results hold none. Run the job again.")
        return self._fit

    @property
    def passes(self) -> pl.DataFrame:
        """A row per pass, with its links and their marginal and cumulative precision."""
        if "passes" not in self.tables:
            raise SpecError("This job had no passes.")
        return self.tables["passes"]

    @property
    def blocking(self) -> pl.DataFrame:
        """A row per blocking rule, with its pairs and its share of the matches; then those never seen."""
        return self.tables["blocking"]

    def recall_by(self, columns: str | Sequence[str], side: str = "a") -> pl.DataFrame:
        """Precision and recall in the groups of each column, as docs/missed-and-review.md describes."""
        from linkgauge.assess.groups.missed import recall_by

        return recall_by(self, columns, side)

    def calibrate(self, columns: str | Sequence[str]) -> pl.DataFrame:
        """The links with a `calibration_weight` that reproduces file A's totals on each column."""
        from linkgauge.assess.groups.calibration import calibrate

        return calibrate(self, columns)

    def review_sample(
        self, size: int = 200, *, seed: int | None = None, path: str | os.PathLike[str] | None = None
    ) -> pl.DataFrame:
        """Pairs for clerical review, stratified by probability. `path` also writes them for a spreadsheet."""
        from linkgauge.assess.review.sample import review_sample, write_sample

        sample = review_sample(self, size, seed)
        if path is not None:
            write_sample(sample, path)
        return sample

    def reviewed(self, decisions: Source) -> "Review":
        """Design-based precision and recall, from a review sample with its `decision` column filled in."""
        from linkgauge.assess.review.decisions import reviewed

        return reviewed(self, decisions)

    def with_passes(self, passes: Sequence[Pass | Mapping[str, Any]]) -> "Result":
        """The links of other passes over the same columns, judged by the same model."""
        from linkgauge.api.verbs import relink

        return relink(self.fit, passes)

    def simulate(self, replicates: int = 10) -> "Simulation":
        """Precision, recall and link rate from simulated comparisons, as docs/simulation.md describes."""
        from linkgauge.assess.simulation import simulate_job

        return simulate_job(self.fit, replicates)

    def link_counts(self, rule: "RuleSpec | None" = None, **options: "Unpack[CountOptions]") -> "LinkCounts":
        """A rule's errors from each record's number of links, as docs/link-counts.md describes."""
        from linkgauge.assess.counts.estimate import link_counts_of

        return link_counts_of(self.fit, rule, **options)

    def search_keys(
        self,
        fields: Sequence[str] | None = None,
        *,
        sizes: Sequence[int] = (2, 6),
        min_precision: float = 0.99,
    ) -> "KeySearch":
        """As `linkgauge.search_keys`, on this job's columns and model."""
        from linkgauge.assess.key_search import search_fitted

        return search_fitted(self.fit, fields, sizes, min_precision)

    def independence(self, truth: Source | None = None, *, alpha: float = 0.05) -> "Independence":
        """Which fields' errors go together, in the true pairs or else in the candidates by probability."""
        from linkgauge.assess.independence import independence_of

        return independence_of(self.fit, truth, alpha)

    def classical_em(
        self, *, block: Sequence[Sequence[str]] | None = None, max_rounds: int = 1000
    ) -> "ClassicalFit":
        """m, u and the number of matches by the pairwise EM, over `block` or the job's own rules."""
        from linkgauge.assess.independence import classical_em_of

        return classical_em_of(self.fit, block, max_rounds)

    def evaluate(self, truth: Source) -> Evaluation:
        """The true precision and recall, from true pairs (`id_a`, `id_b`) or units (`id`, `entity`)."""
        return evaluate(self, truth)

    @cached_property
    def curve(self) -> pl.DataFrame:
        """`min_probability`, `links`, `precision`, `recall` and `link_rate` at every cut-off."""
        return self.gauge.curve(self.pairs["probability"].head(int(self.pairs["assigned"].sum())).to_numpy())

    @cached_property
    def linked_pairs(self) -> pl.DataFrame:
        if self.cut.min_precision is not None:
            reached = pl.col("precision") >= self.cut.min_precision
        else:
            reached = pl.col("min_probability") >= self.cut.min_probability
        return self.pairs.head(self.curve.select(pl.col("links").filter(reached).max()).item() or 0)

    @cached_property
    def links(self) -> pl.DataFrame:
        """`id_a`, `id_b`, `weight`, `probability` and `pass_number`, best first."""
        return self.candidates.head(self.linked_pairs.height).select(LINK_COLUMNS)

    @cached_property
    def candidates(self) -> pl.DataFrame:
        """Every kept pair, runners-up included. `assigned` marks those that a cut-off can make links."""
        ids = {
            f"id_{side}": pl.lit(self.ids[file]).gather(pl.col(side)) for side, file in (("a", 0), ("b", -1))
        }
        return self.pairs.with_columns(**ids).select(*LINK_COLUMNS, "assigned")

    @cached_property
    def clusters(self) -> pl.DataFrame:
        """`id` and `cluster` of every record of one file, in the order of the input."""
        if len(self.ids) != 1:
            raise SpecError("Only a job on one file has clusters. Use links.")
        a, b = (self.linked_pairs[side].to_numpy() for side in "ab")
        return pl.DataFrame(
            {"id": self.ids[0], "cluster": _core.components(len(self.ids[0]), a, b).astype(np.int64)}
        )

    @cached_property
    def unlinked(self) -> pl.DataFrame:
        """`side` and `id` of the records in no link. Ids are text if the files' ids differ in type."""
        frames = []
        for side, ids in zip("ab", self.ids, strict=False):
            free = np.ones(len(ids), bool)
            for end in side if len(self.ids) == 2 else "ab":
                free[self.linked_pairs[end].to_numpy()] = False
            chosen = (
                ids.filter(free) if self.ids[0].dtype == self.ids[-1].dtype else to_text(ids.filter(free))
            )
            frames.append(chosen.to_frame("id").select(side=pl.lit(side), id="id"))
        return pl.concat(frames)

    @cached_property
    def quality(self) -> Quality:
        links, right = self.linked_pairs.height, float(self.linked_pairs["probability"].sum())
        unlinked_a = int((self.unlinked["side"] == "a").sum())
        unlinked = (unlinked_a, self.unlinked.height - unlinked_a)
        shares = [
            1 - free / len(ids) if len(ids) else None for free, ids in zip(unlinked, self.ids, strict=False)
        ]
        return Quality(
            links=links,
            linked_share_a=shares[0],
            linked_share_b=shares[-1],
            precision=self.gauge.precision(links, right),
            recall=self.gauge.recall(links, right),
            link_rate=self.gauge.link_rate(links),
            matches=self.gauge.matches,
            warnings=self.warnings,
        )

    def at(self, *, min_probability: float | None = None, min_precision: float | None = None) -> Self:
        """Cut again at a probability, or at the most links that reach a precision. Nothing is refitted."""
        if min_probability is None and min_precision is None:
            raise SpecError("Give min_probability or min_precision.")
        tables = {name: table for name, table in self.tables.items() if name != "groups"}
        result = dataclasses.replace(self, cut=Cut(min_probability, min_precision), tables=tables)
        if self._fit and "groups" in self.tables:
            from linkgauge.assess.groups.missed import groups_table

            tables["groups"] = groups_table(result)
        return result

    def report(self, path: str | os.PathLike[str], *, min_group: int = MIN_GROUP) -> None:
        """Write the quality report, as docs/report.md describes. Smaller groups are suppressed."""
        from linkgauge.report.page import write_report

        write_report(self, path, min_group)

    @cached_property
    def charts(self) -> "Charts":
        """The report's charts, one by one."""
        from linkgauge.report.charts import Charts
        from linkgauge.report.findings import Findings

        return Charts(Findings(self))

    def joined(self) -> pl.DataFrame:
        """The links with both records' columns, as given. For one file, the records with their cluster."""
        from linkgauge.assess.joining import joined

        return joined(self)

    def explain(self, id_a: Any, id_b: Any) -> "Explanation":
        """What each field added to the weight of any pair, linked or not, and the pair's probability."""
        from linkgauge.assess.explanation import explain

        return explain(self, id_a, id_b)

    def save(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "parquet",
        report: bool = False,
        min_group: int = MIN_GROUP,
    ) -> None:
        """Write the result, with tables as "parquet" or "csv". If that fails, the folder stays as it was."""
        from linkgauge.api.saving import save

        save(self, folder, format, report, min_group)

    def __getstate__(self) -> dict[str, Any]:
        """A pickled result, like a saved one, leaves the records behind."""
        return vars(self) | {"_fit": None}

    def __repr__(self) -> str:
        quality = self.quality
        sizes = " and ".join(f"{len(ids):,}" for ids in self.ids)
        units = f", in {self.clusters['cluster'].n_unique():,} clusters" if len(self.ids) == 1 else ""
        lines = [
            f"{quality.links:,} links among {sizes} records{units}",
            f"  precision  {quality.precision.show()}",
            f"  recall     {quality.recall.show()}",
            f"  link rate  {quality.link_rate.show()}",
            f"  matches    {quality.matches.show(',.0f')}",
            "Estimated without labels, with 95% intervals.",
        ]
        if "block" not in self.settings and "model" not in self.settings:
            rules = "; ".join(" + ".join(rule) or "all pairs" for rule in self.model.block)
            lines.append(f"Blocking chosen: {rules}")
        return "\n".join(lines + [f"Warning: {text}" for text in quality.warnings])
