"""Runs the examples of README.md and of every page in docs/.

The blocks of a page run in order, with one namespace and one scratch folder. A `python` block is executed.
A `toml` block is a spec for `linkgauge link`, or for the verb after the language, as in `toml dedupe`.
A block with `fragment` after the language is only parsed.
"""

import re
import tomllib
from pathlib import Path

import pytest

from linkgauge.api.options import LinkOptions
from linkgauge.cli import main

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(python|toml) ?(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if BLOCK.search(text)])
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in BLOCK.finditer(PAGES[page]):
        language, mark, text = block.groups()
        text = "\n" * PAGES[page].count("\n", 0, block.start(3)) + text  # Errors give the page's line.
        parsed = compile(text, page, "exec") if language == "python" else tomllib.loads(text)
        if mark == "fragment":
            continue
        if language == "python":
            exec(parsed, namespace)
        else:
            Path("job.toml").write_text(text, "utf-8")
            assert main([mark or "link", "job.toml", "--out", "out"]) == 0


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES["README.md"])) == PAGES.keys() - {"README.md"}


def test_the_reference_has_every_option():
    assert [name for name in LinkOptions.__annotations__ if f"`{name}`" not in PAGES["reference.md"]] == []
