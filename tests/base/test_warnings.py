import dataclasses
import json
import pickle
import re
import typing
from pathlib import Path

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.assess.checks import with_checks
from linkgauge.base.warnings import Cause
from linkgauge.datasets import BLOCK, COMPARE

PEOPLE = lg.datasets.two_files(300)


@pytest.fixture(scope="module")
def result():
    """Its groups fail on a value."""
    a = PEOPLE.a.with_columns(site=pl.lit("x"), note=pl.lit("Secret"))
    b = PEOPLE.b.with_columns(site=pl.lit("x"))
    compare, derive = COMPARE | {"site": "exact"}, {"ward": "CAST(note AS INT)"}
    linked = lg.link(a, b, id="id", compare=compare, block=BLOCK, groups=["note"], derive_a=derive).linkage
    job = linked.job
    failing = dataclasses.replace(job, spec=dataclasses.replace(job.spec, groups=("ward",)))
    return lg.Result(with_checks(dataclasses.replace(linked, made_by=failing, tables={})))


def typed(warnings):
    return [(each.cause, str(each), each.public) for each in warnings]


def test_a_warning_is_text_with_a_cause_that_survives_saving_and_pickling(result, tmp_path):
    warnings = result.quality.warnings
    assert [each.cause for each in warnings] == ["uninformative_field", "failed_check"]
    assert "'site' has only one value" in warnings[0]
    result.save(tmp_path)
    assert typed(lg.load(tmp_path).quality.warnings) == typed(warnings)
    assert typed(pickle.loads(pickle.dumps(warnings))) == typed(warnings)


def test_the_report_leaves_out_the_first_releases_reason_for_a_failure(result, tmp_path):
    assert "Secret" not in result.quality.warnings[1]
    result.save(tmp_path)
    saved = json.loads((tmp_path / "quality.json").read_text())
    del saved["warning_types"]
    saved["warnings"][1] += " It failed on Secret."
    (tmp_path / "quality.json").write_text(json.dumps(saved))
    lg.load(tmp_path).report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "The groups could not be made." in page and "has only one value" in page and "Secret" not in page


def test_the_manual_explains_every_cause():
    manual = (Path(__file__).parents[2] / "docs/reading-estimates.md").read_text()
    assert set(typing.get_args(Cause)) <= set(re.findall(r"`(\w+)`", manual))
