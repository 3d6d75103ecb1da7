"""Linkage errors from link counts, for a fitted job or straight from the files."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np
import polars as pl

from linkgauge.assess.counts import rules
from linkgauge.assess.counts.doubts import Doubt, ModelView, doubts_of, widened
from linkgauge.assess.counts.figures import Figures, Group, LinkCounts, combined, figures
from linkgauge.assess.counts.rules import Counted, LinkRule, RuleSpec
from linkgauge.assess.counts.strata import Strata, one_stratum, strata_by_column, strata_by_frequency
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.base.threads import using_threads
from linkgauge.base.warnings import QualityWarning
from linkgauge.estimators.exposure import TrueLinks, fit_exposure
from linkgauge.estimators.link_counts import CRITERIA, LinkCountFit, fit_link_counts, mixture_sizes
from linkgauge.linkage.linkage import Linkage
from linkgauge.linkage.passes import pass_scorer
from linkgauge.records.encode import encode
from linkgauge.records.records import Records
from linkgauge.spec.comparisons import Comparison, Exact, Levels
from linkgauge.spec.levels import Equal, Level
from linkgauge.spec.options import Spec, parse_spec
from linkgauge.spec.passes import WeightPass
from linkgauge.tables.read import Source

METHODS = ("exposure", "mixture")
READING = ("id", "compare", "derive", "derive_a", "derive_b", "missing", "encoding", "threads", "progress")
QUICK_PAIRS = 5_000_000_000
"""The exposure method is the default only if counting each part of the rule compares no more pairs."""
LAX_BLOCKING = 3.0
"""With more links per record, blocking rules are not the default rule: chance would drown the true link."""
LARGE_UNITS = 0.1
"""The share of duplicated records with several duplicates, past which units are not pairs."""
Pool: TypeAlias = Callable[[Sequence[int]], Group]
"""Gives the estimate for some strata together."""


class CountOptions(TypedDict, total=False):
    """docs/link-counts.md describes them."""

    method: str | None
    strata: str | None
    frequency_strata: str | None
    frequencies: Source | Mapping[str, float] | None
    duplicate_rate: float | None
    overlap: float | None
    recall: float | None
    components: int | Sequence[int] | None
    criterion: str | None


@dataclass(frozen=True)
class _Request:
    method: str | None
    column: str | None
    frequency_of: str | None
    frequencies: Source | Mapping[str, float] | None
    rate: float | None
    """The duplicate rate, or for two files the overlap."""
    recall: float | None
    mixture: dict[str, Any]
    large_units: bool = False
    """Whether the job's model finds that units often have three or more records."""
    view: ModelView | None = None


def link_counts(
    a: Source, b: Source | None = None, *, rule: RuleSpec | None = None, **options: Any
) -> LinkCounts:
    """Estimate the precision and recall of a linking rule from how many links each record has.

    `rule` is a key (`["surname", "birth_date"]`), a list of keys of which any may agree, or the level that
    each field must reach (`{"surname": "near", "birth_date": "equal"}`). No model of the fields is fitted.
    The options are those of `Result.link_counts`, and those of `link` that say how to read the files.
    """
    validate.known_options("link_counts", options, [*CountOptions.__annotations__, *READING])
    sources = [a] if b is None else [a, b]
    request = _request(options, len(sources))
    if isinstance(rule, WeightPass):
        raise SpecError("A weight rule needs a model. Run link or dedupe, then call result.link_counts.")
    parsed = None if rule is None else rules.parse_rule(rule)
    reading = {name: value for name, value in options.items() if name in READING and value is not None}
    if parsed is None and "compare" not in reading:
        raise SpecError('Give a rule, such as ["surname", "birth_date"].')
    implied: dict[str, Comparison] = {}
    if parsed:
        implied |= dict.fromkeys(parsed.names, Exact())
        implied |= {name: Levels([Equal(), x]) for name, x in parsed.levels if isinstance(x, Level)}
    if request.frequency_of:
        implied.setdefault(request.frequency_of, Exact())
    reading["compare"] = implied | validate.table("compare", reading.get("compare", {}))
    spec = parse_spec("link_counts", ["records"] if b is None else ["a", "b"], reading)
    with using_threads(spec.threads):
        records = encode(sources, spec)
        found = _by_rule(records, spec, parsed or rules.default_key(records), request)
    return dataclasses.replace(found, warnings=records.warnings + found.warnings)


