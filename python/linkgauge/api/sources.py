"""The options of several named sources, as `link_many` and a register take them."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from linkgauge.api.options import Derived, skipped_columns
from linkgauge.assess.review.decisions import Decisions
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.warnings import QualityWarning
from linkgauge.records.common_fields import common_fields
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.compare import ComparisonSpec
from linkgauge.spec.comparisons import Exact
from linkgauge.spec.options import Spec
from linkgauge.spec.sources import parse_sources, split_sources
from linkgauge.tables.read import Source, held, paths_of


class SourceOptions(TypedDict, total=False):
    """docs/many-files.md describes them."""

    id: str | Sequence[str] | None
    unique: Sequence[str] | bool | None
    compare: Mapping[str, ComparisonSpec] | None
    block: Sequence[Sequence[str]] | None
    derive: Derived | None
    missing: Mapping[str, Any] | None
    assumptions: Assumptions | Mapping[str, float] | None
    encoding: str | Sequence[str | None] | None
    known: Decisions | None
    seed: int | None
    threads: int | None
    progress: bool | None


class ManyOptions(SourceOptions, total=False):
    min_probability: float | None
    min_precision: float | None


def read_sources(
    verb: str, sources: Any, options: Mapping[str, Any]
) -> tuple[list[Source], Spec, dict[str, dict[str, Any]]]:
    """The tables, the spec, and each source's own options with what was chosen for it."""
    given, own = split_sources(sources, options := validate.Given(options))
    tables, warnings = [held(table, name) for name, table in given.items()], tuple[QualityWarning, ...]()
    if "compare" not in options:
        spec = parse_sources(verb, own, options | {"compare": {"any": Exact()}})
        found = common_fields(tables, spec.files, skipped_columns(spec, options), spec.seed)
        if found.ambiguous:
            raise SpecError(
                f"{'; '.join(found.ambiguous)}. Give the right one the same name in that source's derive, "
                "or give compare."
            )
        for each, id, derive in zip(own.values(), found.ids, found.derive, strict=True):
            derive = each.get("derive", {}) | derive | each.get("derive", {})
            each |= validate.Given({"id": id, "derive": derive or None})
        options, warnings = options | {"compare": found.compare}, found.warnings
    inputs = tuple(path for table in given.values() for path in paths_of(table))
    return (
        tables,
        dataclasses.replace(parse_sources(verb, own, options), warnings=warnings, inputs=inputs),
        own,
    )
