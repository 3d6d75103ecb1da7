"""The verbs that give a `Result`, and the search for keys."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from linkgauge.api.options import (
    LinkOptions,
    Options,
    chosen_spec,
    deriving,
    read_options,
    says_what_to_compare,
)
from linkgauge.api.plan import Plan, load_plan
from linkgauge.api.result import ManyResult, Result
from linkgauge.api.saving import load_linkage
from linkgauge.api.sources import ManyOptions, read_sources
from linkgauge.assess.checks import with_checks
from linkgauge.assess.key_search import KeySearch, search_keys_of
from linkgauge.assess.review.known import with_known
from linkgauge.base import validate
from linkgauge.base.errors import InputError, LinkgaugeError, SpecError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import Place, home_expanded
from linkgauge.base.threads import check_not_stuck, using_threads
from linkgauge.estimators.key_ranking import key_sizes
from linkgauge.linkage.choosing import as_given, by_model, by_passes
from linkgauge.linkage.job import Job, run_job
from linkgauge.linkage.many import ManyLinkage
from linkgauge.linkage.opinions import opinions_on
from linkgauge.linkage.uniting import united
from linkgauge.records.encode import encode
from linkgauge.spec.options import Spec
from linkgauge.spec.passes import KeyPass
from linkgauge.splink.links import splink_id, splink_pairs
from linkgauge.tables.links import Links, distinct, is_pair_index, pairs_of, read_links, with_index_as_id
from linkgauge.tables.read import Source, describe, held, paths_of


def link(a: Source, b: Source, **options: Unpack[LinkOptions]) -> Result:
    """Find the records of two files that are the same unit, and estimate how good the links are.

    `a` and `b` are paths, or pandas, polars or Arrow tables. The main keywords are:

    - `compare`: label to comparison, such as `{"surname": "name", "height": Number(within=2)}`. Left out, the
      columns are paired and understood from their headers and values, and the result says how.
    - `block`: rules, each a list of columns. A pair is looked at if it agrees on all columns of any rule.
    - `id`: the column that names each record. Left out, row numbers do.
    - `min_probability` or `min_precision`: where to cut. The default is probability above 0.5.

    docs/reference.md has the rest.
    """
    return _run("link", {"a": a, "b": b}, options)


def _run(verb: str, given: Mapping[str, Source], options: Mapping[str, Any]) -> Result:
    sources, chosen = {name: held(source, name) for name, source in given.items()}, dict[str, Any]()
    if says_what_to_compare(options):
        spec, model = read_options(verb, sources, options)
    else:
        (spec, chosen), model = chosen_spec(verb, sources, options), None
    spec = _reading(spec, *given.values())
    with using_threads(spec.threads):
        job = _repeatable(run_job(encode(list(sources.values()), spec), spec, model), chosen)
        linkage = with_checks(by_passes(job) if spec.passes else by_model(job))
        return Result(with_known(linkage, options.get("known"), strict=False))


def _repeatable(job: Job, chosen: Mapping[str, Any]) -> Job:
    """With a model that holds what was chosen or derived for it."""
    model = dataclasses.replace(job.fit.model, **{**chosen, **deriving(job.spec)})
    return Job(job.spec, dataclasses.replace(job.fit, model=model))


def _reading(spec: Spec, *sources: Any) -> Spec:
    return dataclasses.replace(spec, inputs=tuple(path for each in sources for path in paths_of(each)))


def dedupe(records: Source, **options: Unpack[Options]) -> Result:
    """Find the records of one file that are the same unit, and estimate how good the clusters are.

    The keywords are those of `link`, less the ones that need two files. `result.clusters` has a cluster for
    every record. The links are all pairs inside clusters, and precision and recall count those pairs.
    """
    return _run("dedupe", {"records": records}, options)


def link_many(sources: Mapping[str, Source], **options: Unpack[ManyOptions]) -> ManyResult:
    """Find one set of units among any number of named sources, and estimate how good it is.

    `unique` names the sources that hold each unit at most once. A source may lack fields. To give it options
    of its own, write it as `{"data": table, "id": "number", "derive": {"surname": "last_name"}}`.
    docs/many-files.md has the rest.
    """
    validate.known_options("link_many", options, ManyOptions.__annotations__)
    tables, spec, _ = read_sources("link_many", sources, options)
    with using_threads(spec.threads):
        records = encode(tables, spec)
        linkage = united(records, spec, opinions_on(records, spec))
        return ManyResult(with_known(linkage, options.get("known"), strict=False))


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
    given_files = {"records": a} if b is None else {"a": a, "b": b}
    sources = {name: held(source, name) for name, source in given_files.items()}
    spec, model = read_options("audit", sources, options)
    if spec.passes:
        raise SpecError("audit judges the links that it is given, so it takes no passes.")
    where, table = describe(links, "links"), read_links(links, "links")
    inputs, spec = _with_implied_ids(list(sources.values()), _reading(spec, a, b, links), links, table)
    with using_threads(spec.threads):
        records = encode(inputs, spec)
        if splink_id(table, spec.files[0].id):
            given = distinct(splink_pairs(table, where, records.files, source_datasets), len(inputs))
        else:
            given = pairs_of(table, where, records.ids)
        linkage = with_checks(as_given(_repeatable(run_job(records, spec, model), {}), given))
        return Result(with_known(linkage, options.get("known"), strict=False))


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


def search_keys(
    a: Source,
    b: Source,
    *,
    fields: Sequence[str] | None = None,
    sizes: Sequence[int] = (2, 6),
    **options: Unpack[LinkOptions],
) -> KeySearch:
    """Rank the keys over `fields`, and choose them in turn while their links keep `min_precision` (0.99).

    `fields` are columns or labels of `compare`, and all its labels if left out. `sizes` are the least and the
    most parts of a key. The other keywords are those of `link`.
    """
    target = options.pop("min_precision", None)
    target = 0.99 if target is None else validate.share("min_precision", target)
    if options.get("passes") is not None or options.get("min_probability") is not None:
        raise SpecError(
            "search_keys chooses passes by min_precision, so it takes no passes or min_probability."
        )
    if fields is not None:
        key_sizes(sizes, len(names := validate.names("fields", fields)))
        options["passes"] = [KeyPass(names)]  # So that columns outside `compare` are read.
    return search_keys_of(link(a, b, **options).linkage, fields, sizes, target)


def load(folder: Place) -> Result | Plan:
    """Open results or a plan that `save` or the command line wrote."""
    check_not_stuck()
    run = Folder(path := home_expanded(folder))
    saved = run.read()
    try:
        if "min_weight" in saved:
            return load_plan(run, saved)
        linkage = load_linkage(run, saved)
        return ManyResult(linkage) if isinstance(linkage, ManyLinkage) else Result(linkage)
    except LinkgaugeError:
        raise
    except (OSError, AttributeError, LookupError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path} does not hold whole linkgauge results ({type(error).__name__}).") from None
