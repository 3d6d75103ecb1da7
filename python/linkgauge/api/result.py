"""What a verb returns: a linkage, with everything that judges or uses it in one place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, Unpack

import polars as pl

from linkgauge.api.publishing import Publishing
from linkgauge.api.saving import save
from linkgauge.assess.checks import cut_again, with_checks
from linkgauge.assess.classical_em import ClassicalFit, classical_em_of
from linkgauge.assess.counts.estimate import CountOptions, link_counts_of
from linkgauge.assess.counts.figures import LinkCounts
from linkgauge.assess.counts.rules import RuleSpec
from linkgauge.assess.evaluation import Evaluation, evaluate
from linkgauge.assess.explanation import Explanation, explain
from linkgauge.assess.groups.calibration import calibrate
from linkgauge.assess.groups.missed import recall_by
from linkgauge.assess.independence import independence_of
from linkgauge.assess.joining import joined
from linkgauge.assess.key_search import KeySearch, search_keys_of
from linkgauge.assess.review.choosing import given_pairs, to_review
from linkgauge.assess.review.decisions import SCHEMA, Decisions
from linkgauge.assess.review.estimates import Review, reviewed
from linkgauge.assess.review.known import with_known
from linkgauge.assess.review.values import side_by_side, write_for_review
from linkgauge.assess.simulation import simulate_job
from linkgauge.assess.summary import fields_table, overview
from linkgauge.base.errors import SpecError
from linkgauge.base.storage import Place, write_file
from linkgauge.estimators.independence import Independence
from linkgauge.estimators.replicates import Simulation
from linkgauge.linkage.choosing import by_other_passes
from linkgauge.linkage.linkage import Linkage, Quality
from linkgauge.linkage.many import ManyLinkage
from linkgauge.model.parameters import Model
from linkgauge.report.review import review_page
from linkgauge.spec.options import Cut
from linkgauge.spec.passes import Pass
from linkgauge.tables.read import Source


@dataclass(frozen=True, repr=False, eq=False)
class Result(Publishing):
    linkage: Linkage

    @property
    def links(self) -> pl.DataFrame:
        """`id_a`, `id_b`, `weight`, `probability` and `pass_number`, best first."""
        return self.linkage.links

    @property
    def candidates(self) -> pl.DataFrame:
        """Every kept pair, runners-up included. `assigned` marks those that a cut-off can make links."""
        return self.linkage.candidates

    @property
    def clusters(self) -> pl.DataFrame:
        """`id` and `cluster` of every record of one file, in the order of the input."""
        return self.linkage.clusters

    @property
    def unlinked(self) -> pl.DataFrame:
        """`side` and `id` of the records in no link. Ids are text if the files' ids differ in type."""
        return self.linkage.unlinked

    @property
    def curve(self) -> pl.DataFrame:
        """`min_probability`, `links`, `precision`, `recall` and `link_rate` at every cut-off."""
        return self.linkage.curve

    @property
    def quality(self) -> Quality:
        return self.linkage.quality

    @property
    def model(self) -> Model:
        return self.linkage.model

    @property
    def fields(self) -> pl.DataFrame:
        """How each field was read: its `field`, `columns`, `kind`, `role` and `levels`."""
        return fields_table(self.model)

    @property
    def checks(self) -> Mapping[str, Any]:
        """What each estimator that the option `checks` named found."""
        return self.linkage.checks

    @property
    def tables(self) -> Mapping[str, pl.DataFrame]:
        """`blocking`, and `groups` and `passes` if the run made them."""
        return self.linkage.tables

    @property
    def passes(self) -> pl.DataFrame:
        """A row per pass, with its links and their marginal and cumulative precision."""
        if "passes" not in self.tables:
            raise SpecError("This job had no passes.")
        return self.tables["passes"]

    @property
    def blocking(self) -> pl.DataFrame:
        """A row per blocking rule, with its pairs and its share of the matches; then those never seen."""
        if "blocking" not in self.tables:
            raise SpecError("Only a job on one file or two has this table.")
        return self.tables["blocking"]

    def at(self, *, min_probability: float | None = None, min_precision: float | None = None) -> Self:
        """Cut again at a probability, or at the most links that reach a precision. Nothing is refitted."""
        if min_probability is None and min_precision is None:
            raise SpecError("Give min_probability or min_precision.")
        return type(self)(cut_again(self.linkage, Cut(min_probability, min_precision)))

    def with_passes(self, passes: Sequence[Pass | Mapping[str, Any]]) -> "Result":
        """The links of other passes over the same columns, judged by the same model."""
        linkage = with_checks(by_other_passes(self.linkage.job, passes))
        return Result(with_known(linkage, self.decisions if self.decisions.height else None, strict=True))

    def joined(self) -> pl.DataFrame:
        """The links with both records' columns, as given. For one file, the records with their cluster."""
        return joined(self.linkage)

    def explain(self, id_a: Any, id_b: Any) -> Explanation:
        """What each field added to the weight of any pair, linked or not, and the pair's probability."""
        return explain(self.linkage, id_a, id_b)

    def evaluate(self, truth: Source) -> Evaluation:
        """The true precision and recall, from true pairs (`id_a`, `id_b`) or units (`id`, `entity`)."""
        return evaluate(self.linkage, truth)

    def recall_by(self, columns: str | Sequence[str], side: str = "a") -> pl.DataFrame:
        """Precision and recall in the groups of each column, as docs/missed.md describes."""
        return recall_by(self.linkage, columns, side)

    def calibrate(self, columns: str | Sequence[str]) -> pl.DataFrame:
        """The links with a `calibration_weight` that reproduces file A's totals on each column."""
        return calibrate(self.linkage, columns)

    def review_sample(
        self, size: int = 200, *, seed: int | None = None, path: Place | None = None
    ) -> pl.DataFrame:
        """Pairs whose review measures the quality. `path` also writes them for a spreadsheet."""
        return self._for_review(to_review(self.linkage, size, seed, queue=False), path)

    def review_queue(
        self, size: int = 200, *, seed: int | None = None, path: Place | None = None
    ) -> pl.DataFrame:
        """Pairs whose review mends the most links. `path` also writes them for a spreadsheet."""
        return self._for_review(to_review(self.linkage, size, seed, queue=True), path)

    def _for_review(self, pairs: pl.DataFrame, path: Place | None) -> pl.DataFrame:
        table = side_by_side(self.linkage, pairs)
        if path is not None:
            write_for_review(table, path)
        return table

    def review_page(
        self,
        path: Place,
        size: int = 200,
        *,
        queue: bool = False,
        pairs: Decisions | None = None,
        seed: int | None = None,
    ) -> None:
        """Write a page on which to decide a sample, the queue, or given `pairs`. It holds personal data."""
        linkage = self.linkage
        chosen = to_review(linkage, size, seed, queue=queue) if pairs is None else given_pairs(linkage, pairs)
        write_file(path, review_page(linkage, chosen), private=True)

    def reviewed(self, decisions: Decisions) -> Review:
        """Precision and recall from the decisions on a sample, and how far the reviewers agree."""
        return reviewed(self.linkage, decisions)

    def with_decisions(self, decisions: Decisions) -> Self:
        """A result that links the accepted pairs, never links the rejected ones, and learns from both."""
        return type(self)(with_known(self.linkage, decisions, strict=True))

    @property
    def decisions(self) -> pl.DataFrame:
        """All that this result obeys, with the `reviewer` of each. Give them to a later run as `known`."""
        return self.linkage.named(
            pl.DataFrame(schema=SCHEMA) if self.linkage.decisions is None else self.linkage.decisions
        )

    def simulate(self, replicates: int = 10) -> Simulation:
        """Precision, recall and link rate from simulated comparisons, as docs/simulation.md describes."""
        return simulate_job(self.linkage, replicates)

    def link_counts(self, rule: RuleSpec | None = None, **options: Unpack[CountOptions]) -> LinkCounts:
        """A rule's errors from each record's number of links, as docs/link-counts.md describes."""
        return link_counts_of(self.linkage, rule, **options)

    def search_keys(
        self,
        fields: Sequence[str] | None = None,
        *,
        sizes: Sequence[int] = (2, 6),
        min_precision: float = 0.99,
    ) -> KeySearch:
        """As `linkgauge.search_keys`, on this job's columns and model."""
        return search_keys_of(self.linkage, fields, sizes, min_precision)

    def independence(self, truth: Source | None = None, *, alpha: float = 0.05) -> Independence:
        """Which fields' errors go together, in the true pairs or else in the candidates by probability."""
        return independence_of(self.linkage, truth, alpha)

    def classical_em(
        self, *, block: Sequence[Sequence[str]] | None = None, max_rounds: int = 1000
    ) -> ClassicalFit:
        """m, u and the number of matches by the pairwise EM, over `block` or the job's own rules."""
        return classical_em_of(self.linkage, block, max_rounds)

    @property
    def _published(self) -> Linkage:
        return self.linkage

    def _save(self, folder: Path, format: str, others: dict[str, str]) -> None:
        save(self.linkage, folder, format, others)

    def __getstate__(self) -> dict[str, Any]:
        """A pickled result, like a saved one, leaves the records behind."""
        return {"linkage": self.linkage.without_records()}

    def __repr__(self) -> str:
        return overview(self.linkage)


@dataclass(frozen=True, repr=False, eq=False)
class ManyResult(Result):
    """Of `link_many`. Its tables name each record by its `source` and its `id`."""

    linkage: ManyLinkage

    @property
    def source_pairs(self) -> pl.DataFrame:
        """The links, precision, recall and matches between each two sources, and within those that repeat."""
        return self.linkage.source_pairs

    @property
    def overlaps(self) -> pl.DataFrame:
        """How many `units` are in each set of sources, and in no other."""
        return self.linkage.overlaps

    def between(self, first: str, second: str) -> Result:
        """The links of two sources, with `first` as file A. Name a source twice for those within it."""
        return Result(self.linkage.between(first, second))
