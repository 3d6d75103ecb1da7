"""Between the model that users see, which goes by label, and the kernels' one, which goes by position."""

import dataclasses
import itertools

import numpy as np

from linkgauge.base.arrays import Floats
from linkgauge.base.errors import InputError
from linkgauge.model.agreement import Agreement, Dependency
from linkgauge.model.parameters import Model
from linkgauge.pairs.scorer import Scorer
from linkgauge.spec.chances import Chances, given_presence
from linkgauge.spec.levels import KindLevel
from linkgauge.spec.options import Rule


def to_model(
    scorer: Scorer, agreement: Agreement, rules: tuple[Rule, ...], match_share: float | None
) -> Model:
    fields, agreement = scorer.records.fields, _never_against(agreement, scorer)
    labels = [field.label for field in fields]
    return Model(
        scorer.records.compare,
        rules,
        {
            label: Chances(tuple(m.tolist()), x.u, usual)
            for label, m, x, usual in zip(
                labels, agreement.m, scorer.chances, scorer.usual_rarities, strict=True
            )
        },
        tuple(
            (labels[t.parent], labels[t.child], tuple(map(tuple, t.table.tolist())))
            for t in agreement.dependencies
        ),
        match_share,
    )


def to_agreement(model: Model, scorer: Scorer) -> Agreement:
    """A column that the model was not blocked on keeps its starting m."""
    labels = [field.label for field in scorer.records.fields]
    m = [
        given_presence(model.fitted.get(label, x).m) for label, x in zip(labels, scorer.chances, strict=True)
    ]
    dependencies = [
        Dependency(
            labels.index(parent), labels.index(child), np.array([given_presence(row) for row in table])
        )
        for parent, child, table in model.dependencies
        if parent in labels and child in labels
    ]
    if any(
        dependency.table.shape != (len(m[dependency.parent]), len(m[dependency.child]))
        for dependency in dependencies
    ):
        raise InputError("The model's dependencies do not fit the levels of its fields.")
    return Agreement(tuple(m), tuple(dependencies))


def _never_against(agreement: Agreement, scorer: Scorer) -> Agreement:
    """A partial value or a nickname is no worse than a blank, even if these files' matches showed none."""

    def lifted(f: int, m: Floats) -> Floats:
        comparison = scorer.records.fields[f].comparison
        start, least = scorer.chances[f], np.zeros(m.shape[-1])
        for at, level in enumerate(comparison.tests[: comparison.close]):
            if isinstance(level, KindLevel) and level.tags:
                least[at] = 1.01 * (start.m[at] if level.partial else start.u[at])
        raised = np.maximum(m, least)
        return raised / raised.sum(axis=-1, keepdims=True) if least.any() else m

    dependencies = (dataclasses.replace(x, table=lifted(x.child, x.table)) for x in agreement.dependencies)
    return Agreement(tuple(itertools.starmap(lifted, enumerate(agreement.m))), tuple(dependencies))
