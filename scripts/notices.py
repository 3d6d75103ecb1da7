"""Write THIRD-PARTY-NOTICES.txt from the licence files of the crates that the extension links."""

import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NOTICES = ROOT / "THIRD-PARTY-NOTICES.txt"
TARGETS = [
    "x86_64-unknown-linux-gnu",
    "aarch64-unknown-linux-gnu",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
]
LICENCE_FILE = re.compile(r"(licen[cs]e|unlicense|copying|copyright|notice)(?!.*\.rs$)", re.IGNORECASE)
MIT_OR_APACHE = re.compile(r"MIT( OR |/)Apache-2\.0|Apache-2\.0( OR |/)MIT")
RULE = "=" * 80
HEADER = """\
The compiled module of linkgauge links the Rust crates below. Each text follows the crates that carry it.
Where a crate offers MIT or Apache-2.0, it is used under MIT. So is the Rust standard library, which is
copyright The Rust Project Contributors. scripts/notices.py writes this file.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--features=python"], cwd=ROOT, encoding="utf-8")


def linked_crates() -> list[dict]:
    """On any platform that gets a wheel. Macros and build scripts only run in the compiler."""
    targets = [f"--target={target}" for target in TARGETS]
    tree = cargo("tree", "--edges=normal,no-proc-macro", "--prefix=none", "--color=never", *targets)
    linked = set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))
    crates = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    return [x for x in crates if (x["name"], x["version"]) in linked and x["name"] != "linkgauge"]


def licence_texts(crate: dict) -> list[str]:
    folder = Path(crate["manifest_path"]).parent
    files = [path for path in folder.rglob("*") if path.is_file() and LICENCE_FILE.match(path.name)]
    if MIT_OR_APACHE.search(crate["license"] or "") and any("MIT" in path.name.upper() for path in files):
        files = [path for path in files if "APACHE" not in path.name.upper()]
    if not files:
        raise SystemExit(f"The crate {crate['name']} has no licence file in {folder}.")
    return [path.read_text("utf-8").strip("\n").rstrip() for path in sorted(files, key=Path.as_posix)]


def label(crate: dict) -> str:
    """Without the version, so that the file changes only when a notice does."""
    return f"{crate['name']} ({crate['license']})"


def notices(crates: list[dict]) -> str:
    carriers = defaultdict(set)
    for crate in sorted(crates, key=label):
        for text in licence_texts(crate):
            carriers[text].add(label(crate))
    sections = ["\n".join([RULE, *sorted(labels), RULE, "", text, ""]) for text, labels in carriers.items()]
    return "\n".join([HEADER, *sections])


if __name__ == "__main__":
    NOTICES.write_text(notices(linked_crates()), "utf-8", newline="\n")
