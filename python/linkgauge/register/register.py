"""The register as users see it."""

import dataclasses
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self, TypedDict, Unpack

import numpy as np
import polars as pl

from linkgauge.api.sources import SourceOptions, read_sources
from linkgauge.assess.review.decisions import Decisions
from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.estimate import share_lines
from linkgauge.base.storage import Place, home_expanded
from linkgauge.base.threads import using_threads
from linkgauge.base.warnings import QualityWarning
from linkgauge.linkage.linkage import Quality
from linkgauge.linkage.many import overlaps_of
from linkgauge.linkage.source_pairs import twos_of
from linkgauge.records.encode import read_files
from linkgauge.register.change import Change
from linkgauge.register.contents import Contents
from linkgauge.register.decisions import by_stacked_row, take_decisions
from linkgauge.register.editing import Edit, put_extract, take_out
from linkgauge.register.extracts import read_extract, steady, text_ids
from linkgauge.register.fitting import fit_all, stored_reading
from linkgauge.register.identity import current
from linkgauge.register.lookup import look_up
from linkgauge.register.settling import after_fit, under_frozen_model
from linkgauge.register.source_options import NO_ID, registered, storable
from linkgauge.register.store import Store
from linkgauge.spec.options import plain
from linkgauge.spec.sources import check_names
from linkgauge.tables.folders import write_tables
from linkgauge.tables.headers import header_key
from linkgauge.tables.links import with_names
from linkgauge.tables.memory import from_values
from linkgauge.tables.read import Source

WAIT = 60.0
LARGE_SOURCE = 0.1
"""A new source that is this share of the register changes it too much to be linked by the others' model."""


class ExtractOptions(TypedDict, total=False):
    """How to read a table. A source keeps them for its later extracts."""

    id: str | None
    derive: Mapping[str, str] | None
    missing: Mapping[str, Any] | None
    encoding: str | None
    format: str | None


