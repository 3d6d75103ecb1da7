"""Reads the option `compare`."""

import dataclasses
from collections.abc import Mapping
from typing import Any, TypeAlias

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.spec.comparisons import Comparison, Date, Exact, Levels, Name, Number, Text
from linkgauge.spec.kinds import (
    Address,
    BirthDate,
    Conditions,
    Email,
    FirstName,
    FullName,
    Identifier,
    Location,
    Organisation,
    PersonalName,
    Phone,
    Postcode,
    Sex,
    Surname,
)

PLAIN_KINDS: dict[str, type[Comparison]] = {kind.kind: kind for kind in (Exact, Name, Text, Date, Number)}
"""Given as bare strings, these take their meaning from the column."""
KINDS = PLAIN_KINDS | {
    kind.kind: kind
    for kind in (
        Levels, FirstName, Surname, FullName, BirthDate, Sex, Identifier, Organisation, Address, Postcode,
        Phone, Email, Location, Conditions,
    )
}  # fmt: skip
ComparisonSpec: TypeAlias = Comparison | str | Mapping[str, Any]


def parse_comparison(label: str, spec: Any) -> Comparison:
    """A comparison from itself, the name of its kind, or a table of options with a `kind`."""
    if isinstance(spec, Comparison):
        return spec
    try:
        options: dict[str, Any]
        options = {"kind": spec} if isinstance(spec, str) else validate.table("A comparison", spec)
        name = options.pop("kind", "levels" if "levels" in options else "exact")
        kind = KINDS[validate.choice("The kind", name, KINDS)]
        validate.known_options(f"Kind {name!r}", options, [each.name for each in dataclasses.fields(kind)])
        if kind is Levels:
            options.setdefault("levels", ())
        return kind(**options)
    except SpecError as error:
        raise SpecError(f"compare.{label}: {error}") from error


def parse_compare(spec: Any) -> dict[str, Comparison]:
    compare = {
        label: parse_comparison(label, each) for label, each in validate.table("compare", spec).items()
    }
    if not compare:
        raise SpecError('compare must name at least one field, such as surname = "name".')
    for label, each in compare.items():
        if (swap := getattr(each, "swap", None)) and not isinstance(compare.get(swap), PersonalName):
            raise SpecError(f"compare.{label}: swap must be the label of a first_name or a surname.")
    return compare


def plain_labels(spec: Mapping[str, Any]) -> list[str]:
    return [label for label, each in spec.items() if isinstance(each, str) and each in PLAIN_KINDS]
