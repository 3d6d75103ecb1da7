"""Section 6 of Chipperfield, Hansen and Rossiter: estimated precision beside the truth.

The truth is used only to score links that are already made.
"""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from linkgauge.api.result import Result
from linkgauge.api.verbs import link
from linkgauge.base import validate
from linkgauge.cli.reproduce import precision_figures as figures
from linkgauge.cli.reproduce.markdown import markdown_table
from linkgauge.datasets.precision_study import COMPARE, PrecisionStudy, precision_study
from linkgauge.estimators import key_precision
from linkgauge.estimators.key_ranking import enumerate_keys
from linkgauge.linkage.passes import key_matches, pass_scorer
from linkgauge.spec.passes import KeyPass

ROWS_A, B_PER_A = 50_000, 8
MEASURES = ("precision", "link_rate", "recall")
CUT_OFFS = {1: [0.0], 2: [-4.0, 0.0], 3: [3.0], 4: [0.0, 6.0]}
"""Per run, those in the summary."""
LOWEST = {1: -8.0, 2: -8.0, 3: -8.0, 4: -2.0}
NESTED = [("mesh_block", "area"), ("birth_year", "birth_year_near"), ("country", "country_overseas")]


def reproduce(rows: int | None, seed: int) -> tuple[str, dict[str, str | bytes]]:
    rows = validate.whole("rows", ROWS_A if rows is None else rows, 100, 10 * ROWS_A)
    study = precision_study(rows, B_PER_A * rows, seed)
    fitted = link(study.a, study.b, id="id", compare=study.compare, passes=[study.run(1)], overlap=1.0)
    runs = pl.concat(_run(study, fitted, number) for number in LOWEST)
    keys = pl.concat(_keys(study, fitted, nested) for nested in ([], NESTED))
    chosen = pl.concat(runs.filter(pl.col("min_weight").is_in(x), run=run) for run, x in CUT_OFFS.items())
    summary = "\n\n".join([_run_table(chosen), _crossing_table(runs, keys)])
    return summary, {
        "runs.csv": runs.write_csv(),
        "keys.csv": keys.write_csv(),
        "figure-6.3.png": figures.runs_by_cut_off(runs),
        "figure-6.4.png": figures.keys_by_links(keys),
        "figure-6.5.png": figures.keys_alone(keys),
    }


def _is_right(study: PrecisionStudy, result: Result) -> pl.Series:
    return study.truth["id_b"].gather(result.links["id_a"]) == result.links["id_b"]


def _run(study: PrecisionStudy, fitted: Result, number: int) -> pl.DataFrame:
    """Greedy links above a cut-off do not depend on those below it, so one linkage serves every cut-off."""
    step = study.run(number, LOWEST[number])
    result, job = fitted.with_passes([step]), fitted.linkage.job
    scorer, pairs = pass_scorer(job, step), result.linkage.linked
    weights = scorer.weights(scorer.compare(*job.records.at_input_rows(pairs)))
    right, probability = _is_right(study, result).to_numpy(), pairs["probability"].to_numpy()
    simulation, rows = result.simulate(), []
    for cut in np.arange(LOWEST[number], weights.max(), 0.25).tolist():
        above, simulated = weights > cut, simulation.at(cut)
        rows.append(
            {
                "run": number,
                "min_weight": cut,
                "links": int(above.sum()),
                "actual_precision": right[above].mean(),
                "actual_link_rate": above.sum() / study.truth.height,
                "actual_recall": right[above].sum() / study.truth.height,
                **{f"simulated_{name}": getattr(simulated, name).estimate for name in MEASURES},
                "model_precision": probability[above].mean(),
            }
        )
    return pl.DataFrame(rows)


def _equation_5(key: Sequence[str], rows_b: int) -> float:
    w, q = (math.prod(getattr(COMPARE[label], name)[0] for label in key) for name in "mu")
    return key_precision(w=w, q=q, n=rows_b)


def _keys(study: PrecisionStudy, fitted: Result, nested: Sequence[tuple[str, str]]) -> pl.DataFrame:
    """A row per pass of the strategy that runs every key of two to six fields, in the order of equation 5."""
    published = {
        key: _equation_5(key, study.b.height) for key in enumerate_keys(list(COMPARE), (2, 6), nested)
    }
    keys = sorted(published, key=lambda key: -published[key])
    result, job = fitted.with_passes([KeyPass(key) for key in keys]), fitted.linkage.job
    partner = np.zeros(len(job.records), np.uint32)
    np.put(partner, *job.records.at_input_rows(study.truth.select(a="id_a", b="id_b")))
    alone = [(len(x.a), int((partner[x.a] == x.b).sum())) for x in key_matches(job, keys)]
    links, right, expected = (
        np.bincount(result.links["pass_number"] - 1, each, len(keys)).cumsum()
        for each in (None, _is_right(study, result), result.links["probability"])
    )
    so_far = np.where(links > 0, links, np.nan)
    columns = {
        "keys": np.full(len(keys), len(keys)),
        "pass_number": result.passes["pass_number"],
        "key": [" + ".join(key) for key in keys],
        "links": links,
        "actual_link_rate": links / study.truth.height,
        "actual_precision": right / so_far,
        "equation_7_precision": result.passes["frequency_cumulative_precision"],
        "model_precision": expected / so_far,
        "alone_links": [count for count, _ in alone],
        "alone_actual": [hits / count if count else None for count, hits in alone],
        "alone_published": [published[key] for key in keys],
        "alone_standard": result.passes["standard_key_precision"],
        "alone_frequency": result.passes["frequency_key_precision"],
    }
    return pl.DataFrame(columns, nan_to_null=True)


def _run_table(runs: pl.DataFrame) -> str:
    rows = [
        [
            f"{row['run']}, {row['min_weight']:g}",
            *(" / ".join(_percent(row[f"{x}_{name}"]) for name in MEASURES) for x in ("actual", "simulated")),
            _percent(row["model_precision"]),
        ]
        for row in runs.iter_rows(named=True)
    ]
    heads = ["Run, cut-off", "Actual", "Simulated", "Model's precision"]
    return "Precision / link rate / recall, in per cent:\n\n" + markdown_table(heads, rows)


def _crossing_table(runs: pl.DataFrame, keys: pl.DataFrame) -> str:
    strategies = [("Run 3", runs.filter(run=3).reverse(), "simulated_precision")]
    for (count,), passes in keys.group_by("keys", maintain_order=True):
        strategies.append((f"{count} keys", passes, "equation_7_precision"))
    rows = []
    for name, curve, estimate in strategies:
        known = curve.drop_nulls(["actual_precision", estimate])
        gap = np.maximum.accumulate((known["actual_link_rate"] - known["actual_precision"]).to_numpy())
        columns = ("actual_precision", estimate, "model_precision")
        crossing = [float(np.interp(0, gap, known[x])) if gap[-1] >= 0 else None for x in columns]
        rows.append([name, *map(_percent, crossing)])
    heads = ["Strategy", "Actual", "Paper's estimator", "Model's precision"]
    return "Precision where the actual precision and link rate cross:\n\n" + markdown_table(heads, rows)


def _percent(share: float | None) -> str:
    return "none" if share is None else f"{100 * share:.1f}"
