"""Links all of a register's records afresh, and freezes what that learns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from linkgauge.assess.review.applying import with_decisions
from linkgauge.assess.review.known import with_known
from linkgauge.base import _core
from linkgauge.base.errors import InputError
from linkgauge.linkage.frozen import SAMPLED_PAIRS, freeze
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.opinions import opinions_on
from linkgauge.linkage.uniting import united
from linkgauge.records.dictionary import Cleaned
from linkgauge.records.encode import draft_of, finished
from linkgauge.records.files import File, salted
from linkgauge.records.reading import CleanedField, Reading
from linkgauge.register.baseline import baseline_of
from linkgauge.register.coded import Coded, Dictionaries, compacted, recoded
from linkgauge.register.contents import Contents
from linkgauge.register.decisions import by_stacked_row, put_stacked
from linkgauge.register.drift import Shares, shares_of
from linkgauge.register.extracts import meanings_in, text_ids
from linkgauge.spec.assumptions import Assumptions
from linkgauge.spec.options import Spec, plain
from linkgauge.spec.sources import parse_sources


def stored_reading(contents: Contents) -> tuple[Reading, Spec]:
    """The records as `link_many` would have read them."""
    spec = parse_sources("link_many", {x.name: x.options for x in contents.sources}, contents.options)
    files, cleaned, dictionaries = (
        [],
        {label: list[CleanedField]() for label in spec.compare},
        contents.dictionaries,
    )
    for at, file in enumerate(spec.files):
        ids, given = contents.ids(at), contents.records(at, "given")
        order, _ = _core.order_ids(ids.to_frame(), salted(spec.seed, at))
        files.append(File(pl.DataFrame(), file, ids, order, (), ()))
        for label, each in cleaned.items():
            used, recoding = compacted([given.of(label)], len(values := dictionaries.of(label)))
            columns = [Cleaned(x, values.gather(used - 1), False, []) for x in recoding[given.of(label).T]]
            each.append(CleanedField(columns, label in contents.listed))
    return Reading(files, spec.compare, contents.store.read("compared"), len(spec.compare), cleaned, ()), spec


def fit_all(contents: Contents, reading: Reading, spec: Spec, known: Any = None) -> ManyLinkage:
    """The register then holds these records, in the order of the reading. The caller gives them units."""
    if not any(map(len, reading.files)):
        raise InputError("There are no records to fit a register to.")
    draft = draft_of(reading, spec)
    dictionaries, recoding = Dictionaries.empty(reading.comparisons).with_values(draft.fields)
    given = recoded(draft.codes, draft.fields, recoding)
    records = finished(draft, reading, spec)
    dictionaries, recoding = dictionaries.with_values(records.fields)
    opinions = opinions_on(records, spec)
    linkage = united(records, spec, opinions)
    if contents.decisions.height:
        linkage = with_decisions(linkage, by_stacked_row(contents))
    linkage = with_known(linkage, known, strict=False)
    frozen, rarities = freeze(opinions, spec.assumptions or Assumptions())
    del opinions

    places = np.concatenate(
        [np.argsort(x.order) + start for x, start in zip(records.files, records.starts, strict=False)]
    )
    given, read = given[places], recoded(records.codes, records.fields, recoding)[places]
    for at, file in enumerate(records.files):
        own = slice(*records.starts[at : at + 2])
        contents.put_records(at, text_ids(file.ids), given=given[own], read=read[own])
        contents.put_meanings(at, meanings_in(given[own], read[own]))
    contents.put_dictionaries(dictionaries)
    if linkage.decisions is not None:
        put_stacked(contents, linkage.decisions)
    for field, by_code in zip(records.fields, rarities, strict=True):
        held, rarity = np.zeros((2, len(dictionaries.of(field.label)) + 1))
        held[recoding[field.label]], rarity[recoding[field.label]] = field.counts.sum(axis=0), by_code
        contents.put_frequencies(field.label, held.astype(np.uint32), rarity)
    store = contents.store
    store.write("comparisons", plain({field.label: field.comparison for field in records.fields}))
    store.write("listed", [field.label for field in records.fields if field.listed])
    store.write("frozen", frozen.to_json())
    store.write("baseline", baseline_of(linkage, _shares(linkage, read, records.starts)).to_json())
    store.write("drift", [])
    store.forget_cached()
    return linkage.without_records()


def _shares(linkage: ManyLinkage, read: Coded, starts: Sequence[int]) -> list[Shares]:
    linked, links, found = linkage.in_links(0), linkage.linked, []
    for at in range(len(linkage.sizes)):
        own = slice(*starts[at : at + 2])
        theirs = links.filter(pl.any_horizontal(pl.col("a", "b").is_between(own.start, own.stop, "left")))
        a, b = (theirs[end].gather_every(theirs.height // SAMPLED_PAIRS + 1).to_numpy() for end in "ab")
        found.append(shares_of(read[own], linked[own], (read[a], read[b]), linkage.units[a]))
    return found
