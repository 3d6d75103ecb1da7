"""What the report says, what it must not say, and how it behaves in a browser."""

import dataclasses
import datetime
import html
import json
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.base.estimate import Estimate
from linkgauge.cli import main
from linkgauge.report.cutoffs import cut_offs
from linkgauge.report.markup import interval, percent
from linkgauge.report.privacy import shown_groups, shown_settings

COMPARE = {"first_name": "name", "surname": "name", "birth_date": "date", "postcode": "exact"}
OPTIONS = {"id": "id", "compare": COMPARE, "block": [["postcode"], ["birth_date"]]}
MARKUP = '</script><b id="x">R&D\'s'
FIELDS = {
    "area": {"m": [0.92, 0.08], "u": [0.002, 0.998]},
    "birthday": {"m": [0.89, 0.02], "u": [0.0025, 0.9]},
    MARKUP: {"categories": 20, "error_rate": 0.05},
}


@pytest.fixture(scope="module")
def people():
    people = lg.datasets.two_files(500)
    row = pl.int_range(pl.len())
    clan = pl.when(row < 3).then(pl.lit("Tinyclan")).when(row < 40).then(pl.lit("Nextclan"))
    a = people.a.with_columns(clan.otherwise(pl.lit(MARKUP)).alias("clan"), pl.col("sex").alias(MARKUP))
    return [each.with_columns(id="record-" + pl.col("id")) for each in (a, people.b)]


@pytest.fixture(scope="module")
def runs(people):
    linked = lg.link(
        *people,
        **OPTIONS,
        groups=["clan", MARKUP],
        missing={"surname": ["Babysecret"]},
        where="a_surname <> 'Wheresecret' OR a_surname IS NULL",
    )
    passes = [lg.KeyPass(["surname", "birth_date"]), lg.WeightPass(block=[["postcode"]], min_weight=0)]
    by_passes = lg.link(*people, **OPTIONS, passes=passes, checks=["simulation", "independence"])
    strategies = {MARKUP: {"block": [["area"]]}, "key": {"passes": [lg.KeyPass(["area", "birthday"])]}}
    return {
        "link": linked,
        "passes": by_passes,
        "audit": lg.audit(*people, links=by_passes.links, **OPTIONS),
        "dedupe": lg.dedupe(lg.datasets.one_file(500).records, **OPTIONS),
        "plan": lg.plan(rows_a=500, rows_b=10_000, compare=FIELDS, strategies=strategies),
    }


