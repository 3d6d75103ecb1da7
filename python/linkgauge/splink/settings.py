"""A saved Splink model as a linkgauge one."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.storage import Place
from linkgauge.model.parameters import Model
from linkgauge.spec.comparisons import Comparison, Levels
from linkgauge.spec.levels import Difference, Equal, Level, Part
from linkgauge.splink.sql import Operand, read_level, read_null_level, read_rule, untranslatable
from linkgauge.tables.sql import quoted

Settings = Mapping[str, Any]
SECONDS_A_DAY = 86_400
DATE_GROUPS = {"%Y": "${1}", "%m": "${2}", "%d": "${3}"}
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
        return dict(json.loads(Path(model).read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{model} cannot be read as a Splink model: {error}") from error


def _translate(settings: Settings, frequencies: bool) -> Model:
    compare: dict[str, Comparison] = {}
    derive: dict[str, str] = {}
    for saved in settings["comparisons"]:
        column, comparison = _comparison(saved["comparison_levels"], frequencies, derive)
        label = saved.get("output_column_name") or column
        if label in compare:
            raise SpecError(f"The Splink model has two comparisons called {label!r}. Rename one.")
        compare[label] = comparison
    rules = []
    for rule in settings.get("blocking_rules_to_generate_predictions") or ["1=1"]:
        condition = rule if isinstance(rule, str) else rule["blocking_rule"]
        if not isinstance(rule, str) and rule.get("arrays_to_explode"):
            raise untranslatable(condition, "it explodes arrays")
        rules.append([_blocked(name, sql, compare, derive) for name, sql in read_rule(condition).items()])
    return Model(
        compare,
        rules,
        id=settings.get("unique_id_column_name", DEFAULT_ID).strip('"'),
        derive=derive,
        prior=settings.get("probability_two_random_records_match", DEFAULT_PRIOR),
    )


def _blocked(name: str, sql: str | None, compare: dict[str, Comparison], derive: dict[str, str]) -> str:
    """The column that stands for a key in a rule."""
    if name in compare and compare[name].columns not in (None, (name,)):
        name, sql = f"{name} as given", quoted(name, column=True)
    if sql:
        derive[name] = sql
    return name


def _comparison(saved: list[Settings], frequencies: bool, derive: dict[str, str]) -> tuple[str, Comparison]:
    """The column and its comparison. What must be derived for it is added to `derive`."""
    scored = [level for level in saved if not level.get("is_null_level")]
    conditions = [level["sql_condition"] for level in scored]
    if len(conditions) < 2 or conditions[-1].strip().upper() != "ELSE":
        raise SpecError(f"A Splink comparison needs a level and then ELSE, not {conditions}.")
    read = [(condition, *read_level(condition)) for condition in conditions[:-1]]
    if len(saved) != len(scored) + 1 or not saved[0].get("is_null_level"):
        raise untranslatable(saved[0]["sql_condition"], "a comparison must start with its one null level")
    null = read_null_level(saved[0]["sql_condition"])
    timed = bool(null.format) or any(operand.seconds for _, operand, _ in read)
    dated = timed and any(operand.pattern or level.reads == "name" for _, operand, level in read)
    tests = [_test(*each, null, timed=timed, dated=dated) for each in read]
    if read[0][1].pattern not in (None, null.pattern):
        raise untranslatable(read[0][0], "a level on part of a value must follow an exact match")
    numeric = any(test.reads == "number" for test in tests)
    for (condition, _, _), test in zip(read, tests, strict=True):
        if numeric and not dated and (isinstance(test, Part) or test.reads == "name"):
            raise untranslatable(condition, "it reads as text what other levels read as a number")
    column, source = null.column, quoted(null.column, column=True)
    if timed:
        arguments = f"{source}, {quoted(null.format)}" if null.format else source
        column = f"{'valid_date' if dated else 'epoch'}({arguments})"
        derive[column] = column
    elif null.pattern:
        column = f"{null.column} like {null.pattern}"
        derive[column] = f"CASE WHEN {source} ~ {quoted(null.pattern)} THEN {source} END"
    m, u = _chances(scored)
    return null.column, Levels(
        tests,
        clean="date" if dated else None if numeric else "exact",
        columns=[column],
        frequencies=frequencies and bool(scored[0].get("tf_adjustment_column")),
        m=m,
        u=u,
    )


def _test(
    condition: str, operand: Operand, level: Level, null: Operand, *, timed: bool, dated: bool
) -> Level:
    if operand.column != null.column:
        raise untranslatable(condition, f"the other levels read {null.column!r}")
    if (operand.seconds or operand.format) and operand.format != null.format:
        raise untranslatable(condition, "the null level does not parse the same date format")
    if operand.seconds and isinstance(level, Difference):
        return Difference(level.threshold / SECONDS_A_DAY) if dated else level
    spelt = level.reads == "name"
    if not (spelt or isinstance(level, Equal)) and (timed or operand.pattern):
        raise untranslatable(condition)
    if timed and (operand.pattern or (spelt and (operand.format or operand.seconds))):
        raise untranslatable(condition)
    if dated and spelt:
        # Dates are held as YYYYMMDD, and edits count on the text as it was written.
        template = re.sub("%[Ymd]", lambda found: DATE_GROUPS[found[0]], null.format or "%Y-%m-%d")
        if "%" in template:
            raise untranslatable(condition, "its date format has more than %Y, %m and %d")
        return Part(r"(\d{4})(\d\d)(\d\d)", level, template)
    return Part(operand.pattern, level) if operand.pattern else level


def _chances(levels: list[Settings]) -> tuple[list[float], list[float]]:
    """m and u, with Splink's starting values for levels that it never trained."""
    others = len(levels) - 1
    default_m = np.array([0.95, *[0.05 / others] * others])
    default_u = default_m / 2.0 ** np.array([10, *np.linspace(-5, 3, others)[::-1]])

    def given(name: str, defaults: list[float]) -> list[float]:
        values = [level.get(name, default) for level, default in zip(levels, defaults, strict=True)]
        return [UNOBSERVED if isinstance(x, str) else validate.number(name, x, 0) for x in values]

    m, u = given("m_probability", default_m.tolist()), given("u_probability", default_u.tolist())
    # Splink's need not add up to 1. One scale for both keeps each weight, and leaves "missing" with none.
    total = max(sum(m), sum(u))
    scale = 1.0 if abs(total - 1) < 1e-7 or not total else total
    return [x / scale for x in m], [x / scale for x in u]
