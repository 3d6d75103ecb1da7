"""Chooses the ids and the comparisons of a job that gives none."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from linkgauge.base.errors import InputError
from linkgauge.base.limits import FIELDS
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.columns import Column, read_all
from linkgauge.records.pairing import LikelyMatches, Pairing, pair_columns, taken_by
from linkgauge.records.profiles import SEVERAL_WORDS, Profile
from linkgauge.records.shapes import LISTED, Shape, sql_name, with_shapes
from linkgauge.records.understanding import comparison_for
from linkgauge.spec.compare import PLAIN_KINDS, parse_comparison
from linkgauge.spec.options import FileSpec
from linkgauge.tables.headers import header_key
from linkgauge.tables.read import Source, describe
from linkgauge.tables.values import is_list

Table: TypeAlias = tuple[list[Column], Column | None]
"""The columns that could be compared, and the one that names the records."""


@dataclass
class Choices:
    """As a spec would give them."""

    ids: list[str | None]
    compare: dict[str, str | dict[str, Any]] = field(default_factory=dict)
    derive: tuple[dict[str, str], ...] = field(default_factory=lambda: ({}, {}))
    """For each file."""
    unused: list[tuple[str, str, str]] = field(default_factory=list)
    """The file, the column and the reason."""
    ambiguous: list[str] = field(default_factory=list)

    @property
    def options(self) -> dict[str, Any]:
        ids = None if None in self.ids else self.ids[0] if len(set(self.ids)) == 1 else self.ids
        options = {"id": ids, "compare": self.compare, "derive_a": self.derive[0], "derive_b": self.derive[1]}
        return {name: value for name, value in options.items() if value}

    @property
    def warnings(self) -> tuple[QualityWarning, ...]:
        names = ", ".join(f"{column!r} of {file}" for file, column, _ in self.unused)
        text = f"These columns were not compared: {names}. For two files or one, `linkgauge init` says why."
        return (QualityWarning("unused_columns", text),) if names else ()

    def check(self, names: Sequence[str]) -> None:
        """Holds the number of fields within its limits."""
        for label in list(self.compare)[FIELDS:]:
            del self.compare[label]
            self.unused.append((names[0], label, f"the limit is {FIELDS} fields"))
        if not self.compare and not self.ambiguous:
            raise InputError(
                f"No column of {' and '.join(names)} is plainly a field. Check the headers, or give compare."
            )


def choose(sources: Sequence[Source], files: Sequence[FileSpec], skip: Collection[str], seed: int) -> Choices:
    """`skip` names columns that are not to be compared."""
    tables = [read_all(source, file, skip, seed) for source, file in zip(sources, files, strict=True)]
    names = [describe(source, file.name) for source, file in zip(sources, files, strict=True)]
    choices = choose_among(tables, files, names)
    choices.check(names)
    return choices


def choose_among(tables: Sequence[Table], files: Sequence[FileSpec], names: Sequence[str]) -> Choices:
    """For one file or two."""
    choices = Choices(
        [file.id or (id.name if id else None) for file, (_, id) in zip(files, tables, strict=True)]
    )
    shapes: list[Shape] = []
    usable = [[column for column in columns if not column.fault] for columns, _ in tables]
    if len(usable) == 1:
        evidence = LikelyMatches([(x, x) for x in usable[0] if x.kind not in PLAIN_KINDS], one_file=True)
        pairing, reason = (
            Pairing([(x, x) for x in usable[0] if not evidence.rule_out(x, x)], []),
            "likely duplicates do not agree on it",
        )
    else:
        shapes, pairing = with_shapes(usable, pair_columns(*usable))
        reason = "no column of the other file holds the same"
    for own, others in pairing.ambiguous:
        here, there = names if own in usable[0] else reversed(names)
        choices.ambiguous.append(
            f"{own.name!r} of {here} could pair with {' or '.join(repr(x.name) for x in others)} of {there}"
        )
    left = [[x for x in columns if x not in taken_by(pairing)] for columns in usable]
    fields = _Fields(choices, [[x.name for x in columns] for columns, _ in tables], left)
    for x, y in pairing.pairs:
        fields.add_pair(x, y)
    for shape in shapes:
        fields.add_shape(shape)
    if len(usable) == 2:
        for side in (0, 1):
            fields.add_middle_name(side, pairing.pairs)
    fields.add_former_surname()
    for name, (columns, _), rest in zip(names, tables, left, strict=True):
        choices.unused += [(name, x.name, x.fault or reason) for x in columns if x.fault or x in rest]
    return choices


class _Fields:
    """Adds comparisons to the choices, with the columns that each needs derived."""

    def __init__(self, choices: Choices, headers: list[list[str]], left: list[list[Column]]) -> None:
        self.choices, self.left = choices, left
        self.headers = [{header_key(name) for name in names} for names in headers]
        self.labels: dict[Column, str] = {}

    def add_pair(self, x: Column, y: Column) -> None:
        label = x.name
        if header_key(x.name) != header_key(y.name):
            # File B may have another column of that name, which must stay as it is.
            label = f"{x.name} / {y.name}" if header_key(x.name) in self.headers[1] else x.name
            self._derive(label, [None if label == x.name else sql_name(x), sql_name(y)])
        self.labels[x] = self.labels[y] = label
        known = next(
            (each.profile.meaning for each in (x, y) if each.meaning and not each.profile.some_name),
            x.profile.meaning or y.profile.meaning,
        )
        plain = {x.profile.plain_kind, y.profile.plain_kind}
        kind = (
            "date"
            if "date" in plain
            else next(each for each in ("text", "name", "exact", "number") if each in plain)
        )
        self._compare(
            label, [Profile.of(label, [x.profile.text, y.profile.text], known), x.profile, y.profile], kind
        )

    def add_shape(self, shape: Shape) -> None:
        name = min(shape.columns, key=len)[0].name
        derived = [[x.name for x in columns] != [name] for columns in shape.columns]
        # A file's own column of that name must stay as it is.
        clash = any(header_key(name) in headers for headers in itertools.compress(self.headers, derived))
        label = f"{name} ({'any' if shape.kind in LISTED else 'whole'})" if clash else name
        self._derive(
            label, [sql if clash or needed else None for sql, needed in zip(shape.sql, derived, strict=True)]
        )
        self.choices.compare[label] = shape.kind
        self.labels |= dict.fromkeys(itertools.chain(*shape.columns), label)
        self._use(*itertools.chain(*shape.columns))

    def add_middle_name(self, side: int, pairs: Sequence[tuple[Column, Column]]) -> None:
        """Splits joined forenames in the other file to meet it."""
        first = next((pair[1 - side] for pair in pairs if pair[side].meaning == "first name"), None)
        middle = next((x for x in self.left[side] if x.meaning == "middle name"), None)
        if first and middle and first.profile.share(SEVERAL_WORDS) > 0.2 and not is_list(first.whole):
            derive = self.choices.derive[1 - side]
            derive.pop(self.labels[first], None)
            derive[middle.name] = f"split_part(trim({sql_name(first)}), ' ', 2)"
            derive[self.labels[first]] = f"split_part(trim({sql_name(first)}), ' ', 1)"
            self.choices.compare[middle.name] = "first_name"
            self._use(middle)

    def add_former_surname(self) -> None:
        """It is another place to look for the surname, and no field of its own."""
        surname = next((label for x, label in self.labels.items() if x.meaning == "surname"), None)
        former = [x for x in (*itertools.chain(*self.left), *self.labels) if x.meaning == "former surname"]
        if surname and former and self.choices.compare[surname] == "surname":
            names = list(dict.fromkeys(self.labels.get(x, x.name) for x in former))
            self.choices.compare[surname] = {"kind": "surname", "columns": [surname, *names]}
            for name in names:
                self.choices.compare.pop(name, None)
            self._use(*former)

    def _compare(self, label: str, profiles: Sequence[Profile], plain: str) -> None:
        # One file's values may show what both together do not, as when the other holds codes.
        options = [comparison_for(x, plain) for x in profiles]
        found = next((x for x in options if x.kind != plain), options[0])
        # A plain kind is understood again when the job runs, and in the same way.
        usual = found.kind == plain or found.role == parse_comparison(label, found.kind).role
        self.choices.compare[label] = found.kind if usual else {"kind": found.kind, "role": found.role}

    def _derive(self, label: str, sql: Sequence[str | None]) -> None:
        for derive, each in zip(self.choices.derive, sql, strict=True):
            derive.update({label: each} if each else {})

    def _use(self, *columns: Column) -> None:
        for rest in self.left:
            rest[:] = [x for x in rest if x not in columns]
