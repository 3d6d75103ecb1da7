"""Settles the units after an edit, by a new fit or under the frozen model, and says what changed."""

import dataclasses
import datetime

import numpy as np
import polars as pl

from linkgauge.api.result import ManyResult
from linkgauge.base.arrays import Mask
from linkgauge.linkage.linkage import Quality
from linkgauge.linkage.many import ManyLinkage
from linkgauge.model.intervals import lump_of
from linkgauge.model.partition import places_by_two
from linkgauge.register.change import Change
from linkgauge.register.coded import Coded
from linkgauge.register.contents import HISTORY, Contents
from linkgauge.register.drift import drift, shares_of
from linkgauge.register.editing import Edit
from linkgauge.register.identity import named
from linkgauge.register.relinking import NO_ROWS, SPOKESMEN, Relinked, members_of, relink
from linkgauge.spec.kinds import BirthDate
from linkgauge.tables.links import with_names

LINKS = {"source_a": str, "id_a": str, "source_b": str, "id_b": str, "weight": float, "probability": float}


def after_fit(contents: Contents, edit: Edit, linkage: ManyLinkage) -> Change:
    sizes = linkage.sizes
    members = {
        "source": linkage.source.astype(int),
        "row": np.concatenate([np.arange(size, dtype=np.uint32) for size in sizes]),
        "unit": np.concatenate([np.resize(contents.units(x), size) for x, size in enumerate(sizes)]),
        "cluster": linkage.units,
    }
    quality = dataclasses.replace(linkage.quality, warnings=(*edit.warnings, *linkage.warnings))
    links = pl.DataFrame(schema=LINKS)
    if len(edit.rows):
        rows = pl.Series(edit.rows + sum(sizes[: edit.source])).implode()
        theirs = linkage.linked.select(pl.any_horizontal(pl.col("a", "b").is_in(rows))).to_series()
        links = linkage.links.filter(theirs)
    return _settled(contents, edit, pl.DataFrame(members), links, quality, ManyResult(linkage))


def under_frozen_model(contents: Contents, edit: Edit) -> Change:
    """A record that is removed or corrected may have held its unit together, so the others are freed."""
    at, baseline = edit.source or 0, contents.baseline
    free = members_of(
        contents,
        np.concatenate([edit.removed, edit.loosened, contents.units(at)[edit.corrected]]).astype(int),
    )
    found = relink(
        contents, free | {at: np.append(free.get(at, NO_ROWS), edit.added)} if len(edit.added) else free
    )

    source, row = (found.members[name].to_numpy() for name in ("source", "row"))
    is_own, (a, b) = (source == at) & np.isin(row, edit.rows), (found.links[end].to_numpy() for end in "ab")
    theirs = is_own[a] | is_own[b]
    a, b, probability = a[theirs], b[theirs], found.links["probability"].to_numpy()[theirs]
    linked = np.isin(edit.rows, row[np.union1d(a, b)][is_own[np.union1d(a, b)]])
    records, ends = contents.records(at)[edit.rows], (found.records[a], found.records[b])
    shares = shares_of(
        records, linked[~_newborn(contents, records)], ends, found.members["cluster"].to_numpy()[a]
    )
    usual = baseline.shares[at : at + 1]
    drifted = list(
        drift(contents.names[at], shares, usual or baseline.shares, contents.comparisons, own=bool(usual))
    )
    contents.store.write("drift", [*contents.store.read("drift"), *drifted])
    by_two = {two: probability[own] for two, own in places_by_two(source, a, b).items()}
    gauge = baseline.gauge(by_two, lump_of(a, b), trusted=baseline.knows(at) and not drifted)
    due = baseline.outgrown(contents.sizes)
    share = float(linked.mean()) if len(edit.rows) else None
    quality = Quality.of(gauge, len(a), float(probability.sum()), [share], [*edit.warnings, *drifted, *due])
    return _settled(contents, edit, found.members, _links(contents, found, theirs), quality, None)


