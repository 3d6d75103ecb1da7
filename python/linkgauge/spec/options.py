"""What the user asks for: the options of a job, checked once."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from linkgauge.base import _core, validate
from linkgauge.base.errors import SpecError
from linkgauge.base.warnings import QualityWarning
from linkgauge.spec.assumptions import Assumptions, parse_assumptions
from linkgauge.spec.compare import parse_compare, plain_labels
from linkgauge.spec.comparisons import Comparison, Exact
from linkgauge.spec.passes import Pass, parse_passes
from linkgauge.tables.derive import parse_expression
from linkgauge.tables.sql import tokens

Rule: TypeAlias = tuple[str, ...]
DEFAULT_SEED = 1
CHECKS = ("simulation", "link_counts", "closed_forms", "independence", "classical_em")
UNRECORDED = ("threads", "progress", "known")
"""The first two change no result, and decisions are saved as a table."""
# Whether a record of A, and a record of B, has at most one partner.
CARDINALITIES = {
    "1:1": (True, True),
    "many:1": (True, False),
    "1:many": (False, True),
    "many:many": (False, False),
}


@dataclass(frozen=True)
class Cut:
    """Where to cut the ranked links: at a probability, or at the most links that reach a precision."""

    min_probability: float | None = None
    min_precision: float | None = None

    def __post_init__(self) -> None:
        check_cut(self, min_probability=(0, 1), min_precision=(0, 1))


def check_cut(cut: object, **bounds: tuple[float, float]) -> None:
    if len(given := validate.Given(vars(cut))) > 1:
        raise SpecError(f"Give {' or '.join(bounds)}, not both.")
    for name, value in given.items():
        object.__setattr__(cut, name, validate.number(name, value, *bounds[name]))


@dataclass(frozen=True)
class FileSpec:
    """How to read one file."""

    name: str
    id: str | None
    derive: dict[str, pl.Expr]
    missing: dict[str, tuple[Any, ...]]
    encoding: str | None
    inherited: tuple[str, ...] = ()
    """The derived columns that came with a model. A file that lacks their inputs may hold them ready."""
    partial: bool = False
    """Whether it may lack fields, as one of several sources may."""
    unique: bool = False
    """Whether such a source holds each unit at most once."""
    format: str | None = None
    """Of all its dates, in place of the comparisons' own."""
    habits: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By column, how the source's earlier extracts wrote it. A small extract may not show that."""


@dataclass(frozen=True)
class Spec:
    files: tuple[FileSpec, ...]
    compare: dict[str, Comparison]
    plain: tuple[str, ...]
    """The labels whose meaning is to be inferred."""
    block: tuple[Rule, ...] | None
    cut: Cut
    exclusive: tuple[bool, bool]
    """Whether each end of a pair has at most one partner. Within one file, neither has."""
    overlap: float | None
    assumptions: Assumptions | None
    where: pl.Expr | None
    passes: tuple[Pass, ...]
    checks: tuple[str, ...]
    groups: tuple[str, ...]
    seed: int
    threads: int
    """0 for all cores."""
    progress: bool | None
    settings: dict[str, Any]
    """The verb and the options as plain data, to repeat the run."""
    derive: dict[str, dict[str, Any]]
    """The options that derive columns, as they were given."""
    from_model: bool = False
    """Whether the comparisons are a given model's, and so must keep their levels."""
    extract: bool = False
    """Whether the files are only some of a register's, so that none of them need hold a field."""
    warnings: tuple[QualityWarning, ...] = ()
    inputs: tuple[Path, ...] = ()
    """The files that the job reads, which a save must spare."""

    def loosest_agreement(self, name: str) -> int | None:
        """Only a tolerance that the user gave counts in a key."""
        return self.compare[name].loosest_agreement if name in self.compare else None


