"""Figures 6.3 to 6.5 of the precision paper, as PNG."""

import io

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#999999"
FEWEST_LINKS = 100
"""The actual precision of a key with fewer links is too noisy to plot."""


def runs_by_cut_off(runs: pl.DataFrame) -> bytes:
    figure, panels = _figure("Figure 6.3. Probabilistic linkage, by weight cut-off", 2, 2)
    for panel, ((run,), curve) in zip(panels, runs.group_by("run", maintain_order=True), strict=True):
        for name, colour in (("precision", BLUE), ("link_rate", ORANGE)):
            for source, style in (("actual", "-"), ("simulated", "--")):
                label = f"{name.replace('_', ' ').capitalize()}, {source}"
                panel.plot(curve["min_weight"], curve[f"{source}_{name}"], style, color=colour, label=label)
        panel.plot(curve["min_weight"], curve["model_precision"], "k:", label="Precision, model")
        panel.set(title=f"Run {run}", xlabel="Cut-off (natural log)", ylim=(0, 1.02))
    return _png(figure)


def keys_by_links(keys: pl.DataFrame) -> bytes:
    figure, panels = _figure("Figure 6.4. Deterministic linkage, by the number of links", 1, 2)
    for panel, ((count,), passes) in zip(panels, keys.group_by("keys", maintain_order=True), strict=True):
        shown = passes.filter(pl.col("actual_link_rate") >= 0.8)
        links = shown["links"]
        panel.plot(links, shown["actual_precision"], color=BLUE, label="Precision, actual")
        panel.plot(links, shown["equation_7_precision"], "--", color=BLUE, label="Precision, equation 7")
        panel.plot(links, shown["model_precision"], "k:", label="Precision, model")
        panel.plot(links, shown["actual_link_rate"], color=ORANGE, label="Link rate")
        panel.set(title=f"{count} keys", xlabel="Links", ylim=(0.8, 1.005))
        panel.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    return _png(figure)


def keys_alone(keys: pl.DataFrame) -> bytes:
    figure, panels = _figure("Figure 6.5. Estimated and actual precision of each key alone", 1, 3)
    shown = keys.filter(pl.col("keys") == pl.col("keys").max(), pl.col("alone_links") >= FEWEST_LINKS)
    titles = {
        "published": "Equation 5 as published",
        "standard": "(a) Standard, corrected",
        "frequency": "(b) Frequency-based, corrected",
    }
    for panel, (column, title) in zip(panels, titles.items(), strict=True):
        panel.plot([0, 1], [0, 1], color=GREY, label="Estimate equals actual")
        panel.plot(
            shown["alone_actual"], shown[f"alone_{column}"], "o", color=BLUE, mfc="none", label="A key"
        )
        panel.set(title=title, xlabel="Actual precision", ylabel="Estimated precision")
        panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _png(figure)


def _figure(title: str, rows: int, columns: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11, 1 + 3.5 * rows), layout="constrained")
    figure.suptitle(title)
    figure.subplots(rows, columns)
    for panel in figure.axes:
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, figure.axes


def _png(figure: Figure) -> bytes:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return image.getvalue()
