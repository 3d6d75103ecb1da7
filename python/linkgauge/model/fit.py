"""A model applied to pairs: what links are chosen from, and what the papers' estimators read."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from linkgauge.base.arrays import Floats, Integers
from linkgauge.base.estimate import Estimate
from linkgauge.base.progress import progress_bar
from linkgauge.base.warnings import QualityWarning
from linkgauge.model.agreement import Agreement
from linkgauge.model.contest import Sizes
from linkgauge.model.convert import to_model
from linkgauge.model.decision import decide, units_of
from linkgauge.model.fitting import ROUNDS, Fitting
from linkgauge.model.gauge import Gauge, rival_of
from linkgauge.model.joint import fit_joint
from linkgauge.model.parameters import Model
from linkgauge.model.table import pattern_table
from linkgauge.model.units import plain_units
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.spec.assumptions import Assumptions

GROW = 1


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    pairs: Pairs
    model: Model
    agreement: Agreement
    scorer: Scorer
    """With the model's m."""
    candidates: Compared
    probability: Floats
    """Of each candidate."""
    judge: Callable[[Compared], Floats]
    """The probabilities of pairs that are no candidates."""
    gauge: Gauge
    warnings: tuple[QualityWarning, ...]
    assigned: Integers
    """The candidates that the model would link at some cut-off, best first."""


def fit_model(
    pairs: Pairs,
    given: Model | None = None,
    *,
    assumptions: Assumptions | None = None,
    overlap: float | None = None,
    progress: bool | None = None,
) -> Fit:
    """Fits a model unless one is given, and then applies it: so a saved model gives the same result again."""
    assumed = assumptions or (given and given.assumptions) or Assumptions()
    table, joint = pattern_table(pairs), fit_joint(pairs.scorer, pairs.nested)
    units = plain_units(pairs, joint.offsets(pairs.kept))
    known = None if overlap is None else overlap * units.counts[0]

    def run(model: Model | None, report: Callable[[int], None]) -> Fitting:
        fitting = Fitting(pairs, table, joint, units, model, assumed, known)
        fitting.run(ROUNDS, report)
        for _ in range(GROW if isinstance(fitting.contest, Sizes) else 0):
            fitting = Fitting(pairs, table, joint, units_of(fitting, decide(fitting)), model, assumed, known)
            fitting.run(ROUNDS, report)
        return fitting

    with progress_bar("Fitting", None, "rounds", progress) as report:
        model = given or to_model(pairs, run(None, report).agreement, assumed)
        fitting = run(model, report)
    decision, scorer = decide(fitting), pairs.scorer
    links = decision.assigned
    total = decision.seen / (1 - fitting.mixture.unseen.sum())
    rivals = []
    for other in assumed.rivals():
        rival = fitting.under(other)
        theirs = decide(rival)
        if decision.kept is not None:
            otherwise = rival.probability[decision.kept[links]]
        else:
            ours = pl.DataFrame({"a": decision.a[links], "b": decision.b[links]})
            otherwise = (
                ours.join(
                    pl.DataFrame({"a": theirs.a, "b": theirs.b, "p": theirs.probability}),
                    on=["a", "b"],
                    how="left",
                    maintain_order="left",
                )["p"]
                .fill_null(0)
                .to_numpy()
            )
        unseen = rival.mixture.unseen.sum()
        rivals.append(
            rival_of(
                decision.probability[links],
                otherwise,
                (sure := otherwise[decision.probability[links] > 0.5].sum())
                + other.unseen * (theirs.seen / (1 - unseen) - sure),
            )
        )
    totals = [total, *(x.matches for x in rivals)]
    gauge = Gauge(Estimate(total, min(totals), max(totals)), True, tuple(rivals))
    candidates = (
        scorer.compare(decision.a, decision.b) if decision.kept is None else pairs.kept[decision.kept]
    )
    import linkgauge

    linkgauge.LAST = fitting
    return Fit(
        pairs,
        model,
        fitting.agreement,
        scorer.published(fitting.agreement.m),
        candidates,
        decision.probability,
        None,
        gauge,
        (),
        links,
    )
