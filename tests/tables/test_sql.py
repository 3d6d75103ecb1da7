"""SQL text in ready-made calls, conditions and reports."""

import subprocess
import sys

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.report.privacy import shown_settings
from linkgauge.tables.derive import parse_expression


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ('soundex("name (a, b)")', "R163"),
        (" SOUNDEX ( first name ) -- why", "L000"),
        ("soundex('first name')", "L000"),
        ("epoch(born, '%b %d, %Y')", 86_400),
    ],
)
def test_ready_made_calls(call, value):
    frame = pl.DataFrame({"name (a, b)": ["Robert"], "first name": ["Lee"], "born": ["Jan 02, 1970"]})
    assert frame.select(parse_expression("x", call)).item() == value


@pytest.mark.parametrize("call", ["soundex(a) || 'x'", "soundex(lower(a))", "soundex(a", 'soundex("a)'])
def test_a_ready_made_call_is_the_whole_expression(call):
    with pytest.raises(lg.SpecError, match="not SQL"):
        parse_expression("x", call)


def test_only_text_that_is_a_date_becomes_one():
    people = pl.DataFrame({"day": ["2020-01-02", "2020-03-04"], "note": ["on '2020-01-01'"] * 2})
    model = lg.Model({"day": lg.Exact(m=[0.9, 0.1], u=[0.001, 0.999])})
    where = "a_note = 'on ''2020-01-01''' AND a_day BETWEEN '2020-01-01' AND DATE'2020-02-01'"
    assert lg.link(people, people, model=model, where=where).links["id_a"].to_list() == [0]


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("x <> 'O''Secret' AND y > 5", "x <> ? AND y > 5"),
        ("x IN ('\"Secret', $$Secret$$, E'a\\'Secret') OR y = 48213", "x IN (?, ?, ?) OR y = ?"),
        ("x /* Secret */ > 1 -- Secret", "x > 1"),
        ("epoch(x, '%Y')", "epoch(x, ?)"),
        ("x = 'Secret", "?"),
        (pl.lit('a" || Secret || "b'), "?"),
        (pl.lit("Secret") + pl.col("x"), "[(?"),
    ],
)
def test_a_report_shows_no_constant(expression, shown):
    assert shown_settings({"verb": "link", "where": str(expression)})["where"] == shown.replace(
        "?", "[withheld]"
    )


def test_a_job_without_sql_loads_no_parser(tmp_path):
    job = str(lg.datasets.two_files(50).write(tmp_path))
    code = (
        "import sys; from linkgauge.cli import main;"
        f"assert main({['link', job, '--out', str(tmp_path / 'out'), '--report']}) == 0;"
        "assert not {'sqlglot', 'tomlkit'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
