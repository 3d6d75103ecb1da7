"""Translates the conditions that Splink writes for its levels. What is not recognised in full is refused."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from linkgauge.base.errors import SpecError
from linkgauge.spec.levels import Clause
from linkgauge.splink.shapes import UntranslatableError, match, parse, refusal

Step = tuple[Any, ...]
COSINE = "sin(radians(_a)) * sin(radians(_b)) + cos(radians(_a)) * cos(radians(_b)) * cos(radians(_d - _c))"
CLIPPED = f"CASE WHEN ({COSINE}) > 1 THEN 1 WHEN ({COSINE}) < -1 THEN -1 ELSE {COSINE} END"
SUM = "aggregate({}, CAST(0.0 AS DOUBLE), (acc, x) -> acc + x)"
NORMS = " * ".join(f"sqrt({SUM.format(f'transform({x}, x -> x * x)')})" for x in ("_a", "_b"))
PLAIN = {
    "_a = _b": "equal",
    "abs(_a - _b) <= _n": "difference",
    "abs(_a - _b) / CASE WHEN _b > _a THEN _b ELSE _a END < _n": "percentage_difference",
    f"cast(acos({CLIPPED}) * 6371 AS float) <= _n": "kilometres",
}
TESTS = {
    "duckdb": PLAIN
    | {
        "array_length(list_intersect(_a, _b)) >= _n": "shared_items",
        "array_cosine_similarity(_a, _b) >= _n": "cosine",
        "list_cosine_similarity(_a, _b) >= _n": "cosine",
        "hamming(_a, _b) <= _n": "hamming",
        "mismatches(_a, _b) <= _n": "hamming",
    },
    "spark": PLAIN
    | {
        "size(array_intersect(_a, _b)) >= _n": "shared_items",
        f"{SUM.format('zip_with(_a, _b, (x, y) -> x * y)')} / nullif({NORMS}, 0.0) >= _n": "cosine",
        "abs(datediff(_a, _b)) <= floor(_n / 86400)": "days",
    },
}
EDITS = {"levenshtein": "levenshtein", "damerau_levenshtein": "damerau_levenshtein"}
SPELLING = {
    "duckdb": EDITS
    | {"jaro_similarity": "jaro", "jaro_winkler_similarity": "jaro_winkler", "jaccard": "jaccard"},
    "spark": EDITS | {"jaro_sim": "spark_jaro", "jaro_winkler": "spark_jaro_winkler", "jaccard": "jaccard"},
}
BEST_OF_PAIRS = {
    "duckdb": "list_{}(list_transform(flatten(list_transform(_a, x -> list_transform(_b, y -> [x, y]))), "
    "pair -> {}(pair[1], pair[2])))",
    "spark": "array_{}(transform(flatten(transform(_a, x -> transform(_b, y -> [x, y]))), "
    "pair -> {}(pair[0], pair[1])))",
}
TIMES = ("seconds", "days", "midnight")
ASCII_CLASSES = {"d": "0-9", "w": "0-9A-Za-z_", "s": r"\t\n\f\r "}
JAVA_FIELDS = {
    "yyyy": ("%Y", r"\d{4}"),
    "MMM": ("%b", "[A-Za-z]{3}"),
    "XXX": ("%#z", r"(Z|[-+]\d\d:\d\d)"),
    **{x * 2: (f"%{y}", r"\d\d") for x, y in zip("MdHms", "mdHMS", strict=True)},
    **{x: (f"%{y}", r"\d\d?") for x, y in zip("MdHms", "mdHMS", strict=True)},
}


@dataclass(frozen=True)
class Operand:
    """What a condition reads of one record."""

    place: int
    steps: tuple[Step, ...] = ()

    def then(self, *steps: Step) -> "Operand":
        return replace(self, steps=self.steps + steps)

    @property
    def last(self) -> str | None:
        return self.steps[-1][0] if self.steps else None

    def number(self) -> "Operand":
        return self if self.last in TIMES else self.then(("number",))

    def seconds(self) -> "Operand":
        if self.last == "days":
            return self.then(("midnight",))
        return self if self.last in TIMES else self.then(("seconds",))

    def days(self) -> "Operand":
        return self if self.last == "days" else self.seconds().then(("days",))

    def items(self, *, nulls: bool = False) -> "Operand":
        if self.steps:
            raise UntranslatableError("a list must be a column as it stands")
        return self.then(("items",)) if nulls else self.then(("items",), ("known",))


class Reader:
    """Reads the conditions of one comparison, and numbers their columns as it meets them."""

    def __init__(self, dialect: str) -> None:
        self.dialect, self.columns = dialect, list[str]()

    def column(self, name: str) -> int:
        """SQL ignores the case of a name."""
        if name.lower() not in map(str.lower, self.columns):
            self.columns.append(name)
        return [x.lower() for x in self.columns].index(name.lower())

    def read(self, condition: str) -> Clause:
        try:
            return self._clause(parse(condition, self.dialect), negated=False)
        except (UntranslatableError, SpecError, RecursionError) as error:
            raise refusal(condition, str(error).rstrip(".")) from error

    def _match(self, shape: str, tree: Any) -> dict[str, Any]:
        return match(shape, tree, self.dialect)

    def _clause(self, tree: Any, *, negated: bool) -> Clause:
        """NOT is moved down to the tests, where a NULL makes both a test and its opposite fail."""
        if tree.key == "not":
            return self._clause(tree.this, negated=not negated)
        if tree.key in ("and", "or"):
            join = "all" if (tree.key == "and") != negated else "any"
            return Clause(join, [self._clause(x, negated=negated) for x in tree.flatten()])
        if found := self._match("_a IS NULL", tree):
            present = _leaf("present", [self._operand(found["a"])])
            return present if negated else Clause("not", [present])
        if found := self._match("_a <> _b", tree):
            tree, negated = found["a"].eq(found["b"]), not negated
        test, operands, threshold = self._test(tree)
        clause = _leaf(test, operands, threshold)
        if not negated:
            return clause
        known = [replace(x, steps=x.steps[:-1]) if x.last == "only" else x for x in operands]
        return Clause("all", [*(_leaf("present", [x]) for x in known), Clause("not", [clause])])

    def _test(self, tree: Any) -> tuple[str, list[Operand], float]:
        if found := self._match("_a = _text", tree):
            return "present", [self._operand(found["a"]).then(("only", found["text"]))], 0
        if found := self._match("_a = _n", tree):
            return "present", [self._operand(found["a"]).number().then(("only", found["n"]))], 0
        for shape, test, listed in self._shapes():
            if not (found := self._match(shape, tree)):
                continue
            operands, threshold = [self._operand(found[x]) for x in "abcd" if x in found], found.get("n", 0)
            if threshold < 0 and test != "cosine":
                raise UntranslatableError("its threshold is out of range")
            if listed or test == "cosine":
                return test, [x.items() for x in operands], threshold
            if test == "shared_items":
                if not threshold:
                    raise UntranslatableError("its threshold is out of range")
                return test, [x.items(nulls=self.dialect == "spark") for x in operands], math.ceil(threshold)
            if test == "days":
                return "difference", [x.days() for x in operands], threshold // 86_400
            if test in ("difference", "percentage_difference", "kilometres"):
                return test, [x.number() for x in operands], threshold
            return test, operands if test == "equal" else list(map(_text, operands)), threshold
        raise UntranslatableError("linkgauge has no level for it")

    def _shapes(self) -> list[tuple[str, str, bool]]:
        """Each with its test, and whether that is applied to the items of two lists."""
        shapes = [(shape, test, False) for shape, test in TESTS[self.dialect].items()]
        for function, test in SPELLING[self.dialect].items():
            best, limit = ("min", "<= _n") if test in EDITS else ("max", ">= _n")
            shapes.append((f"{function}(_a, _b) {limit}", test, False))
            shapes.append((f"{BEST_OF_PAIRS[self.dialect].format(best, function)} {limit}", test, True))
        return shapes

    def _operand(self, tree: Any) -> Operand:
        if tree.key == "column" and not tree.table and (name := re.fullmatch("(?is)(.+)_([lr])", tree.name)):
            return Operand(2 * self.column(name[1]) + (name[2] in "rR"))
        spark = self.dialect == "spark"
        if found := self._match("unix_timestamp(_a)" if spark else "epoch(_a)", tree):
            return self._operand(found["a"]).seconds()
        if found := self._match("date(_a)", tree) or self._match("cast(_a AS date)", tree):
            return self._operand(found["a"]).days()
        if (found := self._match("element_at(_a, _n)" if spark else "_a[_n]", tree)) and found["n"]:
            return self._operand(found["a"]).items().then(("item", found["n"] - (found["n"] > 0)))
        if spark and (found := self._match("_a[_n]", tree)) and found["n"] >= 0:
            return self._operand(found["a"]).items().then(("item", found["n"]))
        if call := self._text_function(tree):
            return _text(self._operand(call[0])).then(*call[1])
        raise UntranslatableError(f"{tree.sql(self.dialect)} is not supported in a level")

    def _text_function(self, tree: Any) -> tuple[Any, list[Step]] | None:
        """Its argument, and the steps that stand for it."""
        if found := self._match("cast(_a AS string)", tree) or self._match("cast(_a AS varchar)", tree):
            return found["a"], []
        for name in ("lower", "upper", "trim"):
            if found := self._match(f"{name}(_a)", tree):
                return found["a"], [(name,)]
        for shape in ("substr(_a, _n, _m)", "substr(_a, _n)", "left(_a, _m)"):
            if (found := self._match(shape, tree)) and min(found.get("n", 1), found.get("m", 1)) >= 1:
                return found["a"], [("slice", found.get("n", 1) - 1, *[found[x] for x in found if x == "m"])]
        if (found := self._match("right(_a, _m)", tree)) and found["m"] >= 1:
            return found["a"], [("slice", -found["m"])]
        if found := self._match("nullif(_a, _text)", tree):
            return found["a"], [("except", found["text"])]
        if found := self._match("regexp_extract(_a, _text, _n)", tree):
            return found["a"], [("extract", re.sub(r"\\(.)", _ascii_class, found["text"]), found["n"])]
        if self.dialect == "spark" and (found := self._match("try_to_timestamp(_a, _text)", tree)):
            return found["a"], _java_format(found["text"])
        if self.dialect == "duckdb" and (found := self._match("try_strptime(_a, _text)", tree)):
            if not found["text"] or "%" in re.sub("%-?[dmHMSI]|%[YybBp]", "", found["text"]):
                raise UntranslatableError("its date format has more than %Y %y %m %b %B %d %H %I %p %M %S")
            return found["a"], [("seconds", found["text"])]
        return None


def _leaf(test: str, operands: list[Operand], threshold: float = 0.0) -> Clause:
    if len({x.steps for x in operands}) > 1:
        raise UntranslatableError("it reads the two values in different ways")
    places = [x.place for x in operands]
    if test != "present" and {x % 2 for x in places} != {0, 1}:
        raise UntranslatableError("a test must read both records")
    return Clause(test, (), sorted(places) if len(places) == 2 else places, operands[0].steps, threshold)


def _text(operand: Operand) -> Operand:
    if operand.last in TIMES:
        raise UntranslatableError("it reads a parsed time as text")
    return operand


def _ascii_class(escape: re.Match[str]) -> str:
    r"""In SQL, \d, \w and \s know only ASCII."""
    letters = ASCII_CLASSES.get(escape[1].lower())
    if escape[1] in "bB":
        return f"(?-u:{escape[0]})"
    return f"[{'^' * escape[1].isupper()}{letters}]" if letters else escape[0]


def _java_format(format: str) -> list[Step]:
    """Spark takes only the widths that its pattern shows, where polars is lenient."""
    fields = []
    for found in re.finditer(r"(?s)'([^']+)'|([A-Za-z])\2*|.", format):
        text = found[1] or found[0]
        if not found[1] and text not in JAVA_FIELDS and (found[2] or text in "'[]"):
            raise UntranslatableError(f"its date format has more than {' '.join(JAVA_FIELDS)}")
        literal = text.replace("%", "%%"), "".join(rf"\x{{{ord(x):x}}}" for x in text)
        fields.append(JAVA_FIELDS[text] if found[2] else literal)
    return [("matching", f"^{''.join(x for _, x in fields)}$"), ("seconds", "".join(x for x, _ in fields))]
