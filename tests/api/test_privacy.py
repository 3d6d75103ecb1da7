"""Every cell holds a marker. No error, warning, report or saved model may show it."""

import contextlib
import traceback

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import linkgauge as lg
from linkgauge.cli import main

WORD, DIGITS = "qzxv", "1873"
PEOPLE = lg.datasets.two_files(150)
COMPARE = {"first_name": "name", "surname": "name", "birth_date": "date", "postcode": "exact", "sex": "exact"}


def with_markers(table):
    words = (pl.format(WORD + "{}", name).alias(name) for name in ("id", *COMPARE))
    return table.select(words).with_columns(birth_date=DIGITS + table["birth_date"].str.slice(4))


A, B = with_markers(PEOPLE.a), with_markers(PEOPLE.b)
DAMAGE = {
    "none": lambda text: text,
    "no header": lambda text: text.partition("\n")[2],
    "short row": lambda text: text + f"{WORD},{WORD}\n",
    "open quote": lambda text: text + f'"{WORD},,,,,\n',
    "id twice": lambda text: text + text.splitlines()[1],
    "no id": lambda text: text + f",{WORD},,,,\n",
    "junk": lambda text: (
        text + "".join(f"{WORD}j{n},{WORD},{WORD},{DIGITS}-01-01,{WORD},\n" for n in range(60))
    ),
    "bad dates": lambda text: text.replace(f"{DIGITS}-0", f"{DIGITS}-9"),
    "unclear dates": lambda text: (
        pl.read_csv(text.encode()).with_columns(birth_date=pl.lit(f"01/02/{DIGITS}")).write_csv()
    ),
    "unclear numbers": lambda text: (
        pl.read_csv(text.encode()).with_columns(postcode=pl.lit(f"{DIGITS[0]},{DIGITS[1:]}")).write_csv()
    ),
    "two encodings": lambda text: text + f"{WORD}z,{WORD}é\udce9,,,,\n",
    "few rows": lambda text: "\n".join(text.splitlines()[:4]),
}
OPTIONS = [
    {},
    {"compare": None},
    {"compare": COMPARE | {"surname": "date"}},
    {"compare": COMPARE | {"postcode": "number"}},
    {"compare": COMPARE | {"surnme": "name"}},
    {"compare": COMPARE | {"birth_date": lg.Date(format="%d/%m/%y")}},
    {"compare": COMPARE | {"sex": lg.Exact(recode=True)}, "derive_b": {"sex": "reverse(sex)"}},
    {"derive": {"surname": "CAST(surname AS INT)"}},
    {"derive": {"birth_date": "CAST(surname AS DATE)"}},
    {"derive": {"birth_date": "strptime(surname, '%Y')"}},
    {"derive": {"surname": pl.col("surname").str.contains(pl.col("first_name") + "(")}},
    {"derive": {"surname": pl.col("surname").replace_strict({"a": 1})}},
    {"derive": {"surname": "slk581(surname, first_name, birth_date, sex)"}},
    {"where": "CAST(a_surname AS INT) > 1"},
    {"where": "a_surname < b_birth_date"},
    {"checks": ["simulation", "link_counts", "independence", "classical_em"]},
    {"overlap": 0.01},
    {"encoding": "ascii"},
]
LATER = [
    lambda result: result.calibrate("surname"),
    lambda result: result.link_counts(strata="sex").warnings,
    lambda result: result.explain(A["id"][0], A["id"][1]),
    lambda result: result.evaluate(pl.DataFrame({A["id"][0]: [1]})),
    lambda result: result.evaluate(pl.DataFrame({"id_a": [WORD], "id_b": [WORD]})),
    lambda result: result.reviewed(result.review_sample(50).with_columns(decision=pl.lit(WORD))),
]


@contextlib.contextmanager
def errors_in(shown):
    try:
        yield
    except lg.LinkgaugeError as error:
        # As a traceback shows it, with its causes, but without this file's own lines.
        shown += (line for line in traceback.format_exception(error) if not line.startswith("  File"))


def assert_silent(folder, damage, options, suffix="csv"):
    path, shown = folder / f"a.{suffix}", []
    path.write_bytes(DAMAGE[damage](A.write_csv()).encode(errors="surrogateescape"))
    with errors_in(shown):
        result = lg.link(path, B, **{"id": "id", "compare": COMPARE} | options)
        result.save(folder / "out", report=True)
        shown += [repr(result), *((folder / "out" / x).read_text() for x in ("report.html", "model.json"))]
        shown += result.quality.warnings
        for step in LATER if damage == "none" and not options else ():
            with errors_in(shown):
                shown += found if isinstance(found := step(result), tuple) else []
    text = " ".join(shown).lower()
    assert text
    assert not [
        x for x in (WORD, WORD[::-1], f"{DIGITS}-", f"/{DIGITS}", f"{DIGITS[0]},{DIGITS[1:]}'") if x in text
    ]


@pytest.mark.parametrize("damage", DAMAGE)
def test_each_damage(tmp_path, capsys, damage):
    assert_silent(tmp_path, damage, {})
    for verb in ("dedupe", "init"):
        main([verb, str(tmp_path / "a.csv"), *["--out", str(tmp_path / "one")] * (verb == "dedupe")])
    assert WORD not in "".join(capsys.readouterr()).lower()


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: next(iter(options), "plain"))
def test_each_option(tmp_path, options):
    assert_silent(tmp_path, "none", options)


@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from([*DAMAGE]),
    st.sampled_from(OPTIONS),
    st.sampled_from(["csv"] * 5 + ["jsonl", "parquet", "xlsx", "sav"]),
)
def test_any_mixture(tmp_path, damage, options, suffix):
    assert_silent(tmp_path, damage, options, suffix)
