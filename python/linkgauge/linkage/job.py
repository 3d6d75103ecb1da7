"""A spec with the records that it names, carried through to a fitted model."""

from dataclasses import dataclass

from linkgauge.model.fit import Fit, fit_model
from linkgauge.model.parameters import Model
from linkgauge.pairs.search import find_pairs
from linkgauge.records.records import Records
from linkgauge.spec.options import Spec


@dataclass(frozen=True, eq=False, repr=False)
class Job:
    spec: Spec
    fit: Fit

    @property
    def records(self) -> Records:
        return self.fit.pairs.records


def run_job(records: Records, spec: Spec, model: Model | None) -> Job:
    fitted = model.fitted if model else None
    pairs = find_pairs(
        records, spec.block, exclusive=spec.exclusive, where=spec.where, fitted=fitted, progress=spec.progress
    )
    return Job(
        spec,
        fit_model(pairs, model, assumptions=spec.assumptions, overlap=spec.overlap, progress=spec.progress),
    )
