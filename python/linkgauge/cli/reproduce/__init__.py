"""Repeats the studies of the papers that linkgauge implements."""

import importlib
import importlib.util
import inspect
from pathlib import Path

from linkgauge.base import validate
from linkgauge.base.errors import OutputError
from linkgauge.base.folder import write_files

PAPERS = ("precision", "duplicates")
"""Each is a module here, whose `reproduce(rows, seed, ...)` gives a summary and the files to write."""


def reproduce_paper(
    paper: str, folder: Path, *, rows: int | None = None, seed: int = 1, **options: object
) -> str:
    """Write a study's tables and figures into a folder, and return its summary."""
    validate.choice("The paper", paper, PAPERS)
    if paper == "precision" and importlib.util.find_spec("matplotlib") is None:
        raise OutputError("The figures need matplotlib. Install it with: pip install 'linkgauge[plots]'")
    study = importlib.import_module(f"{__name__}.{paper}").reproduce
    validate.known_options(f"The {paper} study", options, inspect.signature(study).parameters)
    summary, files = study(rows, seed, **options)
    write_files(folder, {**files, "summary.md": summary + "\n"})
    return str(summary)
