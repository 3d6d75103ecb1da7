"""Every crate in the compiled module has its licence in the notices that wheels carry."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parent.parent
script = SimpleNamespace(**runpy.run_path(str(ROOT / "scripts/notices.py")))


def crate(folder, licence, files):
    for name in files:
        (folder / name).write_text(f"The text of {name}.")
    return {"name": "example", "license": licence, "manifest_path": str(folder / "Cargo.toml")}


def test_every_linked_crate_has_a_notice():
    crates, lines = script.linked_crates(), script.NOTICES.read_text("utf-8").splitlines()
    assert {"pyo3", "rayon-core", "arrow-buffer"} <= {each["name"] for each in crates}
    lacking = [label for label in map(script.label, crates) if label not in lines]
    assert not lacking, "Run scripts/notices.py and commit the result."


def test_every_platform_of_the_release_is_covered():
    workflow = (ROOT / ".github/workflows/release.yml").read_text("utf-8")
    assert set(re.findall(r", target: ([\w-]+)", workflow)) == set(script.TARGETS)


def test_a_crate_without_a_licence_file_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="example has no licence file"):
        script.notices([crate(tmp_path, "MIT", ["README.md", "license.rs"])])


@pytest.mark.parametrize("joint", ["OR", "AND"])
def test_the_apache_text_is_left_out_only_where_there_is_a_choice(tmp_path, joint):
    files = ["LICENSE-APACHE", "LICENSE-MIT", "NOTICE.txt"]
    text = script.notices([crate(tmp_path, f"MIT {joint} Apache-2.0", files)])
    assert [name in text for name in files] == [joint == "AND", True, True]
