"""Changes a register's records. Their units are settled afterwards, in the same transaction."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from linkgauge.base.arrays import Integers, Mask, Rows
from linkgauge.base.errors import InputError
from linkgauge.base.warnings import QualityWarning
from linkgauge.register.coded import Coded, alike, stacked
from linkgauge.register.contents import Contents
from linkgauge.register.decisions import forget_decisions
from linkgauge.register.extracts import Extract, meanings_in, text_ids
from linkgauge.register.index import extend_indexes
from linkgauge.register.relinking import NO_ROWS
from linkgauge.tables.links import rows_of

FEWEST_REPLACED = 4
"""So few records that change wholly are taken for corrections."""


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
    loosened: Integers = dataclasses.field(default_factory=NO_ROWS.copy)
    """The units that do not obey new decisions."""
    warnings: Sequence[QualityWarning] = ()

    @property
    def rows(self) -> Rows:
        return np.append(self.corrected, self.added)


def put_extract(contents: Contents, extract: Extract, *, meant: bool = False) -> Edit:
    """Unless they are `meant`, corrections that make other people of most records are refused."""
    at = [*contents.names, extract.source.name].index(extract.source.name)
    ids, own = contents.ids(at), text_ids(extract.ids)
    known = ids.is_in(own.implode()).arg_true()
    rows = known.gather(rows_of(own, ids.gather(known)))
    is_new, old = rows.is_null().to_numpy(), rows.drop_nulls().to_numpy()
    given = contents.records(at, "given")
    before, after = alike(given[old], extract.given[~is_new])
    _check_new_ids(contents, at, own, is_new, extract.order)
    if not meant:
        _check_same_people(before, after)
    differs = (before.codes != after.codes).any(axis=1)
    added, corrected = np.arange(len(ids), len(ids) + is_new.sum(), dtype=np.uint32), old[differs]
    edit = Edit("add", at, added, corrected, int((~differs).sum()), warnings=extract.warnings)
    if not len(edit.rows):
        return dataclasses.replace(edit, source=None)  # An empty extract makes no new source.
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


def _check_new_ids(contents: Contents, at: int, ids: pl.Series, is_new: Mask, order: Rows) -> None:
    """A spreadsheet drops the zeros of an id, which would add the record a second time."""
    known, bare = contents.ids(at), _bare(ids)
    known = pl.concat(
        [
            known,
            _bare(
                known.filter(
                    known.str.starts_with("0") | known.str.starts_with(" ") | known.str.ends_with(" ")
                )
            ),
        ],
        rechunk=False,
    )
    again = bare.is_in(known.filter(known.is_in(bare.implode())).implode()).to_numpy() & is_new
    if again.any():
        raise InputError(
            f"{again.sum():,} of the ids, first in data row {order[again].min() + 1}, differ from ones "
            "that the source has only in leading zeros or spaces. Write them as before."
        )


def _bare(ids: pl.Series) -> pl.Series:
    return ids.str.strip_chars().str.strip_chars_start("0")


def _check_same_people(before: Coded, after: Coded) -> None:
    both = (before.codes > 0) & (after.codes > 0)
    others = int((2 * (both & (before.codes != after.codes)).sum(axis=1) > both.sum(axis=1)).sum())
    if others > max(len(before) / 2, FEWEST_REPLACED):
        raise InputError(
            f"{others:,} records have the id of one that the source has, and differ from it in most fields. "
            "If the ids restart in each extract, derive others. If the change is meant, use correct."
        )


def take_out(contents: Contents, at: int, gone: Mask) -> Edit:
    units = contents.units(at)
    if gone.any():
        forms = {form: contents.records(at, form)[~gone] for form in ("given", "read")}
        contents.put_records(at, contents.ids(at).filter(~gone), **forms)
        contents.put_units(at, units[~gone])
        forget_decisions(contents, at, gone)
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