@pytest.fixture
def page_of(tmp_path):
    def written(source, **options):
        source.report(tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text("utf-8")

    return written


def headings(page):
    return re.findall("<h2>(.*?)</h2>", page)


@pytest.mark.parametrize("run", ["link", "passes", "audit", "dedupe", "plan"])
def test_it_opens_with_the_answer_also_after_loading(runs, run, page_of, tmp_path):
    quality = runs[run].quality
    runs[run].save(tmp_path / "out")
    for source in (runs[run], lg.load(tmp_path / "out")):
        page = page_of(source)
        top = html.unescape(page[page.index("<main>") : page.index("<section>")])
        assert f"{quality.links:,} links" in top
        for figure in (quality.precision, quality.recall):
            assert percent(figure.estimate) in top and interval(figure) in top
        assert all(warning in top for warning in quality.warnings)
        assert {"Precision against recall", "Field weights", "Settings"} <= set(headings(page))


def test_absent_checks_run_only_with_the_records(runs, page_of, tmp_path):
    page = page_of(runs["passes"])
    assert {"Other estimators", "Passes", "Blocking", "Link counts"} <= set(headings(page))
    assert "Closed form" in page and "Test of independence" in page
    assert "Simulation" not in page_of(runs["audit"])
    runs["passes"].save(tmp_path / "out")
    loaded = page_of(lg.load(tmp_path / "out"))
    assert "Simulation" in loaded and "Link counts" not in loaded


@pytest.mark.parametrize(("run", "option"), [("link", "min_probability"), ("plan", "min_weight")])
def test_each_cut_off_is_what_at_gives(runs, run, option):
    stops = cut_offs(getattr(runs[run], "linkage", runs[run]))
    assert len(stops) > 3
    for stop in stops:
        value = 0 if stop.rule == "all links" else float(stop.rule.split()[-1])
        quality = runs[run].at(**{option: value}).quality
        assert stop.links == quality.links
        assert vars(stop.precision) == pytest.approx(vars(quality.precision))
        assert vars(stop.recall) == pytest.approx(vars(quality.recall))


def test_it_stays_small_with_many_links(runs, page_of):
    rows = np.arange(300_000, dtype=np.uint32)
    pairs = pl.DataFrame({"a": rows, "b": rows, "probability": 1 - rows / len(rows), "assigned": True})
    large = lg.Result(
        dataclasses.replace(runs["audit"].linkage, ranked=pairs, ids=(pl.Series(rows),) * 2, made_by=None)
    )
    assert large.curve.height == len(rows) and len(page_of(large)) < 100_000


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_tiny_jobs_promise_nothing(people, rows, page_of):
    page = page_of(lg.link(people[0].head(rows), people[1].head(5), **OPTIONS, groups=["clan"]))
    assert "Before you rely on this" in page
    assert not re.search(r"\b(nan|inf|None|Tinyclan)\b", page)


def test_it_holds_no_ids_or_values(runs, people, page_of):
    page = page_of(runs["link"])
    assert "record-" not in page and "secret" not in page
    words = set(re.findall(r"[\w-]+", page))
    for column in ("first_name", "surname", "birth_date", "postcode", "street"):
        assert not {value for each in people for value in each[column].drop_nulls() if len(value) > 5} & words


def test_a_small_group_takes_the_next_with_it(runs, page_of):
    page, chart = page_of(runs["link"]), runs["link"].charts.groups("clan").svg
    assert not any(name in text for name in ("Tinyclan", "Nextclan") for text in (page, chart))
    assert "Tinyclan" in page_of(runs["link"], min_group=3)
    with pytest.raises(lg.SpecError, match="min_group"):
        page_of(runs["link"], min_group=0)


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ([10, 26], [10, 30]),
        ([90, 9, 30], [90]),
        ([90, 9, 9, 30], [90, 30]),
        ([90, 1, 2, 30], [90]),
        ([90, 1], []),
    ],
)
def test_suppression(sizes, shown):
    assert shown_groups(pl.DataFrame({"records": sizes}), 10)["records"].to_list() == shown


def test_settings_quote_no_value():
    derive = {"x": str(pl.col("name") == 'O"Secret'), "y": "pin = 48213 AND age > 5", "z": "soundex(name)"}
    settings = {"verb": "link", "derive": derive, "model": "/home/secret/m.json", "groups": ["born"]}
    shown = shown_settings(settings)
    assert not re.search("secret|48213", json.dumps(shown), re.IGNORECASE)
    assert shown["derive"]["y"] == "pin = [withheld] AND age > 5" and "col(name)" in shown["derive"]["x"]
    plan = {"verb": "plan", "compare": {"name": {"frequencies": {"Secret": 3}}}}
    assert "Secret" not in json.dumps(shown_settings(plan))


def test_rounding_never_flatters():
    assert [percent(x) for x in (1, 0.9996, 0.9994, 0.5, 1e-6)] == [
        "100.0%",
        ">99.9%",
        "99.9%",
        "50.0%",
        "<0.1%",
    ]
    assert interval(Estimate(0.99, 0.98769, 0.99411)) == "98.7% to 99.5%"


