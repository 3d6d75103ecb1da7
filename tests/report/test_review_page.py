"""The review page, driven by keyboard in a browser."""

import json
import re

import polars as pl
import pytest

import linkgauge as lg
from reviewing import OPTIONS, links_of

MARKUP = "</script><script>document.title='run'</script><b>"


@pytest.fixture(scope="module")
def people():
    return lg.datasets.two_files(1_000, errors=4)


@pytest.fixture(scope="module")
def result(people):
    b = people.b.with_columns(pl.col("birth_date").str.to_date().dt.to_string("%d/%m/%Y"))
    return lg.link(people.a.with_columns(id="=" + pl.col("id")), b, **OPTIONS)


@pytest.fixture
def opened(browser, tmp_path):
    page, problems = browser.new_context().new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on(
        "request", lambda request: request.url.startswith(tmp_path.as_uri()) or problems.append(request.url)
    )

    def open_page(name):
        page.goto((tmp_path / name).as_uri())
        return page

    yield open_page
    assert problems == []


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def downloaded(page, folder):
    with page.expect_download() as download:
        page.keyboard.press("d")
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_review_by_keyboard_survives_a_reload_and_changes_the_links(result, opened, tmp_path):
    result.review_page(tmp_path / "review.html", size=12, queue=True)
    pairs = [frozenset(x) for x in result.review_queue(12).select("id_a", "id_b").rows()]
    keys = ["n" if pair in links_of(result) else "y" for pair in pairs[:-1]]
    page = opened("review.html")
    assert "holds personal data" in page.inner_text("main")
    press(page, [*keys[:4], "u", "u", "z", "z"])
    page.fill("#reviewer", "First yn")
    press(page, ["Enter"])
    shown = page.inner_text("#pair")
    page.reload()
    assert (page.inner_text("#place"), page.inner_text("#pair")) == ("Pair 5 of 12, 4 decided", shown)
    press(page, ["z", keys[3], *keys[4:], "u"])
    assert "All done" in page.inner_text("#finished")
    path = downloaded(page, tmp_path)

    table = pl.read_csv(path)
    assert table.columns == ["id_a", "id_b", "batch", "decision", "reviewer"] and path.name.startswith(
        "review-First-yn"
    )
    assert table["id_a"].str.starts_with("'=").all() and table["decision"][-1] == "unsure"
    decided = result.with_decisions(path)
    assert all((pair in links_of(decided)) != (pair in links_of(result)) for pair in pairs[:-1])
    assert set(decided.decisions["reviewer"]) == {"First yn"}

    page.fill("#reviewer", "Second")
    press(page, ["Enter"])
    assert page.inner_text("#place") == "Pair 1 of 12, 0 decided"


def test_a_second_tab_adds_to_the_first(result, opened, tmp_path):
    result.review_page(tmp_path / "review.html", size=12, queue=True)
    first = opened("review.html")
    (second := first.context.new_page()).goto(first.url)
    press(first, "yyy")
    second.wait_for_function('Object.values(localStorage).some((x) => x.includes(\'yes","yes","yes\'))')
    press(second, ["ArrowRight"])
    second.reload()
    assert second.inner_text("#place") == "Pair 2 of 12, 3 decided"


def test_values_stay_text_with_one_format_of_date_and_their_differences_marked(opened, tmp_path):
    a = pl.DataFrame(
        {"name": ["Jonathan", "Bo"], "note": [MARKUP, "x"], "born": ["1950-03-25", "1960-01-01"]}
    )
    b = pl.DataFrame(
        {"name": ["JONOTHAN", "Jonathan"], "note": [None, MARKUP], "born": ["25/03/1950", "26/03/1950"]}
    )
    result = lg.link(a, b, compare={"name": "name", "note": "exact", "born": "date"})
    result.review_page(
        tmp_path / "one.html", pairs=pl.DataFrame({"id_a": [0], "id_b": [0], "decision": [None]})
    )
    page = opened("one.html")
    assert page.locator("#pair td").all_inner_texts() == [
        "Jonathan",
        "JONOTHAN",
        MARKUP,
        "missing",
        *["1950-03-25"] * 2,
    ]
    assert page.locator("mark").all_inner_texts() == ["a", "O"]
    assert not page.is_visible("#others")
    press(page, "o")
    assert "1950-03-26" in page.inner_text("#others") and MARKUP in page.inner_text("#others")
    assert page.title() != "run" and page.locator("b").count() == 0


def test_the_page_of_a_sample_gives_its_estimates_and_no_opinion(result, opened, tmp_path):
    result.review_page(tmp_path / "sample.html", size=20)
    text = (tmp_path / "sample.html").read_text()
    content = json.loads(re.search(r'id="content">(.*?)</script>', text)[1])
    assert content.keys() == {"fields", "pairs", "columns", "rows", "key"}
    assert {key for pair in content["pairs"] for key in pair} == {"a", "b", "others"}
    assert len({row[-1] for row in content["rows"]}) == 1 and not re.search(
        "assigned|runner-up|probability", text
    )
    press(page := opened("sample.html"), "y" * 20)
    expected = result.reviewed(result.review_sample(20).with_columns(decision=True))
    assert result.reviewed(downloaded(page, tmp_path)).precision == expected.precision


def test_several_sources_are_named(opened, tmp_path):
    people = lg.datasets.many_files(500)
    sources = {name: table.with_columns(id=pl.int_range(pl.len())) for name, table in people.sources.items()}
    result = lg.link_many(sources, unique=people.unique, **OPTIONS)
    result.review_page(tmp_path / "many.html", size=1, queue=True)
    first = result.review_queue(1).select("source_a", "id_a", "source_b", "id_b")
    press(page := opened("many.html"), "")
    assert page.locator("#pair tr").first.inner_text().split() == [first["source_a"][0], first["source_b"][0]]
    press(page, "y")
    assert result.with_decisions(downloaded(page, tmp_path)).links[0, :4].equals(first)
