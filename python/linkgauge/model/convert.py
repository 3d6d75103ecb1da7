"""Between the model that users see, which goes by label, and the fitted one, which goes by position."""

import numpy as np

from linkgauge.base.arrays import Floats, Mask, row_numbers
from linkgauge.base.errors import InputError
from linkgauge.model.agreement import Agreement
from linkgauge.model.classes import Classes
from linkgauge.model.constants import DRAWS
from linkgauge.model.levels import Levels
from linkgauge.model.parameters import Model
from linkgauge.pairs.chance import draw_levels
from linkgauge.pairs.pairs import Pairs
from linkgauge.pairs.scorer import Scorer
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.chances import Chances, given_presence
from linkgauge.spec.levels import KindLevel


def independent_agreement(scorer: Scorer) -> Agreement:
    m = np.concatenate([given_presence(x.m) for x in scorer.chances])
    u = np.concatenate([given_presence(x.u) for x in scorer.chances])
    unrelated = np.zeros((1, len(scorer.chances)), bool)
    return Agreement(Levels(scorer.records.fields), m, u, unrelated, np.ones(1))


def starting_agreement(scorer: Scorer, u: Floats, classes: Classes, assumed: Assumptions) -> Agreement:
    levels = Levels(scorer.records.fields)
    shared = np.concatenate([given_presence(chances.m) for chances in scorer.chances])
    shares = np.exp(
        classes.unrelated @ np.log(np.where(classes.roles.context, assumed.moves / 2, assumed.errors))
    )
    return Agreement(levels, levels.as_slips(shared), u, classes.unrelated, shares / shares.sum())


def to_model(pairs: Pairs, agreement: Agreement, assumed: Assumptions) -> Model:
    scorer, labels = pairs.scorer, np.array([field.label for field in pairs.records.fields])
    fitted = {
        str(label): Chances(tuple(_never_against(m, scorer, f).tolist()), x.u, usual)
        for f, (label, m, x, usual) in enumerate(
            zip(labels, agreement.m, scorer.chances, scorer.usual_rarities, strict=True)
        )
    }
    order = np.argsort(-agreement.shares, kind="stable")
    classes = tuple(
        (tuple(labels[agreement.unrelated[c]].tolist()), float(agreement.shares[c])) for c in order
    )
    return Model(pairs.records.compare, pairs.rules, fitted, classes=classes, assumptions=assumed)


def to_agreement(model: Model, scorer: Scorer, u: Floats) -> Agreement:
    """A column that the model was not blocked on keeps its starting m."""
    fields, levels = scorer.records.fields, Levels(scorer.records.fields)
    m = [
        given_presence(model.fitted.get(x.label, start).m)
        for x, start in zip(fields, scorer.chances, strict=True)
    ]
    if model.classes:
        unrelated = np.array([[field.label in labels for field in fields] for labels, _ in model.classes])
        shares = given_presence([share for _, share in model.classes])
    else:
        unrelated, shares = _drawn_classes(model, scorer, m)
    shared = np.maximum(np.concatenate(m) - (shares @ unrelated)[levels.field] * u, np.concatenate(m) / DRAWS)
    return Agreement(levels, levels.as_slips(shared), u, unrelated, shares)


def _drawn_classes(model: Model, scorer: Scorer, m: list[Floats]) -> tuple[Mask, Floats]:
    """For a model of format 1, whose fields are independent or each depend on one other."""
    labels, rng = [field.label for field in scorer.records.fields], np.random.default_rng(scorer.records.seed)
    drawn = draw_levels(m, DRAWS, rng)
    for parent, child, rows in model.dependencies:
        if parent in labels and child in labels:
            above, below, table = labels.index(parent), labels.index(child), np.array(rows)
            if table.shape != (len(m[above]), len(m[below])):
                raise InputError("The model's dependencies do not fit the levels of its fields.")
            drawn[:, below] = (rng.random((DRAWS, 1)) > table.cumsum(axis=1)[drawn[:, above], :-1]).sum(
                axis=1
            )
    different = drawn == [len(x) - 1 for x in m]
    _, first, counts = np.unique(
        row_numbers(different.astype(np.uint8)), return_index=True, return_counts=True
    )
    return different[first], counts / DRAWS


def _never_against(m: Floats, scorer: Scorer, f: int) -> Floats:
    """A partial value or a nickname is no worse than a blank, even if these files' matches showed none."""
    comparison, start, least = scorer.records.fields[f].comparison, scorer.chances[f], np.zeros(len(m))
    for at, level in enumerate(comparison.tests[: comparison.close]):
        if isinstance(level, KindLevel) and level.tags:
            least[at] = 1.01 * (start.m[at] if level.partial else start.u[at])
    return given_presence(np.maximum(m, least).tolist())