@pytest.mark.parametrize("name", ["curve", "estimators", "passes", "blocking", "weights", "link_counts"])
def test_charts_are_the_reports_own_and_save_as_svg(runs, name, page_of, tmp_path):
    chart = getattr(runs["passes"].charts, name)()
    chart.save(tmp_path / "chart.svg")
    assert ElementTree.parse(tmp_path / "chart.svg").getroot().tag == "{http://www.w3.org/2000/svg}svg"
    assert chart._repr_svg_() in page_of(runs["passes"])


def test_a_chart_without_figures_is_refused(runs):
    for chart in (runs["link"].charts.passes, runs["plan"].charts.groups, runs["plan"].charts.link_counts):
        with pytest.raises(lg.SpecError):
            chart()


def test_the_command_writes_it_with_the_other_files(people, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, each in zip("ab", people, strict=True):
        each.write_parquet(f"{name}.parquet")
    fields = "".join(f'{name} = "{kind}"\n' for name, kind in COMPARE.items())
    spec = f'a = "a.parquet"\nb = "b.parquet"\nblock = [["postcode"]]\ngroups = ["clan"]\n[compare]\n{fields}'
    (tmp_path / "job.toml").write_text(spec)
    command, report = ["link", "job.toml", "--out", "out"], tmp_path / "out/report.html"
    assert main([*command, "--report", "--min-group", "3"]) == 0
    assert "Tinyclan" in report.read_text("utf-8")
    assert main(command) == 0 and not report.exists()

    report.mkdir()
    before = (tmp_path / "out/quality.json").read_bytes()
    (tmp_path / "job.toml").write_text("min_probability = 0.99\n" + spec)
    assert main([*command, "--report"]) == 1
    assert (tmp_path / "out/quality.json").read_bytes() == before


@pytest.mark.parametrize("run", ["link", "audit", "dedupe", "plan"])
def test_the_cut_off_moves_in_a_browser(browser, runs, run, tmp_path):
    path, page, messages, requests = tmp_path / "report.html", browser.new_page(), [], []
    runs[run].report(path)
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(str(error)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())

    def figures():
        names = ("links", "precision", "recall", "recall_interval")
        texts = [page.inner_text(f"[data-show={name}]") for name in names]
        return [*texts, page.get_attribute(".cross", "d")]

    reported, strictest = figures(), cut_offs(getattr(runs[run], "linkage", runs[run]))[0]
    assert reported[0] == f"{runs[run].quality.links:,}"
    page.press("#cut-off", "Home")
    assert figures()[:2] == [f"{strictest.links:,}", percent(strictest.precision.estimate)]
    assert all(now != before for now, before in zip(figures(), reported, strict=True))
    page.click("#reset")
    assert figures() == reported
    assert page.locator("b").count() == 0
    assert (MARKUP in page.inner_text("main")) == (run in ("link", "plan"))
    assert (messages, requests) == ([], [path.as_uri()])


def test_a_client_can_read_it_without_a_covering_note(runs, tmp_path):
    runs["link"].report(tmp_path / "r.html", title="Cohort <1>", names=["Cohort", "Deaths"])
    page, today = (tmp_path / "r.html").read_text(), datetime.date.today()
    assert (
        "<h1>Cohort &lt;1&gt;</h1>" in page
        and f"{today:%B %Y}" in page
        and "and Deaths (500 records)" in page
    )
    assert percent(lg.datasets.two_files(500).a["postcode"].is_not_null().mean()) in page
    assert page.index("Field weights") < page.index("Appendix") < page.index("Other estimators")
    text = re.sub(r"<(svg|style|script).*?</\1>", "", page, flags=re.DOTALL).replace("95%", "")
    assert {len(x) for x in re.findall(r"\d\.(\d+)%", text)} == {1}


@pytest.mark.parametrize("run", ["link", "dedupe", "plan"])
def test_a_notebook_shows_the_figures_as_html(runs, run):
    shown = runs[run]._repr_html_()
    assert percent(runs[run].quality.recall.estimate).replace(">", "&gt;") in shown and "<table>" in shown
    assert MARKUP not in shown and "<script" not in shown
