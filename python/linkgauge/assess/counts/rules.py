"""Symmetric linking rules, and each record's number of links under one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from linkgauge.base import _core, validate
from linkgauge.base.arrays import Integers, Mask, Rows, WeightArguments
from linkgauge.base.errors import SpecError
from linkgauge.base.progress import progress_bar
from linkgauge.pairs.scorer import Compared, Scorer
from linkgauge.pairs.search import checked_pairs
from linkgauge.records.field import Field
from linkgauge.records.records import Records
from linkgauge.spec.comparisons import Date, Name
from linkgauge.spec.levels import Equal, Level, parse_level
from linkgauge.spec.options import Rule
from linkgauge.spec.passes import KeyPass, WeightPass, rule_name

NEAR = "near"
RuleSpec: TypeAlias = str | Sequence[str] | Sequence[Sequence[str]] | Mapping[str, Any] | WeightPass
FEW_CHANCE_LINKS = 0.05
"""Per record. A default key grows until it has no more."""


@dataclass(frozen=True)
class LinkRule:
    """Links a pair that is equal on any key and reaches every level."""

    keys: tuple[Rule, ...]
    levels: tuple[tuple[str, Level | str], ...] = ()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(name for key in self.keys for name in key), *dict(self.levels)]))

    def only(self, names: Sequence[str]) -> "LinkRule":
        keys = tuple(tuple(name for name in key if name in names) for key in self.keys)
        return LinkRule(keys, tuple(each for each in self.levels if each[0] in names))

    def __str__(self) -> str:
        keys = " or ".join(map(rule_name, self.keys))
        levels = [f"{name} ({level})" for name, level in self.levels]
        return " + ".join(levels if levels and self.keys == ((),) else [keys, *levels])


@dataclass(frozen=True)
class Counted:
    links: Integers
    """Of each record of file A."""
    components: Rows | None
    """In one file, the first record of each record's connected component."""


def parse_rule(given: Any) -> LinkRule:
    """A key, a list of keys, or a table of the level that each field must reach."""
    if isinstance(given, Mapping):
        levels = {
            name: level if level == NEAR else parse_level(level)
            for name, level in validate.table("rule", given).items()
        }
        equal = tuple(name for name, level in levels.items() if isinstance(level, Equal))
        rule = LinkRule((equal,), tuple(each for each in levels.items() if each[0] not in equal))
    elif isinstance(given, KeyPass):
        raise SpecError(f"A key pass drops links that have rivals. Give rule={list(given.key)} to count all.")
    elif isinstance(given, str) or all(isinstance(name, str) for name in validate.items("rule", given)):
        rule = LinkRule((validate.names("rule", given),))
    else:
        rule = LinkRule(validate.rules("rule", given))
    if not rule.names:
        raise SpecError("rule must name at least one column.")
    return rule


def default_key(records: Records) -> LinkRule:
    """The names and dates, then the most telling other fields until there are two and chance links are few.

    Other fields come second, because people who live together share an address far more often than by chance.
    """
    fields = sorted(records.fields[: records.compared], key=lambda x: x.chance_of_equality)
    fields = [field for field in fields if field.informative] or fields
    personal = [field for field in fields if isinstance(field.comparison, Name | Date)]
    fields = personal + [field for field in fields if not isinstance(field.comparison, Name | Date)]
    chance_links = len(records.files[-1]) * np.cumprod([field.chance_of_equality for field in fields])
    size = max(len(personal), 2, int((chance_links > FEW_CHANCE_LINKS).sum()) + 1)
    return LinkRule((tuple(field.label for field in fields[:size]),))


def two_parts(records: Records, rule: LinkRule) -> tuple[LinkRule, LinkRule] | None:
    """A rule that needs all its fields, as the rest and its last date, or else its last field."""
    names = rule.names
    if len(records.files) > 1 or len(rule.keys) > 1 or len(names) < 2:
        return None
    dates = [name for name in names if records.field(name).comparison.reads == "date"]
    second = (dates or names)[-1]
    return rule.only([name for name in names if name != second]), rule.only([second])


