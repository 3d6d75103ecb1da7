"""Makes a linkage obey its reviewers: accepted pairs are linked, and rejected ones never are."""

import dataclasses
import math
from typing import Any

import numpy as np
import polars as pl

from linkgauge.assess.review.contradictions import check_pairs, check_units
from linkgauge.assess.review.decisions import IS_SAMPLED, QUEUE, verdicts
from linkgauge.assess.review.teaching import Candidates, chance, log_odds, taught
from linkgauge.base import _core
from linkgauge.base.arrays import Bits, Floats, Mask
from linkgauge.base.estimate import Estimate
from linkgauge.base.memory import most_pairs
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.choosing import JUST_BELOW_ONE
from linkgauge.linkage.linkage import AnyLinkage, Linkage
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.source_pairs import SourcePair
from linkgauge.model.constants import MOST_LOG, NONE, REFUSED
from linkgauge.model.gauge import Gauge, spanning
from linkgauge.model.intervals import is_wide
from linkgauge.model.partition import places_by_two, places_in
from linkgauge.tables.links import undirected

REPEATS = (
    "{:,} of the accepted pairs show that a file repeats a unit which it should hold once. "
    "Each such unit is linked by its likeliest accepted pair."
)


def with_decisions(linkage: AnyLinkage, decisions: pl.DataFrame) -> AnyLinkage:
    """These are all the decisions, so it starts from the linkage before any."""
    before = linkage.undecided or linkage
    found, repeats = _without_repeats(before, decisions)
    check_pairs(found, before.exclusive, before.named)
    found = found.drop_nulls("match").drop("conflict")
    if before.one_file:
        check_units(found, places_of(before), before.named)
    ranked = (undirected(before.ranked) if before.one_file else before.ranked).drop("pattern", strict=False)
    pairs = ranked.join(found, ["a", "b"], "left", maintain_order="left")
    # Where a file repeats units, a runner-up may be the same unit and still no link.
    repeating = any(warning.cause == "repeated_units" for warning in before.warnings)
    lessons = pairs.with_row_index().drop_nulls("match").filter(pl.col("assigned") | (not repeating))
    shifts = taught(Candidates(before), lessons["index"].to_numpy(), lessons["match"].to_numpy())

    # An accepted pair may never have been a candidate.
    others = (
        found.filter("match").join(ranked, ["a", "b"], "anti").with_columns(assigned=False, probability=0.0)
    )
    pairs, shifts = pl.concat([pairs, others], how="diagonal"), np.pad(shifts, ((0, 0), (0, others.height)))
    learnt = _updated(pairs, np.exp(shifts[0].clip(-MOST_LOG, MOST_LOG)), before.exclusive)
    new = np.vstack(
        [learnt, np.where(pairs["match"].is_null(), chance(log_odds(learnt) + shifts[1:]), learnt)]
    )
    choose = _clustered if before.one_file else _assigned
    table, views = choose(before, pairs, new, found.filter(~pl.col("match")))
    table = table.with_columns(probability=views[0]).select(ranked.columns)
    warnings = (
        *before.warnings,
        *[QualityWarning("repeated_units", REPEATS.format(repeats))] * bool(repeats),
    )
    gauge = _gauge(before.gauge, ranked, table, views)
    changes: dict[str, Any] = (
        {"parts": _parts(before, table, views)} if isinstance(before, ManyLinkage) else {}
    )
    after = dataclasses.replace(
        linkage,
        ranked=table,
        gauge=gauge,
        warnings=warnings,
        decisions=decisions,
        undecided=before,
        **changes,
    )
    if not is_wide(after.gauge, after.linked.height, float(after.linked["probability"].sum())):
        return dataclasses.replace(
            after, warnings=tuple(x for x in after.warnings if x.cause != "weak_fields")
        )
    return after


def _without_repeats(linkage: Linkage, decisions: pl.DataFrame) -> tuple[pl.DataFrame, int]:
    """Our own draws may show a reviewer two records of one unit, in a file that should hold it once.

    To accept both is then no mistake. The less likely pair counts as undecided.
    """
    found, drawn = (
        verdicts(decisions),
        decisions.filter(IS_SAMPLED | (pl.col("batch") == QUEUE), decision="yes"),
    )
    pairs = found.filter("match").join(drawn, ["a", "b"], "semi")
    pairs = (undirected(linkage.ranked) if linkage.one_file else linkage.ranked).join(
        pairs, ["a", "b"], "semi", maintain_order="left"
    )
    a, b = (pairs[end].to_numpy() for end in "ab")
    if linkage.one_file:
        x, y, _ = _core.rejoin([a, b], [a[:0], b[:0]], places_of(linkage), most_pairs())
        kept = pl.DataFrame({"a": x, "b": y})
    else:
        kept = pairs[_core.assign_greedy(a, b, -np.arange(len(a), dtype=float), linkage.exclusive, 0)]
    repeats = pairs.join(kept, ["a", "b"], "anti")
    return found.join(repeats, ["a", "b"], "anti", maintain_order="left"), repeats.height


def places_of(linkage: Linkage) -> Bits:
    if isinstance(linkage, ManyLinkage):
        return places_in(linkage.unique, linkage.source)
    return np.zeros(len(linkage.ids[0]), np.uint64)


