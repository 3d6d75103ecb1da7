"""The command `linkgauge review`, and the files that a run writes for reviewers."""

import argparse
import itertools
from pathlib import Path

import polars as pl

import linkgauge
from linkgauge.assess.review.values import check_unused, sheet_of, write_for_review
from linkgauge.assess.summary import summary
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.folder import Folder
from linkgauge.base.storage import REPORT_FILE, home_expanded
from linkgauge.tables.folders import TYPES_FILE

USES = {
    "review": "a sample of N pairs, to measure the quality",
    "queue": "the N pairs that are most worth a decision",
}


def check_review_files(given: argparse.Namespace) -> None:
    for use in USES:
        if getattr(given, use) is not None:
            check_unused(home_expanded(given.out) / f"{use}.csv")


def write_review_files(result: linkgauge.Result, given: argparse.Namespace) -> None:
    for use in USES:
        if (size := getattr(given, use)) is not None:
            draw = result.review_queue if use == "queue" else result.review_sample
            page, sheet = (given.out / f"{use}.{suffix}" for suffix in ("html", "csv"))
            result.review_page(page, pairs=draw(size, path=sheet))
            print(f"Decide the pairs in {page} and save the download in {given.out}, or fill in {sheet}.")
            print(f"Both hold personal data. Then run: linkgauge review {given.out}")


def run_review(given: argparse.Namespace) -> None:
    folder = home_expanded(given.folder)
    result = linkgauge.load(folder)
    if not isinstance(result, linkgauge.Result):
        raise SpecError(f"{given.folder} holds a plan, which has no pairs to review.")
    files: list[Path] = given.decisions or sorted(
        x for use in USES for suffix in ("csv", "xlsx") for x in folder.glob(f"{use}*.{suffix}")
    )
    if not files:
        raise InputError(
            f"{given.folder} holds no review*.csv or queue*.csv. Give the files with --decisions."
        )
    print(review := result.reviewed([result.decisions, *files]))
    if review.conflicts.height:
        sheet = _conflicts_sheet(review.conflicts, folder)
        raise InputError(f"The links are unchanged. Fill in {sheet}, and run this again with it.")
    if not review.decided + review.others:
        return
    saved, out = Folder(folder).read()["written"], given.out or folder
    decided = result.with_decisions(files)
    format = "csv" if TYPES_FILE in saved else "parquet"
    decided.save(out, format=format, report=given.report, min_group=given.min_group, title=given.title)
    print(f"With the decisions:\n{summary(decided.linkage)}\nResults are in {out}")
    if REPORT_FILE in saved and not given.report:
        print(f"For a {REPORT_FILE} of these links, run this again with --report and the report's options.")


def _conflicts_sheet(conflicts: pl.DataFrame, folder: Path) -> Path:
    """A sheet that was filled in stays, since it settles earlier conflicts."""
    sheets = (folder / f"review-conflicts{f'-{n}' * (n > 1)}.csv" for n in itertools.count(1))
    sheet = next(x for x in sheets if not x.exists() or x.read_bytes() == sheet_of(conflicts))
    if not sheet.exists():
        write_for_review(conflicts, sheet)
    return sheet