def parse_spec(verb: str, files: Sequence[str], options: Mapping[str, Any]) -> Spec:
    """Check the options of a verb that reads the files with these names."""
    given = validate.Given(options)
    passes = given.checked("passes", parse_passes) or ()
    if passes and given.get("cardinality", "1:1") != "1:1":
        raise SpecError("Passes link one to one, so they take no other cardinality.")
    if not passes and "closed_forms" in (given.checked("checks", validate.names) or ()):
        raise SpecError("The check 'closed_forms' judges passes. Give passes, or leave it out.")
    cardinality = validate.choice("cardinality", given.get("cardinality", "1:1"), CARDINALITIES)
    inferred = tuple(plain_labels(validate.table("compare", given.get("compare", {}))))
    if passes:
        given.setdefault("compare", {name: Exact() for each in passes for name in each.names})
    return Spec(
        files=_files(files, given),
        compare=parse_compare(given.get("compare", {})),
        plain=inferred,
        block=given.checked("block", validate.rules),
        cut=Cut(given.get("min_probability"), given.get("min_precision")),
        exclusive=CARDINALITIES[cardinality] if len(files) > 1 else (False, False),
        overlap=given.checked("overlap", validate.share),
        assumptions=given.checked("assumptions", parse_assumptions),
        where=given.checked("where", _condition),
        passes=passes,
        checks=tuple(
            validate.choice("Each check", x, CHECKS) for x in given.checked("checks", validate.names) or ()
        ),
        groups=given.checked("groups", validate.names) or (),
        seed=validate.whole("seed", given.get("seed", DEFAULT_SEED)),
        threads=given.checked("threads", validate.whole, 1, 1024) or 0,
        progress=given.checked("progress", validate.flag),
        settings={"verb": verb, "version": _core.__version__, "seed": DEFAULT_SEED} | plain(given),
        derive={name: dict(table) for name, table in given.items() if name.startswith("derive")},
    )


def plain(value: Any) -> Any:
    """Options as JSON can hold them."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items() if key not in UNRECORDED}
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return Path(value).name
    if hasattr(value, "to_spec"):
        return plain(value.to_spec())
    return (
        value
        if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
        else str(value)
    )


def _condition(name: str, given: Any) -> pl.Expr:
    # A condition reads columns of dates as dates, which polars will not compare with text.
    read = tokens(given) if isinstance(given, str) else []
    for at, token in reversed(list(enumerate(read))):
        dated = token.token_type.name == "STRING" and re.fullmatch(r"\d{4}-\d\d-\d\d", token.text)
        if dated and not (at and read[at - 1].text.upper() in ("DATE", "TIMESTAMP")):
            given = f"{given[: token.start]} DATE {given[token.start :]}"
    return parse_expression(name, given)


def parse_derive(name: str, given: Any) -> dict[str, pl.Expr]:
    return {x: parse_expression(f"{name}.{x}", each) for x, each in validate.table(name, given).items()}


def parse_missing(name: str, given: Any) -> dict[str, tuple[Any, ...]]:
    return {x: _codes(f"{name}.{x}", codes) for x, codes in validate.table(name, given).items()}


def _codes(name: str, given: Any) -> tuple[Any, ...]:
    def is_many(value: Any) -> bool:
        return isinstance(value, Iterable) and not isinstance(value, str | bytes)

    codes = tuple(given) if is_many(given) else (given,)
    if isinstance(given, Mapping) or any(map(is_many, codes)):
        raise SpecError(f"{name} must be a value or a list of values, not {validate.shown(given)}.")
    return codes


def _files(names: Sequence[str], given: validate.Given) -> tuple[FileSpec, ...]:
    def for_each(option: str) -> list[str | None]:
        many = isinstance(value := given.get(option), list | tuple)
        values = list(value) if many else [value] * len(names)  # type: ignore[arg-type]
        if len(values) != len(names):
            raise SpecError(f"{option} is one name, or a list with one for each file.")
        return [x if x is None and (option != "id" or not many) else validate.text(option, x) for x in values]

    def derived(option: str) -> dict[str, pl.Expr]:
        return parse_derive(option, given.get(option, {}))

    missing = parse_missing("missing", given.get("missing", {}))
    # A file's own columns come first, so that shared ones can build on what it renamed.
    return tuple(
        FileSpec(name, id, (own := derived(f"derive_{name}")) | derived("derive") | own, missing, encoding)
        for name, id, encoding in zip(names, for_each("id"), for_each("encoding"), strict=True)
    )
