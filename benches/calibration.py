"""Do the 95% intervals hold the truth, and does asking for a precision deliver it? A seeded study."""

import argparse
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

import linkgauge as lg
from linkgauge.base.errors import LinkgaugeError
from linkgauge.datasets import BLOCK, COMPARE, one_file, two_files
from situations import SITUATIONS, Job, labelled

ASKED = 0.99
ENOUGH_LINKS = 200
MEASURES = ("precision", "recall")

# The comparisons that each choice of fields drops (None) or adds, and its given blocking rules.
FIELDS: dict[str, tuple[dict[str, str | None], list[list[str]]]] = {
    "all": ({}, BLOCK),
    "no postcode": ({"postcode": None}, [["birth_date"], ["first_name", "surname"]]),
    "no first name": ({"first_name": None}, [["postcode"], ["birth_date", "sex"]]),
    "birth year": (
        {"birth_date": None, "birth_year": "exact"},
        [["postcode"], ["birth_year", "surname"], ["first_name", "surname"]],
    ),
    "with street": ({"street": "name"}, BLOCK),
    "with copies": ({"sound": "exact", "area": "exact"}, BLOCK),
    "two fields": (dict.fromkeys(["first_name", "postcode", "sex"]), [["surname"], ["birth_date"]]),
    "one field": (dict.fromkeys(COMPARE) | {"person": "exact"}, [["person"]]),
}
FACTORS: dict[str, list[Any]] = {
    "size": [500] * 12 + [2_000] * 18 + [5_000] * 15 + [20_000] * 12 + [50_000] * 2 + [200_000],
    "households": [False, True],
    "dependent": [False, True],
    "errors": [0.5, 1.0, 2.0, 3.0],
    "fields": list(FIELDS),
    "blocking": ["given", "automatic"],
    "situation": ["none", "none", *SITUATIONS],
}
TWO_FILES = {
    "files": [2],
    "overlap": [0.02, 0.1, 0.3, 0.6, 0.9, 1.0],
    "ratio": [1, 3, 10, 100],
    "repeats": [0.0, 0.0, 0.0, 0.02, 0.2],
}
ONE_FILE = {"files": [1], "overlap": [0.02, 0.1, 0.3, 0.6], "ratio": [None], "repeats": [None]}
NO_OVERLAP = {"overlap": [0.0], "size": [2_000, 10_000], "situation": ["none", "placeholders", "noise"]}


@dataclass(frozen=True)
class Setting:
    files: int
    size: int  # rows of B, or of the one file
    overlap: float  # the share of A with a match, or of the one file's rows that are duplicates
    ratio: int | None  # rows of B for each of A
    repeats: float | None
    households: bool
    dependent: bool
    errors: float
    fields: str
    blocking: str
    situation: str


def design(seed: int = 0) -> list[Setting]:
    """In each part, a factor's levels come as often as they are listed, shuffled apart from the others."""
    rng = np.random.default_rng(seed)
    parts = [(60, TWO_FILES), (60, ONE_FILE), (4, TWO_FILES | NO_OVERLAP), (4, ONE_FILE | NO_OVERLAP)]
    settings = []
    for count, part in parts:
        columns = {
            name: [levels[at % len(levels)] for at in rng.permutation(count)]
            for name, levels in (FACTORS | part).items()
        }
        for row in pl.DataFrame(columns).iter_rows(named=True):
            row["size"] = max(row["size"], 50 * (row["ratio"] or 1))  # so that 2% of A is somebody
            settings.append(Setting(**row))
    return settings


def scenario(n: int, seed: int = 0) -> tuple[Job, Setting]:
    """Scenario `n`, counted from 0."""
    setting = design(seed)[n]
    shared = {name: getattr(setting, name) for name in ("households", "dependent", "errors")}
    shared["seed"] = 1_000 * seed + n
    if setting.files == 1:
        one = one_file(setting.size, duplicates=setting.overlap, **shared)
        tables = labelled([one.records], one.truth)
    else:
        rows_a = setting.size // setting.ratio
        people_b = setting.size - round(setting.repeats * setting.size)
        overlap = min(setting.overlap, people_b / rows_a)
        two = two_files(rows_a, setting.size, overlap=overlap, repeats=setting.repeats, **shared)
        tables = labelled([two.a, two.b], two.truth)
    changes, block = FIELDS[setting.fields]
    compare = {column: kind for column, kind in (COMPARE | changes).items() if kind}
    options = {"id": "id", "compare": compare} | ({"block": block} if setting.blocking == "given" else {})
    derived = {
        "birth_year": pl.col("birth_date").str.head(4),
        "sound": pl.col("surname").str.head(3),
        "area": pl.col("postcode").str.head(4),
        "person": pl.concat_str("first_name", "surname", "birth_date", separator=" "),
    }
    job = Job(tuple(table.with_columns(**derived) for table in tables), options)
    if setting.situation in SITUATIONS:
        job = SITUATIONS[setting.situation](job, np.random.default_rng(shared["seed"]))
    return job, setting


