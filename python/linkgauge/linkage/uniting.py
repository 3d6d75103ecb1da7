"""Links several sources: makes one set of units of their pairs, and judges it for each two and for all."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from linkgauge.base.arrays import Floats, Integers, Rows
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.choosing import JUST_BELOW_ONE
from linkgauge.linkage.linkage import inputs_of
from linkgauge.linkage.many import ManyLinkage, stacked_ids
from linkgauge.linkage.opinions import VIEWS, Opinions, Verdict, pooling_adds_nothing, verdict_of
from linkgauge.linkage.source_pairs import SourcePair, title_of, twos_of
from linkgauge.model.decision import Decision
from linkgauge.model.gauge import Gauge, spanning
from linkgauge.model.intervals import is_wide, lump_of
from linkgauge.model.partition import Two, places_by_two
from linkgauge.records.field import Field
from linkgauge.records.files import File
from linkgauge.records.records import Records, pair_count
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.options import Cut, Spec

MOST_NAMED = 3
"""How many pairs of sources a warning names."""
NO_MODEL = (
    "They have too few records, fields or alike pairs for a model, so any number of matches may be missed."
)


def united(records: Records, spec: Spec, opinions: Opinions) -> ManyLinkage:
    names, unique = (tuple(getattr(x.spec, name) for x in records.files) for name in ("name", "unique"))
    decided = [opinions.partition.decide(log_odds) for log_odds in opinions.log_odds]
    parts, gauge = _judged(records, opinions, decided, spec.assumptions or Assumptions())
    return ManyLinkage(
        model=opinions.pooled.model,
        ranked=_ranked(records, decided[0][0], opinions),
        ids=(stacked_ids(records.ids),),
        gauge=gauge,
        cut=Cut(0.5) if spec.cut == Cut() else spec.cut,
        warnings=(
            *records.warnings,
            *lacking_fields(records.files, records.fields),
            *_gathered_warnings(parts, names),
        ),
        settings=spec.settings,
        checks={},
        tables={},
        names=names,
        unique=unique,
        sizes=tuple(map(len, records.files)),
        parts=tuple(parts),
        read=records.files,
        paths=spec.inputs,
        inputs=inputs_of(records),
    )


def _ranked(records: Records, decision: Decision, opinions: Opinions) -> pl.DataFrame:
    rows = np.concatenate([x.order + start for x, start in zip(records.files, records.starts, strict=False)])
    plain = opinions.partition.plain.only(range(records.compared))
    pairs = plain.compare(decision.a, decision.b)
    columns = {
        "a": rows[decision.a],
        "b": rows[decision.b],
        "weight": plain.weights(pairs),
        "probability": decision.probability * JUST_BELOW_ONE,
        "pattern": pairs.patterns[:, : records.compared].take(pairs.pattern, axis=0),
        "assigned": np.arange(len(decision.a)) < len(decision.assigned),
    }
    return pl.DataFrame(columns).sort("assigned", "probability", descending=True, maintain_order=True)


def _judged(
    records: Records, opinions: Opinions, decided: Sequence[tuple[Decision, Floats]], assumed: Assumptions
) -> tuple[list[SourcePair], Gauge]:
    """The views of each two sources are those of `VIEWS`, and then that of the checks."""
    (decision, _), source, pooled = decided[0], opinions.partition.source, verdict_of(opinions.pooled)
    a, b = decision.a[decision.assigned], decision.b[decision.assigned]
    probability = np.array([decision.probability[decision.assigned]] * (len(VIEWS) + 1))
    probability[1:-1] = [x.probability_of(a, b) for x, _ in decided[1:]]
    seen = [_sums_by_two(source, x.a, x.b, adds) for x, adds in decided]
    linked, by_two, shares = probability[0] > 1 / 2, places_by_two(source, a, b), _pooled_matches(opinions)
    missed = np.array([x.missed for x in (assumed, *assumed.rivals())])
    parts, total, most = [], np.zeros(len(probability)), 0.0
    for two in twos_of(opinions.partition.unique):
        own, alone = by_two.get(two, np.zeros(0, int)), opinions.verdicts.get(two)
        alone, links, limit = (
            alone if alone and alone.gauge.trusted else None,
            own[linked[own]],
            _most(records, two),
        )
        probability[-1, own] *= _past_checks(alone or pooled)
        right = probability[:, links].sum(axis=1)
        counts = [_matches(alone) if alone else np.array([0, 0, max(len(records.files[x]) for x in two)])]
        counts += [] if shares is None else [shares.get(two, np.zeros(len(VIEWS)))]
        unlinked = np.maximum([x.get(two, 0) for x in seen] - right[:-1], 0) * missed
        matches = _all_matches(np.array(counts), right, unlinked).clip(0, limit)
        gauge = spanning(probability[:, own], matches, lump_of(a[links], b[links]), limit)
        if alone:
            wide = is_wide(gauge, len(links), right[0])
            warnings = tuple(x for x in alone.warnings if wide or x.cause != "weak_fields")
        else:
            warnings = (QualityWarning("too_little_data", NO_MODEL),) * bool(limit)
        parts.append(SourcePair(two, alone.model if alone else None, gauge, warnings))
        total, most = total + matches, most + limit
    # A source may be less unique than it is said to be.
    repeats = sum(x[0] for two, x in (shares or {}).items() if two not in {part.two for part in parts})
    total[VIEWS.index("lenient")] += repeats
    return parts, spanning(probability, total, lump_of(a[linked], b[linked]), most + repeats)


def _all_matches(counts: Floats, right: Floats, unlinked: Floats) -> Floats:
    """Per view, from each model's count. Neither can know of all that a third source brought to light."""
    assumed, strict, lenient = np.maximum(counts, right[:-1] + unlinked * [1, 0, 1]).T
    return np.array([assumed.mean(), strict.min(), lenient.max(), assumed.mean() - (right[0] - right[-1])])


