"""True links from link counts, giving each record its own expected number of chance links.

The rule is "part 1 agrees and part 2 agrees". If A other records agree with a record on part 1 only, B on
part 2 only and C on neither, independent parts give it e = A B / C chance links. Its links have mean
p + c e, where c allows for dependent parts, and each record's surplus is shared between the two terms.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from linkgauge.base import validate
from linkgauge.base.arrays import Floats, Integers, Mask
from linkgauge.base.errors import SpecError
from linkgauge.base.estimate import Estimate
from linkgauge.base.warnings import QualityWarning

NORMAL_95 = 1.96
BEYOND_NOISE = 3.0
"""Standard errors."""
FEWEST_CHANCE_LINKS = 20
"""With fewer, c is taken to be 1."""
LARGEST_COMPONENT = 0.1
"""The share of records in one component, past which components are too few to measure noise."""
WIDEST_PRECISION = 0.5


@dataclass(frozen=True)
class TrueLinks:
    """`p_bar` is true links per record, and `precision` their share of all links."""

    p_bar: Estimate
    precision: Estimate
    records: int
    mean_links: float
    plain: float
    """mean(links - e): right even if the duplicate rate varies, but only if the parts are independent."""
    identified: bool
    warnings: tuple[QualityWarning, ...]


@dataclass(frozen=True)
class ExposureFit(TrueLinks):
    """The whole file's figures, and each stratum's. The intervals bound this file's own true values."""

    by_stratum: Mapping[int, TrueLinks]
    _model: "_Model" = field(repr=False, compare=False)

    def pool(self, strata: Iterable[int]) -> TrueLinks:
        """Several strata as one. They share a fit, so their own intervals cannot simply be combined."""
        labels = list(strata)
        if not labels or not self.by_stratum.keys() >= set(labels):
            raise SpecError(f"Pool one or more of the strata {list(self.by_stratum)}, not {labels}.")
        return self._model.summarise(labels)


def fit_exposure(
    links: ArrayLike,
    first: ArrayLike,
    second: ArrayLike,
    others: int,
    components: ArrayLike,
    strata: ArrayLike | None = None,
) -> ExposureFit:
    """Estimate true links from whole numbers, one per record.

    `links` counts the other records that agree on both parts. `first` and `second` count those that agree
    on that part, whatever the other; the one whose frequencies vary more, such as a surname, becomes part 1.
    `others` is the number of other records, and `components` labels the connected components of the links.
    """
    columns = {"links": links, "first": first, "second": second, "components": components}
    records = _records(columns if strata is None else {**columns, "strata": strata}, others)
    model = _Model(records)
    labels = np.unique(model.strata).tolist()
    whole = model.summarise(labels)
    by_stratum = {} if strata is None else {label: model.summarise([label]) for label in labels}
    warnings = whole.warnings + tuple(
        warning.in_stratum(number)
        for number, part in enumerate(by_stratum.values(), start=1)
        for warning in part.warnings
        if warning not in whole.warnings
    )
    return ExposureFit(**{**vars(whole), "warnings": warnings}, by_stratum=by_stratum, _model=model)


def _records(columns: Mapping[str, ArrayLike], others: int) -> pl.DataFrame:
    arrays = {name: np.asarray(values) for name, values in columns.items()}
    for name, array in arrays.items():
        if array.ndim != 1 or not array.size or array.dtype.kind not in "iu":
            raise SpecError(f"{name} must hold a whole number for each of one or more records.")
        if len(array) != len(arrays["links"]):
            raise SpecError(f"{name} has {len(array)} values and links {len(arrays['links'])}. Match them.")
    given = {name: array.astype(np.int64, copy=False) for name, array in arrays.items()}
    links = given["links"]
    first_only, second_only = given["first"] - links, given["second"] - links
    neither = validate.whole("others", others) - given["first"] - second_only
    if min(part.min() for part in (links, first_only, second_only, neither)) < 0:
        raise SpecError("The counts need 0 <= links <= first, second and first + second - links <= others.")
    if _spread(second_only) > _spread(first_only):
        first_only, second_only = second_only, first_only
    return pl.DataFrame(
        {
            "links": links,
            "first_only": first_only,
            "second_only": second_only,
            "neither": neither,
            "chance": first_only * (second_only / np.maximum(neither, 1)),
            # Values such as 1 January stand in for "unknown", and their records behave differently.
            "heaped": second_only > 3 * np.median(second_only) + 10,
            "component": given["components"],
            "stratum": given.get("strata", np.zeros_like(links)),
        }
    )