def count_by_rule(records: Records, rule: LinkRule, progress: bool | None) -> Counted:
    if not rule.levels:
        links = links_by_rule(records, rule, progress)
        keys = [records.columns_of(key) for key in rule.keys]
        return Counted(links, _core.key_components(records.codes, keys) if len(records.files) == 1 else None)
    # A level that falls short weighs -1 and every other nothing.
    levels = [np.zeros(field.different + 3) for field in records.fields]
    for name, level in rule.levels:
        levels[records.field_of(name)][_level_number(records.field(name), level) + 1 :] = -1
    weights = [
        (each.tolist(), np.zeros(field.counts.shape[1], np.float32), ())
        for each, field in zip(levels, records.fields, strict=True)
    ]
    return _scan(records, rule.keys, weights, -0.5, _first_alike(records, rule), progress)


def links_by_rule(records: Records, rule: LinkRule, progress: bool | None) -> Integers:
    """The counts alone, which for keys is quicker."""
    if rule.levels:
        return count_by_rule(records, rule, progress).links
    rows, keys = len(records.files[0]), [records.columns_of(key) for key in rule.keys]
    split = rows if len(records.files) == 2 else None
    return _core.count_key_links(records.codes, keys, split)[:rows].astype(np.int64)


def count_by_weight(scorer: Scorer, step: WeightPass, progress: bool | None) -> Counted:
    rows = np.arange(len(scorer.records), dtype=np.uint32)
    above = float(np.nextafter(np.float32(np.clip(step.min_weight, -1e30, 1e30)), np.float32(np.inf)))
    return _scan(scorer.records, step.block, scorer.for_kernel(), above, rows, progress)


def meets_rule(records: Records, rule: LinkRule, pairs: Compared) -> Mask:
    meets = np.zeros(len(pairs), bool)
    for key in rule.keys:
        a, b = (records.codes[rows][:, records.columns_of(key)] for rows in (pairs.a, pairs.b))
        meets |= ((a == b) & (a != 0)).all(axis=1)
    for name, level in rule.levels:
        reached = pairs.patterns[pairs.pattern, records.field_of(name)]
        meets &= reached <= _level_number(records.field(name), level)
    return meets


def meets_weight(scorer: Scorer, step: WeightPass, pairs: Compared) -> Mask:
    heavy = scorer.weights(scorer.compare(pairs.a, pairs.b)) > step.min_weight
    return heavy & meets_rule(scorer.records, LinkRule(tuple(map(tuple, step.block))), pairs)


def pairs_to_compare(records: Records, rule: LinkRule) -> int:
    """The work of counting a rule's links in one file."""
    if not rule.levels:
        return 0
    return sum(records.blocking(rule.keys, np.unique(_first_alike(records, rule))).pairs())


def _level_number(field: Field, level: Level | str) -> int:
    tests = field.comparison.tests
    if level == NEAR and tests != (Equal(),):
        return len(tests) - 1
    if level not in tests:
        raise SpecError(
            f"rule asks for {field.label} ({level}), but its levels are: {', '.join(map(str, tests))}. "
            "Give it a comparison with that level in compare."
        )
    return tests.index(level)


def _first_alike(records: Records, rule: LinkRule) -> Rows:
    """In one file, records that are equal on all of a rule's columns are compared as one."""
    if len(records.files) > 1:
        return np.arange(len(records), dtype=np.uint32)
    columns = [column for name in rule.names for column in records.field(name).columns]
    return _core.key_components(records.codes, [columns])


def _scan(
    records: Records,
    keys: Sequence[Sequence[str]],
    weights: WeightArguments,
    threshold: float,
    first_alike: Rows,
    progress: bool | None,
) -> Counted:
    copies = np.bincount(first_alike, minlength=len(first_alike)).astype(np.uint32)
    a, b = records.pool
    blocking = records.blocking(keys, a[copies[a] > 0], b)
    with progress_bar("Counting links", checked_pairs(blocking, keys), "pairs", progress) as report:
        links, roots = _core.count_scanned_links(
            records.comparer, blocking, weights, threshold, copies, report
        )
    firsts = first_alike[a]
    return Counted(links[firsts].astype(np.int64) + copies[firsts] - 1, roots[firsts] if b is None else None)