def _pooled_matches(opinions: Opinions) -> dict[Two, Floats] | None:
    """The pooled model's matches in each view, shared out as those that it sees are."""
    fit, partition = opinions.pooled, opinions.partition
    if not fit.gauge.trusted or pooling_adds_nothing(opinions.verdicts, partition.unique):
        return None
    a, b = opinions.rows[fit.candidates.a], opinions.rows[fit.candidates.b]
    seen = _sums_by_two(partition.source, np.minimum(a, b), np.maximum(a, b), fit.probability)
    return {two: _matches(verdict_of(fit)) * x / sum(seen.values()) for two, x in seen.items()}


def _sums_by_two(source: Integers, a: Rows, b: Rows, values: Floats) -> dict[Two, float]:
    return {two: float(values[own].sum()) for two, own in places_by_two(source, a, b).items()}


def _matches(verdict: Verdict) -> Floats:
    """Per view."""
    rivals = verdict.gauge.rivals[: len(VIEWS) - 1]
    return np.array([verdict.gauge.matches.estimate, *(rival.matches for rival in rivals)])


def _past_checks(verdict: Verdict) -> float:
    """The share of its right links that no check doubts."""
    checks, (*_, links, right) = verdict.gauge.rivals[len(VIEWS) - 1 :], verdict
    return min([float(verdict.gauge.trusted), *(check.right(links, right) / right for check in checks)])


def _most(records: Records, two: Two) -> float:
    first, second = (records.files[x] for x in two)
    pairs = pair_count(first.order, None if first is second else second.order)
    return min([pairs, *(len(own) for own, other in ((first, second), (second, first)) if other.spec.unique)])


def lacking_fields(files: Sequence[File], fields: Sequence[Field]) -> Iterator[QualityWarning]:
    for at, file in enumerate(files):
        lacking = [repr(field.label) for field in fields if not field.counts[at, 1:].any()]
        if not len(file):
            yield QualityWarning("empty_file", f"The source {file.spec.name!r} has no records.")
        elif lacking:
            text = (
                f"The source {file.spec.name!r} has no values of {', '.join(lacking)}. If it holds them "
                "under another name, give that in its `derive`."
            )
            yield QualityWarning("uninformative_field", text)


def _gathered_warnings(parts: Sequence[SourcePair], names: Sequence[str]) -> Iterator[QualityWarning]:
    """One for each cause, with the first pair's text. Each pair keeps its own."""
    by_cause = defaultdict[str, dict[str, QualityWarning]](dict)
    for part in parts:
        for warning in part.warnings:
            by_cause[warning.cause].setdefault(title_of(part.two, names), warning)
    by_cause.pop("uninformative_field", None)
    for found in by_cause.values():
        (title, first), *others = found.items()
        named = [name for name, _ in others[:MOST_NAMED]] + ["others"] * (len(others) > MOST_NAMED)
        likewise = f" Likewise: {'; '.join(named)}." * bool(others)
        yield QualityWarning(
            first.cause, *(f"Sources ({title}): {x}{likewise}" for x in (first, first.public))
        )