def _spread(counts: Integers) -> float:
    """Of a part's frequencies, by quantiles so that a heap on one value does not count."""
    low, high = np.quantile(counts, [0.25, 0.9])
    return float((high + 1) / (low + 1))


def _obstacle(records: pl.DataFrame, component_sizes: Integers) -> str | None:
    if not component_sizes.size:
        return None
    if not records["neither"].min():
        return "some records agree with every other on one part or both"
    if not (records["first_only"].max() and records["second_only"].max()):
        return "one part never agrees without the other, so nothing shows how often chance links records"
    if component_sizes.max() > max(LARGEST_COMPONENT * records.height, 10):
        return "the links chain much of the file into one component"
    return None


def _rows(records: pl.DataFrame) -> pl.DataFrame:
    """A row for each linked record, then one for each set of unlinked records that the fit treats alike."""
    alike, chance = ["heaped", "stratum", "first_only"], pl.col("chance")
    frame = records.lazy().with_columns(squares=chance * chance, size=pl.lit(1, pl.Int64))
    sums = ["links", "chance", "squares", "size"]
    # Lists are added up in order, where a grouped sum would round as the threads happen to fall.
    unlinked = (
        frame.filter(links=0).group_by(alike).agg(sums).sort(alike).with_columns(pl.col(sums).list.sum())
    )
    return pl.concat([frame.filter(pl.col("links") > 0).select(*alike, *sums), unlinked]).collect()


class _Noise:
    """Linked records' counts are dependent, so influence values are summed within components."""

    def __init__(self, component: Integers) -> None:
        self.component = component

    def variance(self, influence: Floats) -> float:
        linked = len(self.component)
        sums = np.bincount(self.component, influence[:linked])
        return float(np.square(sums).sum() + np.square(influence[linked:]).sum())


class _ClassFit:
    """The fit to one class of records. Arrays have a value for every row, 0 outside the class."""

    def __init__(self, rows: pl.DataFrame, member: Mask, noise: _Noise) -> None:
        self.size, self.links, self.chance, self.squares = (
            rows[name].to_numpy() * member.astype(float) for name in ("size", "links", "chance", "squares")
        )
        first_only = rows["first_only"].to_numpy()
        # The rarest values include misspellings, which seldom link and would pull p down.
        quartile = np.searchsorted(np.bincount(first_only, self.size).cumsum(), self.size.sum() / 4)
        self.fitted = member & (first_only >= quartile)
        levels = np.flatnonzero(np.bincount(first_only[self.fitted]))
        self.totals = np.array(
            [np.bincount(first_only, sums)[levels] for sums in (self.size, self.chance, self.links)]
        )
        rate = self.totals[1].sum() / max((self.totals[0] * levels).sum(), 1)
        # Weights use a smoothed e, since e itself shares noise with the residuals.
        self.level_exposure, self.exposure = rate * levels, rate * first_only
        self.checkable = self.totals[1].sum() >= FEWEST_CHANCE_LINKS
        self.separable = len(levels) > 1
        self.free = False
        if self.checkable and self.separable:
            self._solve(free=True)
            variance = noise.variance(self._leverage(np.array([0.0, 1.0]), free=True) * self.residual)
            self.free = (self.c - 1) ** 2 > BEYOND_NOISE**2 * variance
        if not self.free:
            self._solve(free=False)
        self.true_links = self.p * self.size + self.share * self.surplus

    def _shares(self, exposure: Floats) -> Floats:
        """p / (p + c z), held inside (0, 1] when noise takes p or c to 0 or below."""
        p = max(self.p, 2 / self.totals[0].sum())
        return np.asarray(p / (p + max(self.c, 0.01) * exposure))

    def _solve(self, *, free: bool) -> None:
        size, chance, links = self.totals
        self.p, self.c = float(links.sum() / size.sum()), 1.0
        for _ in range(100):
            weights, before = self._shares(self.level_exposure), self.p
            if free:
                self.p, self.c = np.linalg.lstsq(self._slopes(), [links.sum(), weights @ links])[0].tolist()
            else:
                self.p = float(weights @ (links - chance) / (weights @ size))
            if math.isclose(self.p, before, rel_tol=1e-11):
                break
        p, c = self.p, self.c
        self.share = self._shares(self.exposure)
        self.surplus = self.links - p * self.size - c * self.chance
        # Each unlinked record is a component, so a row of them needs only their sum of squares.
        squares = p * p * self.size + 2 * p * c * self.chance + c * c * self.squares
        self.residual = np.where(self.links > 0, self.surplus, np.sqrt(np.maximum(squares, 0)))

    def _slopes(self) -> Floats:
        """Of the two estimating equations, in p and c."""
        terms = self.totals[:2]
        return np.array([terms.sum(axis=1), terms @ self._shares(self.level_exposure)])

    def _leverage(self, gradient: Floats, *, free: bool) -> Floats:
        """How far one more link in each row moves a function of (p, c) that has this gradient."""
        slopes = self._slopes()
        level, tilt = gradient @ np.linalg.pinv(slopes) if free else (0.0, gradient[0] / slopes[1, 0])
        return np.asarray((level + tilt * self.share) * self.fitted)

    def leverage(self, inside: Floats, *, free: bool) -> Floats:
        """How far one more link in each row moves the estimated true links of the rows `inside`."""
        direct = inside * self.share
        gradient = np.array([((inside - direct) * self.size).sum(), -(direct * self.chance).sum()])
        return np.asarray(direct + self._leverage(gradient, free=free))


