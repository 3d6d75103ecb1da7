"""The steps of a change to a register's records and units. Each runs inside its caller's transaction."""

import dataclasses
import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.api.result import ManyResult
from linkgauge.base.arrays import Integers, Mask, Rows
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Quality
from linkgauge.linkage.many import ManyLinkage
from linkgauge.model.intervals import lump_of
from linkgauge.model.partition import places_by_two
from linkgauge.register.baseline import shares_of
from linkgauge.register.change import Change
from linkgauge.register.coded import alike, stacked
from linkgauge.register.contents import HISTORY, Contents
from linkgauge.register.extracts import Extract, meanings_in, text_ids
from linkgauge.register.identity import named
from linkgauge.register.index import extend_indexes
from linkgauge.register.relinking import SPOKESMEN, Relinked, relink, rows_of_units
from linkgauge.tables.links import rows_of

NO_ROWS = np.zeros(0, np.uint32)
LINKS = {"source_a": str, "id_a": str, "source_b": str, "id_b": str, "weight": float, "probability": float}


@dataclass(frozen=True, eq=False)
class Edit:
    """What was done to the records, before any unit changed."""

    action: str
    source: int | None = None
    added: Rows = dataclasses.field(default_factory=NO_ROWS.copy)
    corrected: Rows = dataclasses.field(default_factory=NO_ROWS.copy)
    unchanged: int = 0
    removed: Integers = dataclasses.field(default_factory=NO_ROWS.copy)
    """The unit that each removed record had."""
    warnings: Sequence[QualityWarning] = ()

    @property
    def rows(self) -> Rows:
        return np.append(self.corrected, self.added)


def put_extract(contents: Contents, at: int, extract: Extract) -> Edit:
    ids, own = contents.ids(at), text_ids(extract.ids)
    known = ids.is_in(own.implode()).arg_true()
    rows = known.gather(rows_of(own, ids.gather(known)))
    is_new, old = rows.is_null().to_numpy(), rows.drop_nulls().to_numpy()
    given = contents.records(at, "given")
    before, after = alike(given[old], extract.given[~is_new])
    differs = (before.codes != after.codes).any(axis=1)
    added, corrected = np.arange(len(ids), len(ids) + is_new.sum(), dtype=np.uint32), old[differs]
    edit = Edit("add", at, added, corrected, int((~differs).sum()), warnings=extract.warnings)
    if not len(edit.rows):
        return edit
    forms = {}
    for form, stored, new in (("given", given, extract.given), ("read", contents.records(at), extract.read)):
        forms[form] = stacked(stored, new[is_new])
        forms[form].codes[corrected] = new[~is_new][differs].widened(forms[form].widths).codes
    contents.put_source(at, extract.source)
    contents.put_records(at, pl.concat([ids, own.filter(is_new)], rechunk=False), **forms)
    contents.put_units(at, np.append(contents.units(at), np.zeros(len(added), int)))
    contents.put_dictionaries(extract.dictionaries)
    meanings = pl.concat([contents.meanings(at), meanings_in(extract.given, extract.read)])
    contents.put_meanings(at, meanings.unique(["label", "given"], keep="first", maintain_order=True))
    contents.store.write("listed", sorted({*contents.listed, *extract.listed}))
    if len(corrected):
        _forget_values(contents)
    else:
        extend_indexes(contents, at, len(ids))
    return edit


def take_out(contents: Contents, at: int, gone: Mask) -> Edit:
    units = contents.units(at)
    if gone.any():
        forms = {form: contents.records(at, form)[~gone] for form in ("given", "read")}
        contents.put_records(at, contents.ids(at).filter(~gone), **forms)
        contents.put_units(at, units[~gone])
        _forget_values(contents)
    return Edit("remove", at, removed=units[gone])


