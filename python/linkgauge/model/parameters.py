"""The model that users can save, write by hand and apply again. It holds no ids and no field values."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import polars as pl

from linkgauge.base import validate
from linkgauge.base.arrays import Floats
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import FORMAT, Place, home_expanded, read_json, write_file
from linkgauge.spec.assumptions import Assumptions, parse_assumptions
from linkgauge.spec.chances import Chances
from linkgauge.spec.compare import ComparisonSpec, parse_compare
from linkgauge.spec.comparisons import Comparison

DERIVING = ("derive", "derive_a", "derive_b")
Weight = TypeVar("Weight", float, Floats, pl.Series, pl.Expr)


@dataclass(frozen=True)
class Model:
    """Comparisons and their parameters.

    To write one by hand, give every comparison its `m` and `u`:
    `Model({"sex": Exact(m=[0.99, 0.01], u=[0.5, 0.5])})`.
    """

    compare: Mapping[str, ComparisonSpec]
    block: Any = None
    """The blocking rules to use when a job gives none."""
    fitted: Mapping[str, Chances] = field(default_factory=dict)
    """By label, with the columns that were only blocked on."""
    dependencies: Sequence[tuple[str, str, Sequence[Sequence[float]]]] = ()
    """In a model of format 1: parent, child, and the child's m at each level of the parent."""
    match_share: float | None = None
    """Matches per record of the smaller file, where the model was fitted. New files measure their own."""
    id: str | Sequence[str] | None = None
    """The id column to use when a job gives none."""
    derive: Mapping[str, str] = field(default_factory=dict)
    """Columns that the comparisons and rules need, as SQL."""
    prior: float | None = None
    """The chance that two random records match, for `match_weight`. A job measures its own."""
    derive_a: Mapping[str, str] = field(default_factory=dict)
    """As `derive`, for one file."""
    derive_b: Mapping[str, str] = field(default_factory=dict)
    classes: Sequence[tuple[Sequence[str], float]] = ()
    """Each set of fields that can be unrelated in a match, with its share of the matches."""
    assumptions: Assumptions | None = None
    """Those that it was fitted under."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "compare", parse_compare(self.compare))
        for option in DERIVING:
            for sql in validate.table(option, getattr(self, option)).values():
                validate.text("Each derived column of a model", sql)
        if self.id is not None:
            validate.names("id", self.id)
        if self.prior is not None and validate.share("prior", self.prior) in (0, 1):
            raise SpecError("prior must be above 0 and below 1.")
        if self.block is not None:
            object.__setattr__(self, "block", validate.rules("block", self.block))
        for label, comparison in self.comparisons.items():
            chances = self.chances(label)
            if chances is None or not len(chances.m) == len(chances.u) == len(comparison.outcomes):
                raise SpecError(f"The model needs m and u for each level of {label!r}.")
            if not (any(chances.m) and any(chances.u)):
                raise SpecError(f"The model's m or u for {label!r} is 0 at every level.")

    @property
    def comparisons(self) -> dict[str, Comparison]:
        return parse_compare(self.compare)

    def chances(self, label: str) -> Chances | None:
        given = self.comparisons.get(label)
        if given and given.m and given.u:
            return Chances(tuple(given.m), tuple(given.u))
        return self.fitted.get(label)

    @property
    def weights(self) -> pl.DataFrame:
        """A row per field and outcome: `field`, `level`, `m`, `u`, and `weight` before value frequencies."""
        rows: list[tuple[Any, ...]] = []
        for label, comparison in self.comparisons.items():
            if chances := self.chances(label):
                m, u = ([*each, max(1 - sum(each), 0.0)] for each in (chances.m, chances.u))
                levels = zip([*comparison.outcomes, "missing"], m, u, chances.weights.tolist(), strict=True)
                rows += [(label, *level) for level in levels]
        return pl.DataFrame(rows, schema=["field", "level", "m", "u", "weight"], orient="row")

    def match_weight(self, weight: Weight) -> Weight:
        """Splink's match weight for a `weight` of ours: in base 2, with the log odds of the prior added."""
        if self.prior is None:
            raise SpecError("The model has no prior, which a match weight includes. Give it one.")
        return weight / math.log(2) + math.log2(self.prior / (1 - self.prior))

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "compare": {label: each.to_spec() for label, each in self.comparisons.items()},
            "block": self.block,
            "fitted": {
                label: {name: x for name, x in vars(each).items() if x} for label, each in self.fitted.items()
            },
            "ties": [{"parent": parent, "child": child, "m": m} for parent, child, m in self.dependencies],
            "match_share": self.match_share,
            "id": self.id,
            "derive": dict(self.derive),
            "prior": self.prior,
            **({"classes": [{"unrelated": x, "share": y} for x, y in self.classes]} if self.classes else {}),
            **({"assumptions": self.assumptions.to_spec()} if self.assumptions else {}),
            **{option: dict(own) for option in DERIVING[1:] if (own := getattr(self, option))},
        }

    def save(self, path: Place) -> None:
        write_file(path, json.dumps(self.to_json(), indent=1))

    @classmethod
    def load(cls, path: Place) -> "Model":
        """Read a model file, or the one in a folder of results."""
        given = home_expanded(path)
        file = Folder(given).find("model.json") if given.is_dir() else given
        return cls.from_json(read_json(file), file)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any], file: Place) -> "Model":
        try:
            fitted = {f: _chances(x) for f, x in saved.get("fitted", {}).items()}
            tree = tuple(
                (x["parent"], x["child"], tuple(map(_shares, x["m"]))) for x in saved.get("ties", ())
            )
            share = validate.Given(saved).checked("match_share", validate.number, 0)
            rest = {name: saved[name] for name in ("id", "prior", *DERIVING) if name in saved}
            rest["classes"] = tuple(
                (tuple(x["unrelated"]), validate.share("A share", x["share"]))
                for x in saved.get("classes", ())
            )
            rest["assumptions"] = validate.Given(saved).checked("assumptions", parse_assumptions)
            return cls(saved["compare"], saved.get("block"), fitted, tree, share, **rest)
        except (KeyError, TypeError, AttributeError, SpecError) as error:
            raise InputError(f"{file} is not a whole linkgauge model: {error}") from error


def _chances(saved: Mapping[str, Any]) -> Chances:
    usual = (x if x is None else validate.number("usual_rarity", x) for x in saved.get("usual_rarity", ()))
    return Chances(_shares(saved["m"]), _shares(saved["u"]), tuple(usual))


def _shares(values: Any) -> tuple[float, ...]:
    return tuple(validate.share("A probability", value) for value in values)
