"""From the user's tables to the matrix of codes that every kernel reads. Strings stop here."""

import itertools
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from os import cpu_count

import numpy as np

from linkgauge.records.dictionary import share_dictionary
from linkgauge.records.field import Field
from linkgauge.records.fitting import Draft, code_counts
from linkgauge.records.reading import Reading, check_size, read_fields
from linkgauge.records.records import Records
from linkgauge.spec.comparisons import Comparison
from linkgauge.spec.options import Spec
from linkgauge.tables.read import Source


def encode(sources: Sequence[Source], spec: Spec) -> Records:
    reading = read_files(sources, spec)
    return finished(draft_of(reading, spec), reading, spec)


def read_files(sources: Sequence[Source], spec: Spec) -> Reading:
    with ThreadPoolExecutor(spec.threads or cpu_count()) as threads:
        return read_fields(sources, spec, threads)


def draft_of(reading: Reading, spec: Spec) -> Draft:
    """The cleaned values as they stand, placeholders and all."""
    with ThreadPoolExecutor(spec.threads or cpu_count()) as threads:
        return _draft(reading, threads)


def finished(draft: Draft, reading: Reading, spec: Spec) -> Records:
    draft.drop_placeholders()
    draft.recode()
    draft.set_tolerances(spec.seed)
    fields, extras = tuple(draft.fields[: reading.modelled]), tuple(draft.fields[reading.modelled :])
    check_size({field.label: field.comparison for field in fields})
    draft.codes.flags.writeable = False
    warnings = tuple(dict.fromkeys([*reading.warnings, *draft.warnings]))
    return Records(tuple(reading.files), draft.codes, fields, reading.compared, extras, spec.seed, warnings)


def sharing_dictionaries(comparisons: Mapping[str, Comparison]) -> list[list[str]]:
    """The labels of each dictionary. Names that may change places share one."""
    swapping = [
        x for label, each in comparisons.items() if (to := getattr(each, "swap", None)) for x in (label, to)
    ]
    return [list(dict.fromkeys(swapping))] * bool(swapping) + [[x] for x in comparisons if x not in swapping]


def places_of(widths: Mapping[str, int]) -> dict[str, tuple[int, ...]]:
    """Each field's columns in the matrix."""
    ends = itertools.pairwise([0, *itertools.accumulate(widths.values())])
    return {label: tuple(range(*each)) for label, each in zip(widths, ends, strict=True)}


def _draft(reading: Reading, threads: Executor) -> Draft:
    comparisons, cleaned, files = reading.comparisons, reading.cleaned, reading.files
    sizes, firsts = list(map(len, files)), np.cumsum([0, *map(len, files)])
    places = places_of({label: max(len(x.columns) for x in each) for label, each in cleaned.items()})
    codes = np.zeros((sum(sizes), sum(map(len, places.values()))), np.uint32)

    def fields_of(labels: Sequence[str]) -> list[Field]:
        """Give their columns one dictionary, and write their codes into the matrix."""
        columns = [
            (side, place, column)
            for label in labels
            for side, each in enumerate(cleaned[label])
            for place, column in zip(places[label], each.columns, strict=False)
        ]
        dictionary, shared = share_dictionary([x for *_, x in columns], comparisons[labels[0]].reads)
        for (side, place, column), recode in zip(columns, shared, strict=True):
            codes[firsts[side] : firsts[side + 1], place] = recode.take(column.codes.take(files[side].order))
        fields = []
        for label in labels:
            own, listed = places[label], any(each.listed for each in cleaned[label])
            counts = code_counts(codes, own if listed else own[:1], sizes, dictionary)
            swap = places[other][0] if (other := getattr(comparisons[label], "swap", None)) else None
            fields.append(Field(label, comparisons[label], own, dictionary, counts, listed, swap))
        return fields

    made = {
        x.label: x for fields in threads.map(fields_of, sharing_dictionaries(comparisons)) for x in fields
    }
    return Draft(codes, sizes, [made[label] for label in comparisons])
