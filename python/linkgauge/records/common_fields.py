"""Chooses the comparisons of several sources, from those that each two of them would have."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from linkgauge.records.choices import Choices, choose_among
from linkgauge.records.columns import read_all
from linkgauge.spec.options import FileSpec
from linkgauge.tables.derive import parse_expression
from linkgauge.tables.headers import header_key
from linkgauge.tables.read import Source
from linkgauge.tables.sql import quoted


@dataclass(eq=False)
class Common:
    """One field."""

    label: str
    comparison: str | dict[str, Any] | None
    """None for a column in which another field's value may turn up."""
    sql: dict[int, str]
    """By source."""

    def meets(self, other: "Common") -> bool:
        return any(header_key(sql) == header_key(other.sql.get(at, "")) for at, sql in self.sql.items())

    def columns(self, source: int) -> set[str]:
        return set(map(header_key, parse_expression(self.label, self.sql[source]).meta.root_names()))

    def is_part_of(self, other: "Common") -> bool:
        """As a surname is of a full name. Comparing both would count it twice."""
        return all(at in other.sql and self.columns(at) < other.columns(at) for at in self.sql)


def common_fields(
    sources: Sequence[Source], files: Sequence[FileSpec], skip: Collection[str], seed: int
) -> Choices:
    tables = [read_all(source, file, skip, seed) for source, file in zip(sources, files, strict=True)]
    names, fields = [file.name for file in files], list[Common]()
    ids = [file.id or (id.name if id else None) for file, (_, id) in zip(files, tables, strict=True)]
    choices = Choices(ids, derive=tuple({} for _ in files))
    for two in itertools.combinations(range(len(files)), min(len(files), 2)):
        found = choose_among([tables[x] for x in two], [files[x] for x in two], [names[x] for x in two])
        choices.ambiguous += found.ambiguous
        for field in _fields_of(found, two):
            same = [x for x in fields if x.meets(field)]
            fields = [x for x in fields if x not in same[1:]] + [field] * (not same)
            for other in [*same[1:], field] if same else []:
                same[0].sql = other.sql | same[0].sql
    # A column with one value, as in a tiny source, shows no pairing. Its header has to do.
    headers = [{header_key(x.name) for x in own if x.profile.values.n_unique() > 1} for own, _ in tables]
    fields = [x for x in fields if not any(x.is_part_of(other) for other in fields)]
    for field in fields:
        _add(field, choices, headers)
    for at, (columns, _) in enumerate(tables):
        used = {name for field in fields if at in field.sql for name in field.columns(at)}
        used |= set(map(header_key, choices.compare))
        unused = (x for x in columns if header_key(x.name) not in used)
        choices.unused += [(names[at], x.name, x.fault or "no other source holds the same") for x in unused]
    choices.check(names)
    return choices


def _fields_of(found: Choices, two: Sequence[int]) -> list[Common]:
    others = [x for each in found.compare.values() if isinstance(each, dict) for x in each.get("columns", ())]
    fields = []
    for label in dict.fromkeys([*found.compare, *others]):
        sql = {
            at: derive.get(label, quoted(label, column=True))
            for at, derive in zip(two, found.derive, strict=False)
        }
        fields.append(Common(label, found.compare.get(label), sql))
    return fields


def _add(field: Common, choices: Choices, headers: Sequence[set[str]]) -> None:
    def is_ready(at: int, label: str) -> bool:
        return header_key(field.sql.get(at, "")) == header_key(quoted(label, column=True))

    label, comparison = field.label, field.comparison
    # A source's own column of that name must stay as it is, if it holds something else.
    while label in choices.compare or any(
        header_key(label) in own and not is_ready(at, label) for at, own in enumerate(headers)
    ):
        label += " (linked)"
    for at, sql in field.sql.items():
        choices.derive[at].update({} if is_ready(at, label) else {label: sql})
    if isinstance(comparison, dict) and "columns" in comparison:
        comparison = comparison | {"columns": [label, *comparison["columns"][1:]]}
    if comparison:
        choices.compare[label] = comparison
