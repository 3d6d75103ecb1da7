"""A saved Splink model as a linkgauge one."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.storage import Place, home_expanded
from linkgauge.model.parameters import Model
from linkgauge.spec.kinds import Conditions
from linkgauge.spec.levels import BETWEEN_ITEMS, NULL_ITEM, Clause, Condition, Equal, Frequency
from linkgauge.splink.rules import read_rule
from linkgauge.splink.shapes import refusal
from linkgauge.splink.sql import Reader
from linkgauge.tables.sql import quoted

Settings = Mapping[str, Any]
# What Splink assumes where a model is silent.
DEFAULT_PRIOR, DEFAULT_ID, UNOBSERVED = 1e-4, "unique_id", 1e-6


def is_splink_model(model: Any) -> bool:
    try:
        return isinstance(model, Mapping | str | os.PathLike) and "comparisons" in _read(model)
    except InputError:
        return False


def from_splink(model: Place | Settings, *, frequencies: bool = True) -> Model:
    """The model that Splink's `save_model_to_json` wrote or returned, to pass as `model`.

    It keeps the levels, m, u, prior, id column and blocking rules. `frequencies=False` drops the
    term-frequency adjustments. docs/from-splink.md lists the SQL that can be translated.
    """
    settings = _read(model)
    validate.flag("frequencies", frequencies)
    try:
        return _translate(settings, frequencies)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"This is not a whole Splink model: {error!r}.") from error


def _read(model: Place | Settings) -> Settings:
    if isinstance(model, Mapping):
        return model
    try:
        return dict(json.loads(home_expanded(model).read_bytes()))
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{model} cannot be read as a Splink model: {error}") from error


def _translate(settings: Settings, frequencies: bool) -> Model:
    compare: dict[str, Conditions] = {}
    derive: dict[str, str] = {}
    for saved in settings["comparisons"]:
        reader = Reader(_dialect(settings, [x["sql_condition"] for x in saved["comparison_levels"]]))
        comparison = _comparison(saved["comparison_levels"], reader, frequencies, derive)
        label = saved.get("output_column_name") or "_".join(reader.columns)
        if label in compare:
            raise SpecError(f"The Splink model has two comparisons called {label!r}. Rename one.")
        compare[label] = comparison
    rules = []
    for saved in settings.get("blocking_rules_to_generate_predictions") or ["1=1"]:
        rule = {"blocking_rule": saved} if isinstance(saved, str) else saved
        keys = read_rule(rule["blocking_rule"], _dialect(settings, [rule["blocking_rule"]]))
        # A column of lists blocks on any shared item, as an exploded one does.
        exploded = {name.strip('"`') for name in rule.get("arrays_to_explode") or ()}
        if exploded and (exploded - keys.keys() or any(keys.values())):
            raise refusal(rule["blocking_rule"], "a rule that explodes arrays may only equate plain columns")
        rules.append([_blocked(name, sql, compare, derive) for name, sql in keys.items()])
    return Model(
        compare,
        rules,
        id=settings.get("unique_id_column_name", DEFAULT_ID).strip('"`'),
        derive=derive,
        prior=settings.get("probability_two_random_records_match", DEFAULT_PRIOR),
    )


def _dialect(settings: Settings, conditions: Sequence[str]) -> str:
    """Other databases are read as DuckDB, whose functions mean the same wherever they share a name."""
    named = settings.get("sql_dialect") or ("spark" if any("`" in x for x in conditions) else "duckdb")
    return "spark" if named in ("spark", "databricks") else "duckdb"


def _blocked(name: str, sql: str | None, compare: dict[str, Conditions], derive: dict[str, str]) -> str:
    """The column that stands for a key in a rule. A comparison does only if it starts with that equality."""
    sharing = [x for label, x in compare.items() if name in (label, *(x.columns or ())[:1])]
    if not all(isinstance(x.tests[0], Equal) and name in (x.columns or ())[:1] for x in sharing):
        name, sql = f"{name} as given", sql or quoted(name, column=True)
    if sql:
        derive[name] = sql
    return name


def _comparison(
    saved: list[Settings], reader: Reader, frequencies: bool, derive: dict[str, str]
) -> Conditions:
    """What must be derived for it is added to `derive`."""
    nulls = [level["sql_condition"] for level in saved if level.get("is_null_level")]
    scored = saved[len(nulls) :]
    conditions = [level["sql_condition"] for level in scored]
    if any(level.get("is_null_level") for level in scored):
        raise refusal(nulls[-1], "a null level must come before the other levels")
    if len(conditions) < 2 or conditions[-1].strip().upper() != "ELSE":
        raise SpecError(f"A Splink comparison needs a level and then ELSE, not {conditions}.")
    clauses = [reader.read(condition) for condition in conditions[:-1]]
    missing = [Condition("missing", reader.read(condition)) for condition in nulls]
    leaves = [leaf for each in (*clauses, *(x.when for x in missing)) for leaf in each.leaves]
    m, u = _chances(scored)
    names = [x.get("label_for_charts") or " ".join(x["sql_condition"].split()) for x in scored]
    levels = [
        Condition(
            f"{name} ({at + 1})" if name in (*names[:at], "different", "missing") else name,
            _by_number(clause, _columns_read(leaves, "number")),
            _frequency(scored, at, clauses, u, reader) if frequencies else None,
        )
        for at, (name, clause) in enumerate(zip(names, clauses, strict=False))
    ]
    columns = _columns(reader.columns, leaves, missing, derive)
    # Splink's need not add up to 1. One scale for both keeps each weight, and leaves "missing" with none.
    total = max(sum(m), sum(u))
    scale = 1.0 if abs(total - 1) < 1e-7 or not total else total
    m, u = ([min(x / scale, 1.0) for x in chances] for chances in (m, u))
    weighed = any(level.frequency for level in levels)
    return Conditions(levels=levels, missing=missing, columns=columns, frequencies=weighed, m=m, u=u)


def _columns_read(leaves: list[Clause], step: str) -> set[int]:
    """The columns that some test starts to read with this step."""
    return {place // 2 for leaf in leaves if leaf.steps[:1] == ((step,),) for place in leaf.places}


def _by_number(clause: Clause, numbers: set[int]) -> Clause:
    """In a column of numbers, 1.5 equals 1.50."""
    if clause.test == "equal" and not clause.steps and {place // 2 for place in clause.places} <= numbers:
        return replace(clause, steps=[("number",)])
    return replace(clause, clauses=[_by_number(each, numbers) for each in clause.clauses])


def _columns(
    names: list[str], leaves: list[Clause], missing: list[Condition], derive: dict[str, str]
) -> list[str]:
    """The columns that hold one text per record for these."""
    columns, lists, numbers = [], _columns_read(leaves, "items"), _columns_read(leaves, "number")

    def derived(name: str, sql: str) -> str:
        derive[name] = sql
        return name

    for at, name in enumerate(names):
        source = quoted(name, column=True)
        if at in lists:
            source = f"CAST({source} AS text[])"
            items = f"array_to_string({source}, '{BETWEEN_ITEMS}', '{NULL_ITEM}')"
            columns.append(
                derived(f"{name} as text", f"CAST(array_length({source}) AS text) || ':' || {items}")
            )
        elif at in numbers and len(numbers) < len(names):
            # Beside a column of numbers, the others would lose their leading zeros.
            columns.append(derived(f"{name} as text", f"CAST({source} AS text)"))
        else:
            columns.append(name)
    if not all(any(_when_empty(x.when, side) for x in missing) for side in (0, 1)):
        # Splink scores a record that has none of the columns, so each record needs one that it has.
        columns.append(derived(f"{names[0]} is null", f"{quoted(names[0], column=True)} IS NULL"))
    return columns


def _when_empty(clause: Clause, side: int) -> bool | None:
    """Whether the clause holds if one record has no values. None if that depends on the other."""
    if not clause.clauses:
        return False if any(place % 2 == side for place in clause.places) else None
    found = [_when_empty(each, side) for each in clause.clauses]
    deciding = clause.test != "all"
    holds = deciding if deciding in found else None if None in found else not deciding
    return holds if holds is None else holds != (clause.test == "not")


def _frequency(
    scored: list[Settings], at: int, clauses: list[Clause], u: list[float], reader: Reader
) -> Frequency | None:
    """A level is adjusted against the u of the exact match on its column, unless it asks for its own."""
    level = scored[at]
    if not (name := level.get("tf_adjustment_column")) or not (power := level.get("tf_adjustment_weight", 1)):
        return None
    column = reader.column(name.strip('"`'))
    if not level.get("disable_tf_exact_match_detection"):
        exact = Clause("equal", places=(2 * column, 2 * column + 1))
        if exact not in clauses:
            raise refusal(
                level["sql_condition"], f"its term frequencies need an exact match level on {name!r}"
            )
        at = clauses.index(exact)
    return Frequency(column, u[at], power, level.get("tf_minimum_u_value", 0))


def _chances(levels: list[Settings]) -> tuple[list[float], list[float]]:
    """m and u, with Splink's starting values for levels that it never trained."""
    others = len(levels) - 1
    default_m = np.array([0.95, *[0.05 / others] * others])
    default_u = default_m / 2.0 ** np.array([10, *np.linspace(-5, 3, others)[::-1]])

    def given(name: str, defaults: list[float]) -> list[float]:
        values = [level.get(name, default) for level, default in zip(levels, defaults, strict=True)]
        return [UNOBSERVED if isinstance(x, str) else validate.number(name, x, 0) for x in values]

    return given("m_probability", default_m.tolist()), given("u_probability", default_u.tolist())
