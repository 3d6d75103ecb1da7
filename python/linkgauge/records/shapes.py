"""Finds the columns that must be joined to meet the other file's: parts of a whole, or several phones."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linkgauge.records.columns import Column
from linkgauge.records.pairing import Pairing
from linkgauge.records.profiles import SEVERAL_WORDS
from linkgauge.tables.sql import quoted
from linkgauge.tables.values import is_list

LISTED = ("phone", "email")


class Shape(NamedTuple):
    """One field, made of several columns in at least one file."""

    kind: str
    columns: Sequence[Sequence[Column]]
    """For each file."""
    sql: Sequence[str]


def with_shapes(files: Sequence[Sequence[Column]], pairing: Pairing) -> tuple[list[Shape], Pairing]:
    """The shapes, and what is left of the pairing. A shape takes no column from a partner outside it."""
    groups = [{*pair} for pair in pairing.pairs] + [{own, *others} for own, others in pairing.ambiguous]
    shapes, taken = list[Shape](), set[Column]()
    for shape in itertools.chain(_wholes(files), _lists(files)):
        own = {*itertools.chain(*shape.columns)}
        if not own & taken and all(group <= own for group in groups if group & own):
            shapes.append(shape)
            taken |= own
    return shapes, Pairing(
        [x for x in pairing.pairs if x[0] not in taken], [x for x in pairing.ambiguous if x[0] not in taken]
    )


def _wholes(files: Sequence[Sequence[Column]]) -> Iterator[Shape]:
    for side, other in ((0, 1), (1, 0)):
        plain = [x for x in files[side] if not is_list(x.whole)]
        for whole in files[other]:
            # Any name of several words is a person's, if the other file has a first name and a surname.
            personal = whole.meaning == whole.kind == "name" and whole.profile.share(SEVERAL_WORDS) > 0.7
            kind = "full_name" if personal else whole.kind
            if parts := _parts_of(whole, kind, plain):
                joined = _date(parts) if kind == "birth_date" else _joined(" ", parts)
                order = -1 if side else 1
                yield Shape(kind, [parts, [whole]][::order], [joined, sql_name(whole)][::order])


def _parts_of(whole: Column, kind: str, columns: Sequence[Column]) -> list[Column]:
    def meaning(*names: str) -> list[Column]:
        return [x for name in names for x in columns if (x.meaning or x.kind.replace("_", " ")) == name]

    if whole.meaning not in (None, "name", kind.replace("_", " ")):
        return []
    match kind:
        case "full_name" if meaning("first name") and meaning("surname"):
            return meaning("first name")[:1] + meaning("middle name", "surname")
        case "surname" if len(meaning("surname")) > 1 and whole.profile.share(SEVERAL_WORDS) > 0.5:
            return meaning("surname")
        case "birth_date" if meaning("birth year"):
            return meaning("birth year", "birth month", "birth day")
        case "address" if (
            meaning("house number") and meaning("address") and meaning("address")[0].kind != kind
        ):
            parts = [meaning("house number")[0], meaning("address")[0]]
            return parts if whole.profile.share(r"^\d") > 0.5 else parts[::-1]
        case _:
            return []


def _lists(files: Sequence[Sequence[Column]]) -> Iterator[Shape]:
    """One file's home number may be the other's mobile."""
    for kind in LISTED:
        found = [[x for x in columns if x.meaning == x.kind == kind] for columns in files]
        several = [x for each in found if len(each) > 1 for x in each]
        if all(found) and several and not any(is_list(x.whole) for x in several):
            sql = [f"string_to_array({_joined('|', x)}, '|')" if x[1:] else sql_name(x[0]) for x in found]
            yield Shape(kind, found, sql)


def _date(parts: Sequence[Column]) -> str:
    """An unknown month is 0, so that the day keeps its place."""
    texts = {x.meaning: _text(x) for x in parts}
    month, day = (f"coalesce({texts[x]}, '0')" if x in texts else "'0'" for x in ("birth month", "birth day"))
    return f"{texts['birth year']} || '-' || {month} || '-' || {day}"


def _joined(separator: str, columns: Sequence[Column]) -> str:
    return f"concat_ws('{separator}', {', '.join(map(_text, columns))})"


def _text(column: Column) -> str:
    # pandas stores whole numbers as floats if one is missing.
    whole = f"TRY_CAST({sql_name(column)} AS BIGINT)" if column.whole.dtype.is_float() else sql_name(column)
    return f"CAST({whole} AS TEXT)"


def sql_name(column: Column) -> str:
    return quoted(column.name, column=True)