def _updated(pairs: pl.DataFrame, factor: Floats, exclusive: tuple[bool, bool]) -> Floats:
    """Each pair's odds are multiplied by its factor. A record with one partner shares its chances anew."""
    accepted, rejected = (pairs["match"].eq_missing(x).to_numpy() for x in (True, False))
    probability = pairs["probability"].to_numpy()
    claim = probability * factor * ~rejected
    alone = 1 - probability + claim
    updated = claim / alone
    for rows in (pairs[end].to_numpy() for end, one in zip("ab", exclusive, strict=True) if one):
        everyone = np.maximum(1 - np.bincount(rows, probability), NONE) + np.bincount(rows, claim)
        updated = updated * alone / everyone[rows] * (np.bincount(rows, accepted) == 0)[rows]
    for rows in (pairs[end].to_numpy() for end, one in zip("ab", exclusive, strict=True) if one):
        updated = updated / np.maximum(np.bincount(rows, updated), 1)[rows]
    return np.where(accepted, 1, np.minimum(updated, JUST_BELOW_ONE))


def _eligible(linkage: Linkage, pairs: pl.DataFrame, probability: Floats) -> Mask:
    """The pairs that could be links. Those that passes or another tool chose gain only the accepted ones."""
    # Within one file the assigned pairs hold every plausible merge, and others would chain clusters.
    by_model = not (linkage.settings["verb"] == "audit" or "passes" in linkage.tables or linkage.one_file)
    risen = (probability > 1 / 2) & (pairs["probability"].to_numpy() <= 1 / 2) & by_model
    return pairs.select(pl.coalesce("match", pl.col("assigned") | pl.Series(risen))).to_series().to_numpy()


def _assigned(
    linkage: Linkage, pairs: pl.DataFrame, views: Floats, _rejected: pl.DataFrame
) -> tuple[pl.DataFrame, Floats]:
    eligible = np.flatnonzero(_eligible(linkage, pairs, views[0]) & (views[0] > 0))
    a, b = (pairs[end].to_numpy()[eligible] for end in "ab")
    # An audit's links need not be one to one.
    exclusive = (False, False) if linkage.settings["verb"] == "audit" else linkage.exclusive
    assigned = np.zeros(pairs.height, bool)
    assigned[eligible[_core.assign_greedy(a, b, views[0, eligible], exclusive, linkage.settings["seed"])]] = (
        True
    )
    order = np.lexsort((-views[0], ~assigned))
    return pairs.with_columns(assigned=assigned)[order], views[:, order]


def _clustered(
    linkage: Linkage, pairs: pl.DataFrame, views: Floats, rejected: pl.DataFrame
) -> tuple[pl.DataFrame, Floats]:
    """Groups merge again, likeliest first, so a rejected pair breaks the weakest merge between them."""
    edges = np.flatnonzero(_eligible(linkage, pairs, views[0]))
    edges = edges[np.lexsort((-pairs["weight"].fill_null(0).to_numpy()[edges], -views[0, edges]))]
    ends, apart = ([table[end].to_numpy() for end in "ab"] for table in (pairs[edges], rejected))
    a, b, edge = _core.rejoin(ends, apart, places_of(linkage), most_pairs())
    inside, known = pl.DataFrame({"a": a, "b": b}), pairs.with_row_index("row")
    rest = known.join(inside, ["a", "b"], "anti")
    # Others' pairs keep these apart.
    most = np.where(rest["assigned"].to_numpy() | (views[0, rest["row"]] > 1 / 2), REFUSED, 1)
    theirs = np.minimum(views[:, rest["row"]], most)
    order = np.argsort(-theirs[0], kind="stable")
    inside = inside.join(known, ["a", "b"], "left", maintain_order="left").with_columns(assigned=True)
    table = pl.concat([inside, rest[order].with_columns(assigned=False)], how="diagonal")
    return table, np.hstack([views[:, edges[edge]], theirs[:, order]])


def _gauge(before: Gauge, old: pl.DataFrame, new: pl.DataFrame, views: Floats) -> Gauge:
    """Decisions change the matches among the candidates. They say nothing of those that were never seen."""
    linked = old.filter("assigned", pl.col("probability") > 1 / 2)["probability"]
    links, right, (count, low, high) = len(linked), float(linked.sum()), dataclasses.astuple(before.matches)
    gained, assigned = (
        float(new["probability"].sum()) - float(old["probability"].sum()),
        new["assigned"].to_numpy(),
    )
    found = views[:, assigned] @ (views[0, assigned] > 1 / 2)
    matches = max(count + gained, float(found[0]))
    if not before.rivals:
        return dataclasses.replace(
            before, matches=Estimate(matches, max(low + gained, 0), max(high + gained, high, matches))
        )
    missed = np.array(
        [count - right, *(x.matches - (links and x.right(links, right)) for x in before.rivals)]
    ).clip(0)
    now = matches - found[0]
    missed = np.maximum(missed + now - missed[0], missed * min(now / (missed[0] + NONE), 1))
    return spanning(views[:, assigned], found + missed, before.lump, math.inf)


def _parts(before: ManyLinkage, new: pl.DataFrame, views: Floats) -> tuple[SourcePair, ...]:
    """Each two sources take their share of what all learnt."""
    then, now = (
        places_by_two(before.source, x["a"].to_numpy(), x["b"].to_numpy()) for x in (before.ranked, new)
    )
    parts = []
    for part in before.parts:
        was, own = (places.get(part.two, np.zeros(0, int)) for places in (then, now))
        parts.append(
            dataclasses.replace(part, gauge=_gauge(part.gauge, before.ranked[was], new[own], views[:, own]))
        )
    return tuple(parts)