def link_counts_of(
    linkage: Linkage, rule: RuleSpec | None = None, **options: Unpack[CountOptions]
) -> LinkCounts:
    validate.known_options("link_counts", options, CountOptions.__annotations__)
    fit, spec, records = linkage.job.fit, linkage.job.spec, linkage.job.records
    request = _request(options, len(records.files))
    if request.rate is None and request.recall is None:
        request = dataclasses.replace(request, rate=spec.overlap)
    if linkage.one_file:
        likely = fit.candidates[fit.probability > 0.5]
        partners = np.bincount(np.append(likely.a, likely.b))
        often = (partners > 1).sum() > LARGE_UNITS * (partners > 0).sum()
        request = dataclasses.replace(request, large_units=bool(often))
    with using_threads(spec.threads):
        if isinstance(rule, WeightPass):
            scorer = pass_scorer(linkage.job, rule)
            counted = rules.count_by_weight(scorer, rule, spec.progress)
            view = ModelView(fit, rules.meets_weight(scorer, rule, fit.candidates))
            request = dataclasses.replace(request, view=view)
            return _estimate(records, spec, str(rule), counted, None, request)
        chosen = LinkRule(tuple(map(records.labels_in, fit.pairs.rules)))
        if rule is None:
            links = None if linkage.one_file else rules.links_by_rule(records, chosen, spec.progress)
            if links is None or links.sum() > LAX_BLOCKING * len(links):
                chosen = rules.default_key(records)
        elif not (isinstance(rule, str) and rule == "block"):
            chosen = rules.parse_rule(rule)
        view = ModelView(fit, rules.meets_rule(records, chosen, fit.candidates))
        return _by_rule(records, spec, chosen, dataclasses.replace(request, view=view))


def _request(options: Mapping[str, Any], files: int) -> _Request:
    given = validate.Given(options)
    rate, other = ("duplicate_rate", "overlap") if files == 1 else ("overlap", "duplicate_rate")
    if other in given:
        raise SpecError(f"With {'one file' if files == 1 else 'two files'}, give {rate}, not {other}.")
    for first, second in ((rate, "recall"), ("strata", "frequency_strata")):
        if first in given and second in given:
            raise SpecError(f"Give {first} or {second}, not both.")
    if "frequencies" in given and "frequency_strata" not in given:
        raise SpecError("frequencies needs frequency_strata, the column whose values it holds.")
    mixture = {
        "components": given.checked("components", lambda _, value: mixture_sizes(value)),
        "criterion": given.checked("criterion", validate.choice, CRITERIA),
    }
    mixture = {name: value for name, value in mixture.items() if value is not None}
    method = given.checked("method", validate.choice, METHODS) or ("mixture" if mixture else None)
    if mixture and method != "mixture":
        raise SpecError('components and criterion belong to method="mixture".')
    return _Request(
        method=method,
        column=given.checked("strata", validate.text),
        frequency_of=given.checked("frequency_strata", validate.text),
        frequencies=given.get("frequencies"),
        rate=given.checked(rate, validate.number, 1e-12, 1),
        recall=given.checked("recall", validate.number, 1e-12, 1),
        mixture=mixture,
    )


def _by_rule(records: Records, spec: Spec, rule: LinkRule, request: _Request) -> LinkCounts:
    parts = None if request.method == "mixture" else rules.two_parts(records, rule)
    if parts and not request.method and any(rules.pairs_to_compare(records, x) > QUICK_PAIRS for x in parts):
        parts = None
    counted = rules.count_by_rule(records, rule, spec.progress)
    return _estimate(records, spec, str(rule), counted, parts, request)