class _Model:
    def __init__(self, records: pl.DataFrame) -> None:
        labels = records["component"].filter(records["links"] > 0).to_numpy()
        _, component, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.noise = _Noise(component)
        rows = _rows(records)
        self.strata = rows["stratum"].to_numpy()
        heaped = rows["heaped"].to_numpy()
        self.classes = [_ClassFit(rows, member, self.noise) for member in (~heaped, heaped) if member.any()]
        self.obstacle = _obstacle(records, sizes)
        if not self.obstacle and any(fit.checkable and not fit.separable for fit in self.classes):
            self.obstacle = "all values are equally common"

    def summarise(self, strata: list[int]) -> TrueLinks:
        inside = np.isin(self.strata, strata).astype(float)
        sums = [(fit.size, fit.links, fit.chance, fit.true_links) for fit in self.classes]
        records, links, chance, true = (
            sum(float((inside * values).sum()) for values in column) for column in zip(*sums, strict=True)
        )
        plain = links - chance
        # An interval allows for any c that the data do, even where the estimate holds c at 1.
        open_c = [fit.leverage(inside, free=fit.checkable and fit.separable) for fit in self.classes]
        margin = self._margin(inside, open_c)
        low, high = true - margin, true + margin
        warnings = []
        gap = sum(
            self.noise.variance((fit.leverage(inside, free=fit.free) - inside) * fit.residual)
            for fit in self.classes
        )
        if abs(true - plain) > BEYOND_NOISE * math.sqrt(gap) + 1:
            margin = self._margin(inside, [inside] * len(self.classes))
            low, high = min(low, plain - margin), max(high, plain + margin)
            text = (
                "Two estimates of the true links disagree: the parts of the rule are dependent, or the "
                "duplicate rate varies with how common a value is. The interval spans both."
            )
            warnings.append(QualityWarning("estimates_disagree", text))
        true, low, high = (min(max(count, 0.0), links) for count in (true, low, high))
        obstacle = self.obstacle
        if not obstacle and high - low > WIDEST_PRECISION * links:
            obstacle = "they are too few, or too like chance links"
        if obstacle:
            low, high = 0.0, links
            text = f"The counts do not identify the true links: {obstacle}. Try another rule."
            warnings.insert(0, QualityWarning("not_identified", text))
        return TrueLinks(
            p_bar=Estimate(true / records, low / records, high / records),
            precision=Estimate(true / links, low / links, high / links) if links else Estimate(),
            records=round(records),
            mean_links=links / records,
            plain=plain / records,
            identified=not obstacle,
            warnings=tuple(warnings),
        )

    def _margin(self, inside: Floats, leverages: list[Floats]) -> float:
        """A true link inside should add 1 and a chance link nothing. What else they add is error."""
        variance = sum(
            self.noise.variance((leverage - inside) * np.sqrt(fit.share) * fit.residual)
            + self.noise.variance(leverage * np.sqrt(1 - fit.share) * fit.residual)
            for fit, leverage in zip(self.classes, leverages, strict=True)
        )
        return NORMAL_95 * math.sqrt(variance) + 1  # Half a pair, as links come in whole pairs.
