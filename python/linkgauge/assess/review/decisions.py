"""Reads the decisions of a clerical review, and estimates from them without the model."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.assess.review.sample import with_strata
from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.errors import InputError
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Linkage
from linkgauge.tables.links import rows_of
from linkgauge.tables.read import Source, describe, read_table
from linkgauge.tables.spreadsheet import TEXT_MARK
from linkgauge.tables.values import as_text, clean_exact

DRAWS = 40_000
WORDS = (("yes", "no"), ("y", "n"), ("1", "0"), ("true", "false"), ("match", "non-match"))
DECISIONS = {word: word == yes for yes, no in WORDS for word in (yes, no)}


@dataclass(frozen=True, eq=False)
class Review:
    precision: Estimate
    candidate_recall: Estimate
    """Right links over the true matches among the candidates. Those never seen cannot be reviewed."""
    model_precision: Estimate
    model_candidate_recall: float | None
    strata: pl.DataFrame
    """`stratum`, `linked`, `pairs`, mean `probability`, and counts of `decided` and `matches`."""
    decided: int
    blank: int
    warnings: tuple[QualityWarning, ...]

    def __repr__(self) -> str:
        recall = "undefined" if self.model_candidate_recall is None else f"{self.model_candidate_recall:.1%}"
        lines = [
            f"Review of {self.decided:,} pairs, with {self.blank:,} more left blank",
            f"  precision                {self.precision.show()}; model {self.model_precision.show()}",
            f"  recall among candidates  {self.candidate_recall.show()}; model {recall}",
        ]
        return "\n".join(lines + [f"Warning: {text}" for text in self.warnings])


def reviewed(linkage: Linkage, source: Source) -> Review:
    pairs = with_strata(linkage)
    decisions = _read_decisions(linkage, pairs, source)
    strata = (
        pairs.join(decisions, on=["a", "b"], how="left", maintain_order="left")
        .group_by("stratum", "linked", maintain_order=True)
        .agg(
            pairs=pl.len(),
            probability=pl.mean("probability"),
            decided=pl.col("match").count(),
            matches=pl.sum("match"),
        )
    )
    rng = np.random.default_rng(0)
    right, fewest, most = _true_matches(strata.filter(linked=True), rng)
    missed, fewest_missed, most_missed = _true_matches(strata.filter(linked=False), rng)
    links, expected = linkage.linked.height, float(pairs["probability"].sum())
    precision = _bounded(right / links, fewest / links, most / links) if links else Estimate()
    recall = Estimate()
    if right + missed:
        lower = fewest / np.maximum(fewest + most_missed, 1)
        recall = _bounded(right / (right + missed), lower, most / np.maximum(most + fewest_missed, 1))

    decided, warnings = decisions["match"].count(), []
    if unknown := strata.filter(decided=0)["pairs"].sum():
        warnings.append(
            f"{unknown:,} candidates are in strata with no decision. The estimates take the model's word for "
            "them, and the intervals allow anything."
        )
    if decided < decisions.height:
        warnings.append("Blank pairs are taken to be like the decided ones of their stratum.")
    model_recall = float(linkage.linked["probability"].sum()) / expected if expected else None
    blank, typed = decisions.height - decided, tuple(QualityWarning("undecided_pairs", x) for x in warnings)
    return Review(precision, recall, linkage.quality.precision, model_recall, strata, decided, blank, typed)


def _true_matches(strata: pl.DataFrame, rng: np.random.Generator) -> tuple[float, Floats, Floats]:
    """A total, and draws from its lower and upper confidence distributions, which add over strata."""
    total, fewest, most = 0.0, np.zeros(DRAWS), np.zeros(DRAWS)
    for size, n, x, model in strata.select("pairs", "decided", "matches", "probability").rows():
        total += size * (x / n if n else model)
        fewest += _fewest(size, n, x, rng)
        most += size - _fewest(size, n, n - x, rng)
    return total, fewest, most


def _fewest(size: int, drawn: int, found: int, rng: np.random.Generator) -> Integers:
    """Beta-binomial draws, whose quantiles are the exact lower bounds on a count in one stratum."""
    share = rng.beta(found, drawn - found + 1, DRAWS) if found else np.zeros(DRAWS)
    return found + rng.binomial(size - drawn, share)


def _bounded(estimate: float, lower: Floats, upper: Floats) -> Estimate:
    low, high = float(np.quantile(lower, 0.025)), float(np.quantile(upper, 0.975))
    return Estimate(estimate, min(low, estimate), max(high, estimate))


def _read_decisions(linkage: Linkage, pairs: pl.DataFrame, source: Source) -> pl.DataFrame:
    """`a`, `b` and `match` of each row of a sample."""
    table = read_table(source, name="decisions", columns=["id_a", "id_b", "decision", "stratum"])

    def refuse(wrong: pl.Series, problem: str) -> None:
        if wrong.any():
            raise InputError(
                f"{describe(source, 'decisions')}, data row {wrong.arg_true()[0] + 1}: {problem}"
            )

    words = clean_exact(as_text(table["decision"]))
    match = words.replace_strict(DECISIONS, default=None, return_dtype=pl.Boolean)
    unknown = match.is_null() & words.is_not_null()
    choices = ", ".join(map("/".join, WORDS))
    refuse(unknown, f"that is no decision. Write {choices}, or nothing.")
    rows = pl.DataFrame(
        {
            "a": _rows(table["id_a"], linkage.ids[0]),
            "b": _rows(table["id_b"], linkage.ids[-1]),
            "match": match,
        }
    )
    known = rows.join(pairs, on=["a", "b"], how="left", maintain_order="left")
    refuse(
        known["stratum"].is_null() | known["stratum"].ne_missing(as_text(table["stratum"])),
        "this result has no such pair in that stratum. Use the sample's own result, and keep its ids.",
    )
    repeated = ~rows.select(pl.struct("a", "b").is_first_distinct()).to_series()
    refuse(repeated, "this pair is in an earlier row too. Keep one decision for each pair.")
    return rows


def _rows(given: pl.Series, ids: pl.Series) -> pl.Series:
    """Some spreadsheets keep the mark of text when they save, and some drop it."""
    text = as_text(given)
    return rows_of(text.str.strip_prefix(TEXT_MARK), ids).fill_null(rows_of(text, ids))