def _estimate(
    records: Records,
    spec: Spec,
    rule: str,
    counted: Counted,
    parts: tuple[LinkRule, LinkRule] | None,
    request: _Request,
) -> LinkCounts:
    if request.method == "exposure" and not parts:
        raise SpecError(
            "The exposure method needs one file and a rule on two or more fields that must all agree. "
            'Use method="mixture".'
        )
    links, components = counted.links, counted.components
    strata = one_stratum(records)
    if request.column and len(links):
        strata = strata_by_column(records, request.column)
    elif request.frequency_of and len(links):
        strata = strata_by_frequency(records, request.frequency_of, counted, request.frequencies)
    labels = strata.labels.to_list()
    fits: dict[Any, LinkCountFit] = {}
    if parts and components is not None and len(links):
        first, second = (rules.links_by_rule(records, part, spec.progress) for part in parts)
        exposure = fit_exposure(links, first, second, len(links) - 1, components, strata.numbers)
        found: list[TrueLinks | LinkCountFit] = [exposure.by_stratum[n] for n in range(len(labels))]
        warnings = list(exposure.pool(range(len(labels))).warnings)

        def pool(numbers: Sequence[int]) -> Group:
            return _group(exposure.pool(numbers))
    else:
        fits = {
            label: fit_link_counts(
                links[strata.numbers == n], two_files=components is None, **request.mixture
            )
            for n, label in enumerate(labels)
        }
        found = list(fits.values())
        warnings = list(found[0].warnings) if len(found) == 1 else []

        def pool(numbers: Sequence[int]) -> Group:
            group = combined([_group(found[n]) for n in numbers])
            anything = dataclasses.replace(group.p_bar, low=0.0, high=group.mean_links)
            return (
                dataclasses.replace(group, p_bar=anything, identified=False) if request.large_units else group
            )

    for number, each in enumerate(found, start=1):
        warnings += [text.in_stratum(number) for text in each.warnings if text not in warnings]
    if request.large_units:
        effect = "the mixture takes true links for false ones" if fits else "only p-bar and precision hold"
        warnings.append(QualityWarning("large_units", f"Many units have three or more records, so {effect}."))
    # A model that the data cannot support has no opinion.
    view = request.view if request.view and request.view.fit.gauge.trusted else None
    doubts = doubts_of(pool(range(len(labels))), counted, view)
    warnings += [doubt.warning for doubt in doubts]
    figures_of = _applications(pool, strata, counted, request, doubts)
    whole = figures_of(range(len(labels)))
    if (whole.p_bar.low or 0) > (request.rate or request.recall or np.inf):
        known = "recall" if request.recall else "overlap" if components is None else "duplicate rate"
        text = f"There are more true links than the given {known} allows. Check it, and the rule."
        warnings.append(QualityWarning("overlap", text))
    file = records.files[0]
    in_order = np.empty_like(links)
    in_order[file.order] = links
    return LinkCounts(
        **vars(whole),
        rule=rule,
        method="mixture" if fits else "exposure",
        by_stratum={label: figures_of([n]) for n, label in enumerate(labels)},
        pooled=figures_of(strata.rare) if strata.rare else None,
        fits=fits,
        counts=pl.DataFrame({"id": file.ids, "links": in_order}),
        warnings=tuple(warnings),
    )


def _group(found: TrueLinks | LinkCountFit) -> Group:
    return Group(found.records, found.mean_links, found.p_bar, found.identified)


def _applications(
    pool: Pool, strata: Strata, counted: Counted, request: _Request, doubts: Sequence[Doubt]
) -> Callable[[Sequence[int]], Figures]:
    removed = None
    if (components := counted.components) is not None:
        # Each record of a component is as likely as any other to be the one that is kept.
        removed = np.bincount(strata.numbers, 1 - 1 / np.bincount(components)[components], len(strata.labels))

    def figures_of(numbers: Sequence[int]) -> Figures:
        dropped = None if removed is None else float(removed[list(numbers)].sum())
        group = pool(numbers)
        if doubts:
            group = widened(group, np.isin(strata.numbers, numbers), doubts)
        return figures(group, dropped, request.rate, request.recall)

    return figures_of
