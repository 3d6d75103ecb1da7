"""Fits a model to each two sources, and to each source that may repeat a unit."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from linkgauge.base.errors import LimitError
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.job import run_job
from linkgauge.model.constants import NEGLIGIBLE, SINGLES_OUT, STEEP
from linkgauge.model.fit import Fit
from linkgauge.model.gauge import Gauge
from linkgauge.model.parameters import Model
from linkgauge.model.partition import Two, exclusive_ends
from linkgauge.records.records import Records
from linkgauge.spec.options import Spec


@dataclass(frozen=True)
class SourcePair:
    """What is known of the matches between two sources."""

    two: Two
    model: Model | None
    """None if they share too little to have one of their own."""
    gauge: Gauge
    warnings: tuple[QualityWarning, ...]


def twos_of(unique: Sequence[bool]) -> list[Two]:
    twos = itertools.combinations_with_replacement(range(len(unique)), 2)
    return [(x, y) for x, y in twos if x != y or not unique[x]]


def title_of(two: Two, names: Sequence[str]) -> str:
    return f"{names[two[0]]} and {names[two[1]]}" if two[0] != two[1] else f"within {names[two[0]]}"


def fit_two(records: Records, spec: Spec, two: Two) -> Fit | None:
    """None if the fields that both sources hold come nowhere near singling out a record."""
    own, files = records.of_files(*dict.fromkeys(two)), [file.spec for file in records.files]
    if not all(map(len, own.files)) or _evidence(records, two) <= max(math.log(own.largest) - SINGLES_OUT, 0):
        return None
    block = tuple(rule for rule in spec.block or () if _can_agree(own, rule)) or None
    exclusive = exclusive_ends(two, [file.unique for file in files])
    try:
        return run_job(own, dataclasses.replace(spec, block=block, exclusive=exclusive), None).fit
    except LimitError as error:
        raise LimitError(f"Sources ({title_of(two, [x.name for x in files])}): {error}") from None


def say_of(records: Records, two: Two) -> float:
    """Two sources that share too little to single out a record would water down what others show."""
    return max(min(_evidence(records, two) / math.log(records.largest + 2), 1) ** STEEP, NEGLIGIBLE)


def _evidence(records: Records, two: Two) -> float:
    """The usual weight of agreeing in every field that both sources hold."""
    fields = (dataclasses.replace(x, counts=x.counts[list(dict.fromkeys(two))]) for x in records.fields)
    return -sum(math.log(field.chance_of_equality) for field in fields if field.informative)


def _can_agree(records: Records, rule: Sequence[str]) -> bool:
    """Whether both sources hold every field of a rule."""
    held = [field.counts[:, 1:].any(axis=1).all() for field in records.fields]
    return all(held[f] for name in rule for f in records.key(name).reads(records.fields))
