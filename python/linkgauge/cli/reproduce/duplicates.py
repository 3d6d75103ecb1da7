"""Table 1 of Dasylva and Goussanou, for their estimator and for the exposure estimator.

The truth is used only to score estimates that are already made.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from linkgauge.base import validate
from linkgauge.base.estimate import Estimate
from linkgauge.cli.reproduce.markdown import markdown_table
from linkgauge.datasets.duplicates_study import Census, DuplicatesStudy
from linkgauge.estimators import fit_exposure, fit_link_counts
from linkgauge.kernels import count_links
from linkgauge.tables.read import Source

PEOPLE, DELTAS = 1_000_000, (0.02, 0.1)
ESTIMATORS = ("paper", "exposure")
MEASURES = {"p_bar": "p-bar", "precision": "precision"}


def reproduce(
    rows: int | None,
    seed: int,
    replicates: int = 100,
    surnames: Source | None = None,
    ages: Source | None = None,
) -> tuple[str, dict[str, str | bytes]]:
    people = validate.whole("rows", PEOPLE if rows is None else rows, 10_000, 10 * PEOPLE)
    replicates = validate.whole("replicates", replicates, 2, 10_000)
    seeds = np.random.default_rng(validate.whole("seed", seed)).integers(2**63, size=replicates).tolist()
    census = Census(surnames, ages)
    runs = pl.DataFrame(
        {"delta": delta, "replicate": number, **row}
        for delta in DELTAS
        for number, own_seed in enumerate(seeds, 1)
        for row in _estimates(census.draw(people, delta, own_seed))
    )
    table = _scores(runs)
    summary = "\n\n".join(_summary(table, measure) for measure in MEASURES)
    return summary, {"table-1.csv": table.write_csv(), "replicates.csv": runs.write_csv()}


def _estimates(study: DuplicatesStudy) -> Iterator[dict[str, Any]]:
    key = study.surname * (study.birth_date.max() + 1) + study.birth_date
    links = count_links(key)
    parts = count_links(study.surname), count_links(study.birth_date)
    exposure = fit_exposure(links, *parts, len(key) - 1, key, study.stratum)
    masks = {label: study.stratum == label for label in exposure.by_stratum}
    paper = [fit_link_counts(links[inside], components=1) for inside in masks.values()]
    # The paper has no figure for the file. Adding the strata's bounds errs towards a wide interval.
    bounds = [list(asdict(fit.p_bar).values()) for fit in paper]
    paper_file = Estimate(*np.average(bounds, axis=0, weights=[fit.records for fit in paper]).tolist())

    linked = np.flatnonzero(links)
    true_links = np.zeros_like(links)
    true_links[linked] = count_links(np.column_stack([key[linked], study.person[linked]]))
    groups = [
        (str(label), inside, fit.p_bar, exposure.by_stratum[label].p_bar)
        for (label, inside), fit in zip(masks.items(), paper, strict=True)
    ]
    groups.append(("file", np.ones(len(key), bool), paper_file, exposure.p_bar))
    for stratum, inside, *p_bars in groups:
        truth, mean_links = float(true_links[inside].mean()), float(links[inside].mean())
        scales = {"p_bar": 1.0, "precision": mean_links} if truth else {}  # Errors are relative to the truth.
        for measure, scale in scales.items():
            for estimator, p_bar in zip(ESTIMATORS, p_bars, strict=True):
                values = {name: value / scale for name, value in {"truth": truth, **asdict(p_bar)}.items()}
                yield {"stratum": stratum, "measure": measure, "estimator": estimator, **values}


def _scores(runs: pl.DataFrame) -> pl.DataFrame:
    truth, error = pl.col("truth"), pl.col("estimate") - pl.col("truth")
    return runs.group_by("delta", "stratum", "measure", "estimator", maintain_order=True).agg(
        replicates=pl.len(),
        truth=truth.mean(),
        relative_bias=error.mean() / truth.mean(),
        relative_rmse=(error**2).mean().sqrt() / truth.mean(),
        variance=pl.col("estimate").var(),
        coverage=truth.is_between(pl.col("low") - 1e-12, pl.col("high") + 1e-12).mean(),
        relative_width=(pl.col("high") - pl.col("low")).mean() / truth.mean(),
    )


def _summary(table: pl.DataFrame, measure: str) -> str:
    styles = {"relative_bias": "+.2f", "relative_rmse": ".2f", "coverage": ".0f", "relative_width": ".1f"}
    rows = []
    for (delta, stratum), group in table.filter(measure=measure).group_by(
        "delta", "stratum", maintain_order=True
    ):
        cells = [
            " / ".join(f"{100 * row[name]:{style}}" for name, style in styles.items())
            for row in group.iter_rows(named=True)
        ]
        rows.append([str(delta), str(stratum), f"{group['truth'][0]:.4f}", *cells])
    title = f"Relative bias / relative RMSE / coverage / relative width, in per cent, of {MEASURES[measure]}:"
    return f"{title}\n\n" + markdown_table(["Delta", "Stratum", "Truth", "Paper's", "Exposure"], rows)
