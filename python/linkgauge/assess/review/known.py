"""Gives a linkage what is known of it: decisions, or a column of known ids."""

import dataclasses
from typing import Any

import polars as pl

from linkgauge.assess.checks import cut_again
from linkgauge.assess.review.applying import with_decisions
from linkgauge.assess.review.decisions import read_decisions, with_later
from linkgauge.assess.review.known_ids import by_ids, known_ids, same_ids
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.storage import home_expanded
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import AnyLinkage
from linkgauge.tables.read import is_table

OLD_GROUPS = (
    "The figures by group are of the links before the latest decisions, since a saved result has no records. "
    "To renew them, run the job again with the decisions as known."
)


def names_a_column(known: Any) -> bool:
    return isinstance(known, str) and not (is_table(path := home_expanded(known)) or len(path.parts) > 1)


def with_known(linkage: AnyLinkage, known: Any, *, strict: bool) -> AnyLinkage:
    """Unless `strict`, decisions on records that a later run no longer has are left out."""
    if known is None:
        return linkage
    after, given = linkage, known if isinstance(known, list | tuple) else [known]
    for column in filter(names_a_column, given):
        after = _with_column(after, column)
    if tables := [x for x in given if not names_a_column(x)]:
        if not (strict or all(file.spec.id for file in linkage.files)):
            raise SpecError(
                "Decisions in known need id, since a row number names another record once a file changes. "
                "If the files are as they were, use with_decisions."
            )
        read = read_decisions(tables, linkage.members, one_file=linkage.one_file, strict=strict).drop_nulls(
            "decision"
        )
        present = read.drop_nulls(["a", "b"])
        if read.height and not present.height:
            raise InputError(
                "No decision in known is on two records of this job. Check their ids, and which file is A."
            )
        after = with_decisions(after, with_later(after.decisions, present))
        if absent := read.height - present.height:
            text = (
                f"{absent:,} of the decisions are on records that this job does not have, and were left out."
            )
            after = _warned(after, text)
    if "groups" in after.tables and not after.made_by:
        return _warned(after, OLD_GROUPS)
    return cut_again(after, after.cut)


def _warned(linkage: AnyLinkage, text: str) -> AnyLinkage:
    return dataclasses.replace(
        linkage, warnings=(*linkage.warnings, QualityWarning("unused_decisions", text))
    )


def _with_column(linkage: AnyLinkage, column: str) -> AnyLinkage:
    """A merge may bring together two ids that were no candidates, so those are rejected in turn."""
    ids = known_ids(linkage, column)
    decisions, new = with_later(linkage.decisions, same_ids(linkage, ids)), by_ids(linkage, ids)
    while True:
        linkage = with_decisions(
            linkage, decisions := pl.concat([decisions, new.join(decisions, ["a", "b", "reviewer"], "anti")])
        )
        new = by_ids(dataclasses.replace(linkage, ranked=linkage.ranked.filter("assigned")), ids).filter(
            decision="no"
        )
        if not new.height:
            return linkage