class Register:
    """Units with ids that last, over the records of several sources. docs/register.md shows its use.

    `wait` is how many seconds a call waits for another process that is changing the register.
    """

    def __init__(self, path: Place, *, wait: float = WAIT, threads: int | None = None) -> None:
        self.path, self._threads = (
            home_expanded(path).absolute(),
            validate.whole("threads", threads or 0, 0, 1024),
        )
        self._store, self._turn = Store(self.path, validate.number("wait", wait, 0, 1e6)), threading.Lock()
        with self._open():
            pass

    @classmethod
    def create(cls, path: Place, sources: Mapping[str, Source], **options: Unpack[SourceOptions]) -> Self:
        """Link the sources as `link_many` does, and keep them in a new folder."""
        validate.known_options("Register.create", options, SourceOptions.__annotations__)
        tables, spec, own = read_sources("link_many", sources, options)
        if unnamed := [file.name for file in spec.files if not file.id]:
            raise SpecError(NO_ID.format(unnamed[0]))
        shared = {
            x: y
            for x, y in storable(validate.Given(options)).items()
            if x in ("block", "derive", "missing", "assumptions")
        }
        with using_threads(spec.threads):
            reading, contents = steady(read_files(tables, spec)), Contents(Store(home_expanded(path), WAIT))
            known = [registered(reading, at, each) for at, each in enumerate(own.values())]
            with contents.store.transaction(create=True):
                contents.store.write(
                    "options", shared | {"compare": plain(reading.comparisons), "seed": spec.seed}
                )
                contents.store.write("compared", reading.compared)
                for at, source in enumerate(known):
                    contents.put_source(at, source)
                after_fit(contents, Edit("create"), fit_all(contents, reading, spec, options.get("known")))
        return cls(path, threads=options.get("threads"))

    def add(
        self,
        source: str,
        table: Source,
        *,
        unique: bool | None = None,
        refit: bool | None = None,
        known: Decisions | None = None,
        **options: Unpack[ExtractOptions],
    ) -> Change:
        """Add an extract's new records, and correct those whose id the source has already.

        They are linked under the frozen model. Left out, `refit` is true only where that model cannot serve:
        for the first extract of a large new source, or while the register has too few links to have one.
        """
        with self._open(write=True) as contents:
            is_new, baseline = validate.text("source", source) not in contents.names, contents.baseline
            if is_new:
                _check_new_name(source, contents.names)
            edit = put_extract(contents, read_extract(contents, source, table, options | {"unique": unique}))
            edit = dataclasses.replace(edit, loosened=take_decisions(contents, known))
            if refit is None:
                large = is_new and len(edit.added) >= LARGE_SOURCE * baseline.records
                refit = bool(
                    len(edit.rows) and twos_of(contents.unique) and (large or not baseline.has_model)
                )
            if validate.flag("refit", refit):
                return after_fit(contents, edit, fit_all(contents, *stored_reading(contents)))
            return under_frozen_model(contents, edit)

    def correct(self, source: str, table: Source, **options: Unpack[ExtractOptions]) -> Change:
        """As `add`, but a new id is an error, and any number of records may change wholly."""
        with self._open(write=True) as contents:
            extract = read_extract(
                contents, validate.choice("source", source, contents.names), table, options
            )
            edit = put_extract(contents, extract, meant=True)
            if len(edit.added):
                raise InputError(f"{source!r} has no record with {len(edit.added):,} of these ids. Use add.")
            return under_frozen_model(contents, edit)

    def remove(self, source: str, ids: Iterable[Any]) -> Change:
        """Take records out, and leave no trace of their values. If an id is unknown, nothing is removed."""
        wanted = text_ids(_listed(ids))
        with self._open(write=True) as contents:
            at = contents.names.index(validate.choice("source", source, contents.names))
            gone = contents.ids(at).is_in(wanted.implode())
            if len(
                unknown := (
                    ~wanted.is_in(contents.ids(at).filter(gone).implode()).fill_null(False)
                ).arg_true()
            ):
                raise InputError(
                    f"{source!r} has no record with {len(unknown):,} of these ids, first with number "
                    f"{unknown[0] + 1} in the list. Nothing was removed."
                )
            return under_frozen_model(contents, take_out(contents, at, gone.to_numpy()))

    def decide(self, decisions: Decisions) -> Change:
        """Merge and split units as reviewers decided. Every later change obeys them too."""
        with self._open(write=True) as contents:
            return under_frozen_model(contents, Edit("decide", loosened=take_decisions(contents, decisions)))

    def refit(self) -> Change:
        """Link all records again, with a new model and frequencies. A unit that stays whole keeps its id."""
        with self._open(write=True) as contents:
            return after_fit(contents, Edit("refit"), fit_all(contents, *stored_reading(contents)))

    def lookup(
        self,
        table: Source,
        *,
        source: str | None = None,
        runners_up: bool = False,
        **options: Unpack[ExtractOptions],
    ) -> pl.DataFrame:
        """The `id`, `unit`, `weight` and `probability` of each record of a table. Nothing is stored.

        The unit is null unless one is likelier than not. `runners_up` gives a row for every plausible unit.
        With `source`, the table is read as that source's extracts are.
        """
        with self._open() as contents:
            name = None if source is None else validate.choice("source", source, contents.names)
            extract = read_extract(contents, name, table, options, needs_id=False)
            return look_up(contents, extract, validate.flag("runners_up", runners_up))

    @property
    def units(self) -> pl.DataFrame:
        """The `source`, `id` and `unit` of every record."""
        with self._open() as contents:
            return _units(contents)

    @property
    def history(self) -> pl.DataFrame:
        """Every merge and split, and each unit that lost its last record."""
        with self._open() as contents:
            return contents.history

    @property
    def decisions(self) -> pl.DataFrame:
        """All that the register obeys."""
        with self._open() as contents:
            return with_names(by_stacked_row(contents), *[contents.members] * 2)

    def current(self, units: Iterable[int]) -> pl.Series:
        """What each id of any earlier date has become. It is null if the unit was removed, or never was."""
        ids = text_ids(_listed(units)).cast(pl.Int64, strict=False).alias("unit")
        with self._open() as contents:
            unknown = ~ids.is_between(1, contents.store.read("next")[0], "left")
            return current(ids.set(unknown.fill_null(False), None), contents.history)

    @property
    def overlaps(self) -> pl.DataFrame:
        """How many `units` are in each set of sources, and in no other."""
        with self._open() as contents:
            return _overlaps(contents)

    @property
    def quality(self) -> Quality:
        """Of all links at the last fit. Its warnings also say what has called for a refit since."""
        with self._open() as contents:
            return _quality(contents)

    def export(self, folder: Place, *, format: str = "parquet") -> None:
        """Write `units`, `history`, `overlaps` and the quality. They hold ids, and no field values."""
        with self._open() as contents:
            tables = {"units": _units(contents), "history": contents.history, "overlaps": _overlaps(contents)}
            quality = _quality(contents).to_json()
        write_tables(home_expanded(folder), tables, format, {}, quality)

    def __repr__(self) -> str:
        with self._open() as contents:
            sizes = contents.sizes.values()
            units, quality = _overlaps(contents)["units"].sum(), _quality(contents)
            sources = [
                f"  {x.name}: {y:,} records{', unique' * x.unique}"
                for x, y in zip(contents.sources, sizes, strict=True)
            ]
        lines = [
            f"{units:,} units among {sum(sizes):,} records",
            *sources,
            f"At the last fit, {quality.links:,} links:",
        ]
        return "\n".join(lines + share_lines(quality)[:2] + [f"Warning: {text}" for text in quality.warnings])

    def __reduce__(self) -> tuple[type[Self], tuple[Place]]:
        return type(self), (self.path,)

    @contextmanager
    def _open(self, *, write: bool = False) -> Iterator[Contents]:
        with self._turn, using_threads(self._threads), self._store.transaction(write=write):
            yield Contents(self._store)


def _check_new_name(source: str, names: Sequence[str]) -> None:
    check_names([*names, source])
    stems = {header_key(name).removesuffix("s"): name for name in names}
    if meant := stems.get(header_key(source).removesuffix("s")):
        raise SpecError(
            f"The register has no source {source!r}. Write {meant!r}, or give a new one another name."
        )


def _listed(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, pl.DataFrame | Mapping) or getattr(values, "ndim", 1) > 1:
        raise SpecError("Give the ids as a list or one column, and not as a table.")
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return from_values(
        values.tolist() if hasattr(values, "tolist") and many else list(values) if many else [values]
    )


def _units(contents: Contents) -> pl.DataFrame:
    return contents.members.with_columns(
        unit=np.concatenate([*map(contents.units, range(len(contents.sources)))])
    )


def _overlaps(contents: Contents) -> pl.DataFrame:
    units = [contents.units(at) for at in range(len(contents.sources))]
    return overlaps_of(
        np.arange(len(units)).repeat(list(map(len, units))), np.concatenate(units), contents.names
    )


def _quality(contents: Contents) -> Quality:
    baseline = contents.baseline
    drift = [QualityWarning("drift", text) for text in contents.store.read("drift")]
    due = baseline.outgrown(contents.sizes)
    linked = sum(share * count for share, count in (x.linked for x in baseline.shares)) / max(
        baseline.records, 1
    )
    whole = baseline.whole
    return Quality.of(whole.gauge, whole.links, whole.right, [linked], [*baseline.warnings, *drift, *due])
