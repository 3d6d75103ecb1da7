"""The columns of a whole table, for a job that does not say which to compare."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from linkgauge.base.arrays import Rows
from linkgauge.base.errors import InputError
from linkgauge.records.dictionary import clean_column
from linkgauge.records.files import code_text, read_columns
from linkgauge.records.meanings import header_words
from linkgauge.records.profiles import SAMPLED_ROWS, Profile
from linkgauge.records.understanding import find_names
from linkgauge.spec.compare import parse_comparison
from linkgauge.spec.comparisons import Date
from linkgauge.spec.options import FileSpec
from linkgauge.tables.headers import header_key
from linkgauge.tables.read import Source, read_table
from linkgauge.tables.values import as_text, is_list, safely_named

ID_WORDS = {
    "id",
    "uid",
    "uuid",
    "guid",
    "key",
    "index",
    "row",
    "rownum",
    "rowid",
    "recid",
    "cluster",
    "entity",
}
LIST_PLACES = 3


@dataclass(eq=False)
class Column:
    whole: pl.Series
    sampled_rows: Rows
    profile: Profile

    @property
    def name(self) -> str:
        return self.profile.name

    @property
    def meaning(self) -> str | None:
        return self.profile.meaning.name if self.profile.meaning else None

    @cached_property
    def named_as_id(self) -> bool:
        words = header_words(self.name)
        return not self.profile.means("identifier") and (
            not ID_WORDS.isdisjoint(words) or words[:1] == ["unnamed"]
        )

    @cached_property
    def unique(self) -> bool:
        if is_list(self.whole) or self.profile.text.n_unique() < len(self.profile.text):
            return False
        text = as_text(self.whole)
        return (text.str.strip_chars() != "").sum() == text.n_unique() == len(text)

    @cached_property
    def numbers_rows(self) -> bool:
        """Such a column can agree between files for no real reason."""
        profile = self.profile
        if profile.meaning and profile.meaning.role == "context" and not profile.meaning.kind:
            return self.named_as_id and self.unique  # Several records share a household's id.
        if self.named_as_id or profile.meaning or profile.plain_kind != "exact":
            return self.named_as_id
        return profile.share(r"^[^\s@.]*\d[^\s@.]*$") > 0.9 and self.unique

    @cached_property
    def fault(self) -> str | None:
        """Why it cannot be compared."""
        if self.numbers_rows:
            return "it looks like an id; compare it only if it is a real identifier, recorded twice"
        if self.profile.values.n_unique() < 2:
            return "it has one value at most"
        if self.dated and not self.profile.holds("birth_date"):
            try:
                clean_column(self.whole.alias("dates"), Date(), format=None, missing=code_text(()), where="")
            except InputError:
                return "its values do not show the order of day, month and year"
        return None

    @cached_property
    def kind(self) -> str:
        return self.profile.kind_within(self.profile.plain_kind)

    @property
    def filled(self) -> float:
        return len(self.profile.values) / max(len(self.profile.text), 1)

    @property
    def dated(self) -> bool:
        return self.profile.plain_kind == "date"

    @cached_property
    def places(self) -> range:
        """Those of a list that are looked at. Any other column has one."""
        longest = self.whole.cast(pl.List(pl.String)).list.len().max() if is_list(self.whole) else 1
        return range(min(cast(int, longest or 1), LIST_PLACES))

    @cached_property
    def sampled(self) -> pl.Series:
        return pl.concat(self.bare(self.sampled_rows, place) for place in self.places).drop_nulls()

    def text(self, rows: Rows | None, place: int = 0) -> pl.Series:
        column = self.whole if rows is None else self.whole.gather(rows)
        if is_list(column):
            column = column.cast(pl.List(pl.String)).list.get(place, null_on_oob=True)
        return as_text(column)

    def bare(self, rows: Rows | None = None, place: int = 0) -> pl.Series:
        """In a form that two files are likely to share: dates in one order, or only letters and digits."""
        column = self.text(rows, place)
        kind = self.kind if self.kind in ("address", "organisation", "full_name", "phone") else "identifier"
        for name in ["birth_date"] * self.dated + [kind]:
            comparison = parse_comparison(self.name, name)
            with suppress(InputError):
                cleaned = clean_column(column, comparison, format=None, missing=code_text(()), where="")
                values = cleaned.values.str.replace_all("^0+| ", "")
                return values.clear(1).append(values).gather(cleaned.codes).alias("bare")
        return column.alias("bare")


def read_all(
    source: Source, file: FileSpec, skip: Collection[str], seed: int
) -> tuple[list[Column], Column | None]:
    """The columns that a spec could name, and the one that names the records, if it is not given."""
    table = read_table(
        source, name=file.name, columns=None, optional=[file.id] if file.id else [], encoding=file.encoding
    )
    # A spec cannot name a column whose header is blank or repeated. These are the names that those get.
    unnamable = set()
    for position, name in enumerate(table.columns, start=1):
        stem = name.removesuffix(f"_{position}")
        if stem != name and (stem == "column" or stem in table.columns[: position - 1]):
            unnamable |= {name, stem}
    found = {header_key(x.name): x for x in table if x.name not in unnamable}
    if changed := [x for x in (*file.derive, *file.missing) if x in file.derive or header_key(x) in found]:
        found |= {header_key(x): read_columns(source, file, changed)[x] for x in changed}
    usable = [
        x
        for x in found.values()
        if (is_list(x) or not x.dtype.is_nested()) and x.name not in (*skip, file.id)
    ]
    # By a hash of the values, so that the order of the rows does not matter.
    hashes = sum(
        (x.alias("").hash(seed).to_numpy() for x in usable[:3] if x.dtype != pl.Object),
        np.zeros(table.height, np.uint64),
    )
    rows = np.argsort(hashes)[:SAMPLED_ROWS].astype(np.uint32)
    columns = [
        Column(safely_named(x), rows, Profile.of(x.name, [safely_named(x).gather(rows)])) for x in usable
    ]
    profiles = [column.profile for column in columns]
    find_names([x for x in profiles if x.plain_kind == "name"], profiles)
    ids = [] if file.id else [x for x in columns if x.numbers_rows and x.unique]
    id = max(ids, key=lambda x: ("id" in header_words(x.name), x.named_as_id), default=None)
    return [column for column in columns if column is not id], id
