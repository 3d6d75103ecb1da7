"""The verbs `link`, `dedupe` and `audit`."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from linkgauge.api.result import Result
from linkgauge.assess.checks import with_checks
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.linkage.pass_table import Ledger
from linkgauge.linkage.passes import run_passes
from linkgauge.model.fit import Fit
from linkgauge.model.one_file import fit_one_file
from linkgauge.model.two_files import fit_two_files
from linkgauge.pairs.search import open_job, using_threads
from linkgauge.spec.options import Cut, LinkOptions, Options, Spec, parse_spec, plain
from linkgauge.spec.passes import Pass, parse_passes
from linkgauge.splink.links import splink_id, splink_pairs
from linkgauge.tables.links import Links, distinct, is_pair_index, pairs_of, read_links, with_index_as_id
from linkgauge.tables.read import Source, describe


def link(a: Source, b: Source, **options: Unpack[LinkOptions]) -> Result:
    """Find the records of two files that are the same unit, and estimate how good the links are.

    `a` and `b` are paths, or pandas, polars or Arrow tables. The main keywords are:

    - `compare`: label to comparison, such as `{"surname": "name", "height": Number(within=2)}`.
    - `block`: rules, each a list of columns. A pair is looked at if it agrees on all columns of any rule.
    - `id`: the column that names each record. Left out, row numbers do.
    - `min_probability` or `min_precision`: where to cut. The default is probability above 0.5.

    docs/reference.md has the rest.
    """
    spec = parse_spec("link", ["a", "b"], options)
    with using_threads(spec.threads):
        fit = fit_two_files(open_job([a, b], spec))
        if spec.passes:
            return _by_passes(fit)
        return _by_model(fit)


def relink(fit: Fit, passes: Sequence[Pass | Mapping[str, Any]]) -> Result:
    steps, job = parse_passes("passes", passes), fit.job
    known = [name for field in job.encoded.fields + job.encoded.extras for name in (field.label, field.name)]
    for name in {name for step in steps for name in step.names}:
        validate.choice("Each column of the new passes", name, dict.fromkeys(known))
    settings = job.spec.settings | {"passes": plain(steps)}
    spec = dataclasses.replace(job.spec, passes=steps, cut=Cut(), settings=settings)
    with using_threads(spec.threads):
        return _by_passes(dataclasses.replace(fit, job=dataclasses.replace(job, spec=spec)))


def _by_model(fit: Fit) -> Result:
    return _result(fit, fit.table(fit.candidates, fit.probability, fit.assigned), Cut(0.5))


def _by_passes(fit: Fit) -> Result:
    ledger = Ledger(fit)
    pairs = fit.table_of_links(*run_passes(fit.job, fit.scorer, fit.job.spec.passes, ledger.enter))
    return _result(fit, pairs, Cut(0.0), passes=ledger.table(pairs))


def dedupe(records: Source, **options: Unpack[Options]) -> Result:
    """Find the records of one file that are the same unit, and estimate how good the clusters are.

    The keywords are those of `link`, less the ones that need two files. `result.clusters` has a cluster for
    every record. The links are all pairs inside clusters, and precision and recall count those pairs.
    """
    spec = parse_spec("dedupe", ["records"], options)
    with using_threads(spec.threads):
        return _by_model(fit_one_file(open_job([records], spec)))


def audit(
    a: Source,
    b: Source | None = None,
    *,
    links: Links,
    source_datasets: Sequence[str] | None = None,
    **options: Unpack[LinkOptions],
) -> Result:
    """Estimate the quality of links that were made elsewhere. They are judged as given, one-to-one or not.

    `links` is a table of pairs (`id_a`, `id_b`) or of clusters (`id`, `cluster`). Without `b`, they lie
    within `a`. The other keywords are those of `link`, or of `dedupe`. `compare` should hold every field
    that the other tool used, and may hold more.

    `links` may also be recordlinkage's pairs, or Splink's predictions or clusters, as they are.
    `source_datasets` gives Splink's names for `a` and `b`, where the links do not show which is which.
    """
    sources = {"records": a} if b is None else {"a": a, "b": b}
    spec = parse_spec("audit", list(sources), options)
    if spec.passes:
        raise SpecError("audit judges the links that it is given, so it takes no passes.")
    where, table = describe(links, "links"), read_links(links, "links")
    inputs, spec = _with_implied_ids(list(sources.values()), spec, links, table)
    with using_threads(spec.threads):
        job = open_job(inputs, spec)
        if splink_id(table, spec.files[0].id):
            given = distinct(splink_pairs(table, where, job, source_datasets), len(inputs))
        else:
            given = pairs_of(table, where, [file.ids for file in job.encoded.files])
        fit = fit_one_file(job) if b is None else fit_two_files(job)
        ends = fit.records(0, given["a"]), fit.records(len(sources) - 1, given["b"])
        numbers = (
            given["pass_number"].fill_null(1).to_numpy()
            if "pass_number" in given
            else np.ones(given.height, int)
        )
        return _result(fit, fit.table_of_links(np.minimum(*ends), np.maximum(*ends), numbers), Cut(0.0))


def _with_implied_ids(
    sources: list[Source], spec: Spec, links: Links, table: pl.DataFrame
) -> tuple[list[Source], Spec]:
    """With `id` left out, the ids are those that the other tool names: index labels, or Splink's column."""
    if any(file.id for file in spec.files):
        return sources, spec
    implied = splink_id(table, None)
    named = [with_index_as_id(each) if is_pair_index(links) else (each, implied) for each in sources]
    files = tuple(dataclasses.replace(file, id=id) for file, (_, id) in zip(spec.files, named, strict=True))
    return [source for source, _ in named], dataclasses.replace(spec, files=files)


def _result(fit: Fit, pairs: pl.DataFrame, default_cut: Cut, **tables: pl.DataFrame) -> Result:
    spec, ids = fit.job.spec, tuple(file.ids for file in fit.job.encoded.files)
    cut = default_cut if spec.cut == Cut() else spec.cut
    warnings = (*fit.warnings, *(_ties(pairs) if len(ids) == 2 else []))
    return with_checks(
        Result(fit.model, pairs, ids, fit.gauge, cut, warnings, spec.settings, tables=tables, _fit=fit)
    )


def _ties(pairs: pl.DataFrame) -> list[str]:
    even = pairs.filter(pl.col("probability").is_between(0.05, 0.5)).with_columns(
        pl.col("probability").round(6)
    )
    tied = sum(
        even.group_by(side, "probability")
        .len()
        .filter(pl.col("len") > 1, pl.col("len") * pl.col("probability") > 0.9)
        .height
        for side in "ab"
    )
    if not tied:
        return []
    return [f"Records tied between equally good partners: {tied:,}. The candidates list them."]