def run(n: int, seed: int) -> dict[str, Any]:
    (tables, options), setting = scenario(n, seed)
    truth = pl.concat(table.select("id", "entity") for table in tables)
    shown = (table.select("id", *options["compare"]) for table in tables)
    result = (lg.link if setting.files == 2 else lg.dedupe)(*shown, **options)
    row = {"n": n, **asdict(setting), "links": result.quality.links}
    strict = result.at(min_precision=ASKED)
    row["asked_links"] = strict.quality.links
    if not setting.overlap:
        return row
    true = result.evaluate(truth)
    row |= {"f1": true.f1, "asked_right": strict.evaluate(truth).right}
    for name in MEASURES:
        told, value = getattr(result.quality, name), getattr(true, name)
        low, high = told.low or 0.0, 1.0 if told.high is None else told.high
        # An undefined truth is left out. An undefined estimate of a defined truth is a miss.
        held = None if value is None else told.estimate is not None and low - 1e-9 <= value <= high + 1e-9
        figures = {"estimate": told.estimate, "low": low, "high": high, "true": value, "held": held}
        row |= {f"{name}_{key}": figure for key, figure in figures.items()}
    return row


def show(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def describe(row: dict[str, Any]) -> str:
    shape = f"1:{row['ratio']} repeats={row['repeats']}" if row["files"] == 2 else "one file"
    flags = "".join(f" {name}" for name in ("households", "dependent") if row[name])
    return (
        f"{row['n']:3} {shape} size={row['size']} overlap={row['overlap']} errors={row['errors']}{flags}, "
        f"{row['fields']}, {row['blocking']}, {row['situation']}: {row['links']} links"
    )


def line(row: dict[str, Any]) -> str:
    parts = [describe(row)]
    for name in MEASURES:
        told, low, high, true = (show(row[f"{name}_{key}"]) for key in ("estimate", "low", "high", "true"))
        parts.append(f"{name[0].upper()} {told} [{low}, {high}] true {true}{'!' * missed(row, name)}")
    asked = f"asked {row['asked_right']}/{row['asked_links']}{'!' * fell_short(row)}"
    return " | ".join([*parts, f"F1 {show(row['f1'])}", asked])


def missed(row: dict[str, Any], name: str) -> bool:
    return row[f"{name}_held"] is False


def fell_short(row: dict[str, Any]) -> bool:
    return row["asked_links"] >= ENOUGH_LINKS and row["asked_right"] < 0.98 * row["asked_links"]


def summary(label: str, runs: pl.DataFrame) -> str:
    cells = []
    for name in MEASURES:
        told, low, high, true = (
            runs[f"{name}_{key}"].cast(pl.Float64) for key in ("estimate", "low", "high", "true")
        )
        width = (high - low).filter(true.is_not_null())
        cells += [runs[f"{name}_held"].mean(), (told - true).abs().mean(), width.mean()]
    links = runs["asked_links"].sum()
    cells += [runs["f1"].mean(), runs["asked_right"].sum() / links if links else None]
    return f"{label:24}{len(runs):5}" + "".join(f"{show(cell):>9}" for cell in cells)


def report(rows: list[dict[str, Any]]) -> None:
    runs = pl.DataFrame(rows, infer_schema_length=None)
    heads = ["P held", "P error", "P width", "R held", "R error", "R width", "F1", "asked"]
    print(f"{'In percent':24} runs" + "".join(f"{head:>9}" for head in heads))
    print(summary("all", runs))
    for factor in ["files", "overlap", "ratio", "repeats", *FACTORS]:
        for (level,), group in runs.drop_nulls(factor).sort(factor).group_by(factor, maintain_order=True):
            print(summary(f"{factor} {level}", group))
    pooled = f"{runs['asked_right'].sum():,} right of {runs['asked_links'].sum():,}"
    print(f"Asked for precision {ASKED}, pooled: {pooled}")
    if large := [row for row in rows if row["asked_links"] >= ENOUGH_LINKS]:
        worst, n = min((row["asked_right"] / row["asked_links"], row["n"]) for row in large)
        print(f"Worst of {len(large)} runs with {ENOUGH_LINKS} such links or more: {worst:.2%}, scenario {n}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the design and the data")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="run and show these scenarios")
    parser.add_argument("--verbose", action="store_true", help="show each scenario that misses")
    args = parser.parse_args()
    numbers = range(len(design(args.seed)))
    if not set(args.only or []) <= set(numbers):
        parser.error(f"Scenarios run from 0 to {numbers[-1]}.")
    matched, unmatched, failures = [], [], []
    for n in args.only or numbers:
        try:
            row = run(n, args.seed)
        except LinkgaugeError as error:
            failures.append(f"Scenario {n} failed, and is in no figure: {error}")
            continue
        (matched if row["overlap"] else unmatched).append(row)
        if row["overlap"]:
            misses = fell_short(row) or any(missed(row, name) for name in MEASURES)
            if args.only or (args.verbose and misses):
                print(line(row), flush=True)
    if matched:
        report(matched)
    for row in unmatched:
        print(f"No overlap: {describe(row)}, {row['asked_links']} when {ASKED} is asked")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
