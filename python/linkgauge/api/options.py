"""The keywords of the verbs, and what a given model adds to them."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypedDict

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.storage import Place
from linkgauge.model.parameters import Model
from linkgauge.spec.comparisons import Comparison, ComparisonSpec, parse_compare
from linkgauge.spec.options import Spec, parse_spec, plain
from linkgauge.spec.passes import Pass
from linkgauge.splink.settings import from_splink, is_splink_model

Derived: TypeAlias = Mapping[str, str | pl.Expr]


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
    checks: Sequence[str] | None
    groups: Sequence[str] | None
    encoding: str | None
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


def read_options(verb: str, files: Sequence[str], options: Mapping[str, Any]) -> tuple[Spec, Model | None]:
    validate.known_options(verb, options, (LinkOptions if len(files) > 1 else Options).__annotations__)
    given = validate.Given(options)
    if "model" not in given:
        return parse_spec(verb, files, given), None
    model = _model(given["model"])
    if not isinstance(given["model"], str | os.PathLike):
        given["model"] = "model.json"
    if model.id:
        given.setdefault("id", model.id)
    if model.derive:
        own = validate.table("derive", given.get("derive", {}))
        given["derive"] = own | dict(model.derive) | own
    implied = {"compare": _comparisons(model, given.get("compare")), "block": given.get("block", model.block)}
    spec = parse_spec(verb, files, given | implied)
    settings = {name: x for name, x in spec.settings.items() if name not in implied} | plain(given)
    return dataclasses.replace(spec, settings=settings), model


def _model(given: Any) -> Model:
    if is_splink_model(given):
        return from_splink(given)
    if not isinstance(given, Model | str | os.PathLike):
        raise SpecError(f"model must be a Model or the path of a saved one, not {given!r}.")
    return given if isinstance(given, Model) else Model.load(given)


def _comparisons(model: Model, given: Any) -> dict[str, Comparison]:
    own = model.comparisons
    asked = own if given is None else parse_compare(given)
    if asked.keys() != own.keys() or not all(own[label].serves(asked[label]) for label in own):
        raise SpecError("compare differs from the comparisons that the model holds. Leave it out.")
    return {label: own[label].reading_as(asked[label]) for label in own}
