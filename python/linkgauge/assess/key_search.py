"""Finds the keys that link two files at a target precision."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import polars as pl

from linkgauge.api.verbs import link, relink
from linkgauge.base import validate
from linkgauge.base.errors import SpecError
from linkgauge.estimators.key_ranking import key_sizes, rank_keys
from linkgauge.linkage.key_parts import KeyParts
from linkgauge.model.fit import Fit
from linkgauge.pairs.search import using_threads
from linkgauge.spec.options import LinkOptions
from linkgauge.spec.passes import KeyPass
from linkgauge.tables.read import Source


@dataclass(frozen=True, eq=False, repr=False)
class KeySearch:
    table: pl.DataFrame
    """Every key in ranked order: `key`, `chosen`, and the columns of `Result.passes`."""
    nested: tuple[tuple[str, str], ...]
    """Pairs of a field and a coarser one that it implies. No key holds both."""

    @property
    def passes(self) -> list[KeyPass]:
        """The chosen keys in order, ready for `passes=`."""
        return [KeyPass(key) for key in self.table.filter("chosen")["key"].to_list()]

    def __repr__(self) -> str:
        chosen = self.table.filter("chosen")
        if not (links := chosen["links"].sum()):
            return f"None of {self.table.height:,} keys makes links at that precision."
        return (
            f"{chosen.height:,} of {self.table.height:,} keys make {links:,} links "
            f"at an estimated precision of {chosen['cumulative_precision'][-1]:.1%}."
        )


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
    return search_fitted(link(a, b, **options).fit, fields, sizes, target)


def search_fitted(fit: Fit, fields: Sequence[str] | None, sizes: Sequence[int], target: float) -> KeySearch:
    spec, encoded, target = fit.job.spec, fit.job.encoded, validate.share("min_precision", target)
    if len(encoded.files) != 2 or spec.cardinality != "1:1":
        raise SpecError("Keys link two files one to one, so a search needs such a job.")
    names = validate.names("fields", list(spec.compare) if fields is None else fields)
    known = dict.fromkeys(x for field in encoded.fields + encoded.extras for x in (field.label, field.name))
    with using_threads(spec.threads):
        files = KeyParts(fit, [validate.choice("Each of fields", name, known) for name in names])
    keys = rank_keys(
        {name: part.chances for name, part in files.parts.items()},
        rows_a=files.rows_a,
        rows_b=files.rows_b,
        d=files.d,
        sizes=sizes,
        nested=files.nested,
    ).select("key")
    if keys.is_empty():
        raise SpecError("Every key of these sizes holds a field that another implies. Allow smaller keys.")
    unchecked = dataclasses.replace(fit.job, spec=dataclasses.replace(spec, checks=()))
    passes = relink(
        dataclasses.replace(fit, job=unchecked), [KeyPass(key) for key in keys["key"].to_list()]
    ).passes
    fallen = (pl.col("cumulative_precision") < target).fill_null(False).cum_sum() > 0
    return KeySearch(keys.hstack(passes.select(~fallen.alias("chosen"), pl.all())), tuple(files.nested))
