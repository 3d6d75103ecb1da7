"""Between the model that users see, which goes by label, and the kernels' one, which goes by position."""

import numpy as np

from linkgauge.base.errors import InputError
from linkgauge.model.agreement import Agreement, Dependency
from linkgauge.model.parameters import Model
from linkgauge.pairs.scorer import Scorer
from linkgauge.spec.chances import Chances, given_presence
from linkgauge.spec.options import Rule


def to_model(
    scorer: Scorer, agreement: Agreement, rules: tuple[Rule, ...], match_share: float | None
) -> Model:
    fields = scorer.records.fields
    labels = [field.label for field in fields]
    return Model(
        {field.label: field.comparison for field in fields[: scorer.records.compared]},
        rules,
        {
            label: Chances(tuple(m.tolist()), x.u)
            for label, m, x in zip(labels, agreement.m, scorer.chances, strict=True)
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
