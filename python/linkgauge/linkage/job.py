"""A spec with the records that it names, carried through to a fitted model."""

from dataclasses import dataclass

from linkgauge.model.fit import Fit
from linkgauge.model.one_file import fit_one_file
from linkgauge.model.parameters import Model
from linkgauge.model.two_files import fit_two_files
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
    if len(records.files) == 1:
        return Job(spec, fit_one_file(pairs, model, progress=spec.progress))
    return Job(spec, fit_two_files(pairs, model, overlap=spec.overlap, progress=spec.progress))
