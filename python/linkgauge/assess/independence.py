"""Hands the pairs of a job to the test of independence."""

import numpy as np

from linkgauge.base.threads import using_threads
from linkgauge.estimators.independence import Independence, check_independence
from linkgauge.linkage.linkage import Linkage
from linkgauge.tables.links import read_pairs
from linkgauge.tables.read import Source


def independence_of(linkage: Linkage, truth: Source | None = None, alpha: float = 0.05) -> Independence:
    spec, fit, records = linkage.job.spec, linkage.job.fit, linkage.job.records
    pairs, weights = fit.candidates, fit.probability
    if truth is not None:
        true = read_pairs(truth, "truth", records.ids)
        with using_threads(spec.threads):
            pairs = fit.scorer.compare(*records.at_input_rows(true))
        weights = np.ones(len(pairs))
    fields, levels = records.fields[: records.compared], pairs.patterns[:, : records.compared]
    agreeing = levels <= [spec.loosest_agreement(field.label) or 0 for field in fields]
    return check_independence(
        np.where(levels > [field.different for field in fields], -1, agreeing),
        np.bincount(pairs.pattern, weights, len(levels)),
        fields=[field.label for field in fields],
        alpha=alpha,
    )
