"""Estimates precision and recall from the decisions on a probability sample, without the model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.assess.review.decisions import IS_SAMPLED, SAMPLE, Decisions, read_decisions, refuse, verdicts
from linkgauge.assess.review.reviewers import agreement, conflicts
from linkgauge.assess.review.sample import batch_of, with_strata
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Linkage

DRAWS = 40_000


@dataclass(frozen=True, eq=False)
class Review:
    """The estimates are of the links as they were before any decision changed them."""

    precision: Estimate
    candidate_recall: Estimate
    """Right links over the true matches among the candidates. Those never seen cannot be reviewed."""
    model_precision: Estimate
    model_candidate_recall: float | None
    strata: pl.DataFrame
    """`stratum`, `linked`, `pairs`, mean `probability`, and counts of `decided`, `matches` and `unsure`."""
    decided: int
    unsure: int
    """Sampled pairs of which no reviewer was sure, or on which reviewers are in conflict."""
    blank: int
    others: int
    """Decided pairs that are in no sample, and so in no estimate."""
    agreement: pl.DataFrame
    conflicts: pl.DataFrame
    warnings: tuple[QualityWarning, ...]

    def __repr__(self) -> str:
        recall = "undefined" if self.model_candidate_recall is None else f"{self.model_candidate_recall:.1%}"
        lines = [
            f"Review of {self.decided:,} pairs, with {self.unsure:,} unsure and {self.blank:,} left blank",
            "Of the links before any decision:",
            f"  precision                {self.precision.show()}; model {self.model_precision.show()}",
            f"  recall among candidates  {self.candidate_recall.show()}; model {recall}",
        ] * (self.decided + self.unsure > 0) or ["No pair of a sample is decided."]
        lines += [f"{self.others:,} decided pairs are in no sample, and so in no estimate."] * bool(
            self.others
        )
        for first, second, pairs, alike, kappa in self.agreement.rows():
            beyond = "" if kappa is None else f" (kappa {kappa:.2f})"
            lines.append(f"{first} and {second} agree on {alike:.1%} of {pairs:,} pairs{beyond}.")
        lines += [f"Conflicts to settle: {self.conflicts.height:,}"] * bool(self.conflicts.height)
        return "\n".join(lines + [f"Warning: {text}" for text in self.warnings])


def reviewed(linkage: Linkage, given: Decisions) -> Review:
    decisions, pairs = read_decisions(given, linkage.members, one_file=linkage.one_file), with_strata(linkage)
    known = decisions.join(pairs, ["a", "b"], "left", suffix="_now", maintain_order="left")
    other_result = ~pl.col("batch").is_in([SAMPLE, batch_of(pairs)]) | (
        pl.col("stratum") != pl.col("stratum_now")
    )
    refuse(
        known,
        IS_SAMPLED & (pl.col("stratum_now").is_null() | other_result.fill_null(False)),
        "this result has no such pair in its sample. Use the sample's own result, and keep its ids.",
    )
    return review_of(linkage, decisions, pairs)


def review_of(linkage: Linkage, decisions: pl.DataFrame, pairs: pl.DataFrame) -> Review:
    """`pairs` are the linkage's, with their strata."""
    found = verdicts(decisions)
    sample = decisions.filter(pl.col("batch").is_in([SAMPLE, batch_of(pairs)])).select("a", "b").unique()
    answers = found.join(sample, ["a", "b"], "semi")
    strata = (
        pairs.join(answers, on=["a", "b"], how="left", maintain_order="left")
        .group_by("stratum", "linked", maintain_order=True)
        .agg(
            pairs=pl.len(),
            probability=pl.mean("probability"),
            decided=pl.count("match"),
            matches=pl.sum("match"),
            unsure=pl.count("conflict") - pl.count("match"),
        )
    )
    rng = np.random.default_rng(0)
    right, fewest, most = _true_matches(strata.filter(linked=True), rng)
    missed, fewest_missed, most_missed = _true_matches(strata.filter(linked=False), rng)
    links, expected = int(pairs["linked"].sum()), float(pairs["probability"].sum())
    precision = _bounded(right / links, fewest / links, most / links) if links else Estimate()
    recall = Estimate()
    if right + missed:
        lower = fewest / np.maximum(fewest + most_missed, 1)
        recall = _bounded(right / (right + missed), lower, most / np.maximum(most + fewest_missed, 1))

    warnings, blank, decided = [], sample.height - answers.height, answers["match"].count()
    if (unknown := strata.filter(decided=0)["pairs"].sum()) and sample.height:
        warnings.append(
            f"{unknown:,} candidates are in strata with no decision. The estimates take the model's word for "
            "them, and the intervals allow anything."
        )
    if blank:
        warnings.append("Blank pairs are taken to be like the decided ones of their stratum.")
    before = linkage.before_decisions
    return Review(
        precision,
        recall,
        before.quality.precision,
        float(before.linked["probability"].sum()) / expected if expected else None,
        strata,
        decided,
        answers.height - decided,
        blank,
        found.height - answers.height,
        agreement(decisions),
        conflicts(linkage, decisions),
        tuple(QualityWarning("undecided_pairs", x) for x in warnings),
    )


def _true_matches(strata: pl.DataFrame, rng: np.random.Generator) -> tuple[float, Floats, Floats]:
    """A total, and draws from its lower and upper confidence distributions, which add over strata.

    Each bound counts the unsure pairs against itself.
    """
    total, fewest, most = 0.0, np.zeros(DRAWS), np.zeros(DRAWS)
    for size, n, x, unsure, model in strata.select(
        "pairs", "decided", "matches", "unsure", "probability"
    ).rows():
        total += size * (x / n if n else model)
        fewest += _fewest(size, n + unsure, x, rng)
        most += size - _fewest(size, n + unsure, n - x, rng)
    return total, fewest, most


def _fewest(size: int, drawn: int, found: int, rng: np.random.Generator) -> Integers:
    """Beta-binomial draws, whose quantiles are the exact lower bounds on a count in one stratum."""
    share = rng.beta(found, drawn - found + 1, DRAWS) if found else np.zeros(DRAWS)
    return found + rng.binomial(size - drawn, share)


def _bounded(estimate: float, lower: Floats, upper: Floats) -> Estimate:
    low, high = float(np.quantile(lower, 0.025)), float(np.quantile(upper, 0.975))
    return Estimate(estimate, min(low, estimate), max(high, estimate))