def _newborn(contents: Contents, records: Coded) -> Mask:
    """Born after nearly all whom the last fit saw, and so without earlier records."""
    born = np.zeros(len(records), bool)
    for label in (x for x, each in contents.comparisons.items() if isinstance(each, BirthDate)):
        later = contents.dictionaries.of(label) > contents.corpus(label).quantile(0.99)
        born |= np.append(False, later.fill_null(False))[records.of(label)[:, 0]]
    return born


def _links(contents: Contents, found: Relinked, chosen: Mask) -> pl.DataFrame:
    members = with_ids(contents, found.members).select("source", "id")
    return with_names(found.links.filter(chosen), members, members)


def with_ids(contents: Contents, table: pl.DataFrame) -> pl.DataFrame:
    """From the numbers of the sources and their rows, in a table that is in order of source."""
    ids = [
        contents.ids(at).gather(table.filter(source=at)["row"])
        for at in table["source"].unique(maintain_order=True)
    ]
    names = pl.Series(contents.names).gather(table["source"])
    table = table.with_columns(source=names, id=pl.concat([pl.Series("id", [], pl.String), *ids]))
    return table.with_columns(contents.as_given(pl.col("id")))


def _settled(
    contents: Contents,
    edit: Edit,
    members: pl.DataFrame,
    links: pl.DataFrame,
    quality: Quality,
    result: ManyResult | None,
) -> Change:
    """Gives the new clusters their ids, and writes the history."""
    own = pl.col("source") == (-1 if edit.source is None else edit.source)
    corrected = own & pl.col("row").is_in(pl.Series(edit.corrected).implode())
    members = _whole_units(contents, members) if result is None else members
    next_id, number = contents.store.read("next") or (1, 1)
    # A corrected record may be another person's after all, so the id stays with the others.
    found = named(members.with_columns(claim=pl.when(corrected).then(0.5).otherwise(1.0)), next_id)
    members = members.rename({"unit": "before"}).with_columns(unit=found.units)
    moved = members.filter((pl.col("unit") != pl.col("before")) | corrected).sort("source", "row")
    for at in range(len(contents.sources)) if result else moved["source"].unique():
        units, theirs = np.resize(contents.units(at), len(contents.ids(at))), moved.filter(source=at)
        units[theirs["row"]] = theirs["unit"]
        contents.put_units(at, units)
    gone = pl.Series("unit", np.setdiff1d(edit.removed, members["before"]), pl.Int64).to_frame()
    events = pl.concat(
        [found.events, gone.with_columns(event=pl.lit("removed"), records=pl.lit(0, pl.Int64))],
        how="diagonal",
    )
    about = {
        "change": number,
        "time": datetime.datetime.now(datetime.UTC),
        "action": edit.action,
        "source": None if edit.source is None else contents.names[edit.source],
    }
    history = events.with_columns(pl.lit(x, HISTORY[name]).alias(name) for name, x in about.items()).select(
        *HISTORY
    )
    if moved.height or history.height:
        contents.add_history(history)
        contents.store.write("next", [next_id + found.started, number + 1])
    changed = with_ids(contents, moved).select("source", "id", "unit", pl.col("before").replace(0, None))
    counts = len(edit.added), len(edit.corrected), edit.unchanged, len(edit.removed)
    return Change(*counts, found.started, changed, history, links, quality, result)


def _whole_units(contents: Contents, members: pl.DataFrame) -> pl.DataFrame:
    """With the records of large units that others spoke for."""
    large = members.filter(~pl.col("free")).group_by("unit").agg(pl.len(), pl.first("cluster"))
    tables = [members.select("source", "row", "unit", "cluster")]
    if (large := large.filter(pl.col("len") >= SPOKESMEN).drop("len")).height:
        for at, rows in members_of(contents, large["unit"].to_numpy()).items():
            columns = {"source": np.full(len(rows), at), "row": rows, "unit": contents.units(at)[rows]}
            tables.append(pl.DataFrame(columns).join(large, "unit"))
    return pl.concat(tables).unique(["source", "row"], keep="first").sort("source", "row")
