"""The keywords of the verbs, and what a given model adds to them."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import polars as pl

from linkgauge.assess.review.decisions import Decisions
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.storage import Place
from linkgauge.model.parameters import DERIVING, Model
from linkgauge.records.choices import Choices, choose
from linkgauge.records.profiles import KINDS_WITHIN
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.compare import ComparisonSpec, parse_compare, parse_comparison, plain_labels
from linkgauge.spec.comparisons import Comparison, Exact, Number
from linkgauge.spec.kinds import Location, PersonalName
from linkgauge.spec.options import Spec, parse_spec, plain
from linkgauge.spec.passes import Pass
from linkgauge.splink.settings import from_splink, is_splink_model
from linkgauge.tables.read import Source

Derived: TypeAlias = Mapping[str, str | pl.Expr]
UNSAVED = "(a polars expression)"


class Options(TypedDict, total=False):
    """The keywords of every verb that reads files. docs/reference.md describes them."""

    id: str | Sequence[str] | None
    compare: Mapping[str, ComparisonSpec] | None
    block: Sequence[Sequence[str]] | None
    min_probability: float | None
    min_precision: float | None
    where: str | pl.Expr | None
    derive: Derived | None
    missing: Mapping[str, Any] | None
    model: Model | Place | Mapping[str, Any] | None
    assumptions: Assumptions | Mapping[str, float] | None
    checks: Sequence[str] | None
    groups: Sequence[str] | None
    known: Decisions | None
    encoding: str | Sequence[str | None] | None
    seed: int | None
    threads: int | None
    progress: bool | None


class LinkOptions(Options, total=False):
    """The keywords for two files."""

    cardinality: str | None
    overlap: float | None
    derive_a: Derived | None
    derive_b: Derived | None
    passes: Sequence[Pass | Mapping[str, Any]] | None


def read_options(
    verb: str, sources: Mapping[str, Source], options: Mapping[str, Any]
) -> tuple[Spec, Model | None]:
    """`sources` are by the names that messages call them."""
    validate.known_options(verb, options, (LinkOptions if len(sources) > 1 else Options).__annotations__)
    given = validate.Given(options)
    if "model" not in given:
        return parse_spec(verb, list(sources), given), None
    model = _model(given["model"])
    if not isinstance(given["model"], str | os.PathLike):
        given["model"] = "model.json"
    own = {column for name in DERIVING for column in validate.table(name, given.get(name, {}))}
    derived = {
        column: sql for name in DERIVING for column, sql in getattr(model, name).items() if column not in own
    }
    if unsaved := [column for column, sql in derived.items() if sql == UNSAVED]:
        raise SpecError(
            f"The model needs {unsaved[0]!r} derived by a polars expression. Give it in derive again."
        )
    _add_defaults(given, {"id": model.id, **{name: getattr(model, name) for name in DERIVING}})
    implied = {"compare": _comparisons(model, given.get("compare")), "block": given.get("block", model.block)}
    spec = parse_spec(verb, list(sources), given | implied)
    settings = {name: x for name, x in spec.settings.items() if name not in implied} | plain(given)
    files = tuple(dataclasses.replace(file, inherited=tuple(derived)) for file in spec.files)
    return dataclasses.replace(spec, files=files, settings=settings, from_model=True), model


def deriving(spec: Spec) -> dict[str, dict[str, str]]:
    """The job's derived columns, as its model keeps them."""
    return {
        name: {column: given if isinstance(given, str) else UNSAVED for column, given in table.items()}
        for name, table in spec.derive.items()
    }


def says_what_to_compare(options: Mapping[str, Any]) -> bool:
    return any(options.get(name) is not None for name in ("compare", "model", "passes"))


def choices_for(verb: str, sources: Mapping[str, Source], options: Mapping[str, Any]) -> Choices:
    spec, _ = read_options(verb, sources, {**options, "compare": {"any": Exact()}})
    return choose(list(sources.values()), spec.files, skipped_columns(spec, options), spec.seed)


def skipped_columns(spec: Spec, options: Mapping[str, Any]) -> list[str]:
    """A column that `derive` adds to every file is taken to be for blocking or grouping."""
    added = [name for name, x in spec.files[0].derive.items() if name not in x.meta.root_names()]
    return [name for name in added if name in (options.get("derive") or ())]


def chosen_spec(
    verb: str, sources: Mapping[str, Source], options: Mapping[str, Any]
) -> tuple[Spec, dict[str, Any]]:
    """The spec of a job that does not say what to compare, and what its model needs to run again."""
    choices, given = choices_for(verb, sources, options), validate.Given(options)
    check_unambiguous(choices)
    _add_defaults(given, choices.options)
    spec = dataclasses.replace(parse_spec(verb, list(sources), given), warnings=choices.warnings)
    return spec, {name: value for name, value in choices.options.items() if name != "compare"}


def check_unambiguous(choices: Choices) -> None:
    if choices.ambiguous:
        raise SpecError(
            f"{'; '.join(choices.ambiguous)}. "
            "Give the right one the same name with derive_a or derive_b, or give compare."
        )


def _add_defaults(given: dict[str, Any], defaults: Mapping[str, Any]) -> None:
    for name, default in defaults.items():
        if default and name in DERIVING:
            own = validate.table(name, given.get(name, {}))
            given[name] = own | {column: sql for column, sql in default.items() if sql != UNSAVED} | own
        elif default:
            given.setdefault(name, default)


def _model(given: Any) -> Model:
    if is_splink_model(given):
        return from_splink(given)
    if not isinstance(given, Model | str | os.PathLike):
        raise SpecError(f"model must be a Model or the path of a saved one, not {validate.shown(given)}.")
    return given if isinstance(given, Model) else Model.load(given)


def _comparisons(model: Model, given: Any) -> dict[str, Comparison]:
    """The model's own, on the columns and date formats of those that are given."""
    own = model.comparisons
    if given is None:
        return own
    asked, inferred = parse_compare(given), plain_labels(given)
    # Two plain coordinates may have become one location.
    places = {label: x.columns for label, x in own.items() if isinstance(x, Location) and label not in asked}
    merged = {name for columns in places.values() for name in columns or ()}

    def serves(label: str) -> bool:
        fitted, wanted = own[label], asked[label]
        if label in inferred:
            return fitted.tests == wanted.tests or fitted.kind in (wanted.kind, *KINDS_WITHIN[wanted.kind])
        if isinstance(fitted, PersonalName) and isinstance(wanted, PersonalName):
            wanted = dataclasses.replace(wanted, swap=wanted.swap or fitted.swap)
        return fitted.tests == wanted.tests or (isinstance(wanted, Number) and wanted.within is None)

    shared = [label for label in own if label not in places]
    if {*asked} != {*shared, *merged} or not all(map(serves, shared)):
        raise SpecError("compare differs from the comparisons that the model holds. Leave it out.")
    where = {x: {k: v for k, v in asked[x].to_spec().items() if k in ("columns", "format")} for x in shared}
    return {
        label: parse_comparison(label, each.to_spec() | where.get(label, {})) for label, each in own.items()
    }