def _forget_values(contents: Contents) -> None:
    """Those that no record holds any more, with all that was known of them."""
    sources = range(len(contents.sources))
    dictionaries = contents.dictionaries.held_by(
        [contents.records(x, y) for x in sources for y in ("given", "read")]
    )
    contents.put_dictionaries(dictionaries)
    known = {label: np.append(True, dictionaries.of(label).is_not_null()) for label in contents.comparisons}
    for label, kept in known.items():
        held, rarity = contents.frequencies(label)
        contents.put_frequencies(label, held * kept[: len(held)], rarity * kept[: len(held)])
    contents.store.forget_cached()
    for source in sources:
        table = contents.meanings(source)
        contents.put_meanings(
            source,
            table.filter(pl.Series([known[x][[y, z]].all() for x, y, z in table.rows()], dtype=pl.Boolean)),
        )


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
    at, baseline, sources = edit.source or 0, contents.baseline, range(len(contents.sources))
    if not len(edit.rows) + len(edit.removed):
        at = 0  # An empty extract makes no new source.
    loosened = np.append(edit.removed, contents.units(at)[edit.corrected]).astype(int)
    free: dict[int, Integers] = {
        x: np.flatnonzero(rows_of_units(contents.units(x), loosened)) if len(loosened) else NO_ROWS
        for x in sources
    }
    free[at] = np.append(free[at], edit.added)
    found = relink(contents, {x: rows.astype(np.uint32) for x, rows in free.items() if len(rows)})

    source, row = (found.members[name].to_numpy() for name in ("source", "row"))
    is_own, (a, b) = (source == at) & np.isin(row, edit.rows), (found.links[end].to_numpy() for end in "ab")
    theirs = is_own[a] | is_own[b]
    a, b, probability = a[theirs], b[theirs], found.links["probability"].to_numpy()[theirs]
    linked = int(is_own[np.union1d(a, b)].sum())
    shares = shares_of(contents.records(at)[edit.rows], linked, found.equal.filter(theirs))
    drift = list(baseline.drift(at, contents.names[at], shares))
    contents.store.write("drift", [*contents.store.read("drift"), *drift])
    by_two = {two: probability[own] for two, own in places_by_two(source, a, b).items()}
    gauge = baseline.gauge(by_two, lump_of(a, b), trusted=baseline.knows(at) and not drift)
    due = baseline.outgrown(sum(len(contents.units(x)) for x in sources), contents.names)
    share = shares.linked[0] if len(edit.rows) else None
    quality = Quality.of(gauge, len(a), float(probability.sum()), [share], [*edit.warnings, *drift, *due])
    return _settled(contents, edit, found.members, _links(contents, found, theirs), quality, None)


def _links(contents: Contents, found: Relinked, chosen: Mask) -> pl.DataFrame:
    links, members = found.links.filter(chosen), with_ids(contents, found.members).select("source", "id")
    ends = (members[links[end]].rename(f"{{}}_{end}".format) for end in "ab")
    return pl.DataFrame([x for table in (*ends, links) for x in table]).select(*LINKS)


def with_ids(contents: Contents, table: pl.DataFrame) -> pl.DataFrame:
    """From the numbers of the sources and their rows, in a table that is in order of source."""
    ids = [
        contents.ids(at).gather(table.filter(source=at)["row"])
        for at in table["source"].unique(maintain_order=True)
    ]
    names = pl.Series(contents.names).gather(table["source"])
    return table.with_columns(
        source=names, id=as_given(contents, pl.concat([pl.Series("id", [], pl.String), *ids]))
    )


def as_given(contents: Contents, ids: pl.Series) -> pl.Series:
    """Whole numbers, if the ids of every source are."""
    return ids.cast(pl.Int64) if all(source.numbered for source in contents.sources) else ids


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
        for at in range(len(contents.sources)):
            units = contents.units(at)
            rows = np.flatnonzero(rows_of_units(units, large["unit"].to_numpy())).astype(np.uint32)
            tables.append(
                pl.DataFrame({"source": np.full(len(rows), at), "row": rows, "unit": units[rows]}).join(
                    large, "unit"
                )
            )
    return pl.concat(tables).unique(["source", "row"], keep="first").sort("source", "row")
