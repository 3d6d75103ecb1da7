"""The four values: each is made from the one before, cannot be changed, and survives pickling."""

import dataclasses
import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import linkgauge as lg
from linkgauge.base.threads import using_threads
from linkgauge.datasets import BLOCK, COMPARE
from linkgauge.model.fit import fit_model
from linkgauge.pairs.search import find_pairs
from linkgauge.records.encode import encode
from linkgauge.spec.options import parse_spec

PEOPLE = lg.datasets.two_files(3_000, dependent=True)
OPTIONS = {
    "id": "id",
    "compare": COMPARE | {"country": "exact", "street": "text"},
    "block": [*BLOCK, ["sound", "sex"]],
    "derive": {"sound": "soundex(surname)", "key": "slk581(surname, first_name, birth_date, sex)"},
}


def copied(value):
    return pickle.loads(pickle.dumps(value))


def test_a_model_is_fitted_from_pairs_alone_and_each_stage_can_be_sent_elsewhere():
    spec = parse_spec("link", ["a", "b"], OPTIONS)
    records = copied(encode([PEOPLE.a, PEOPLE.b], spec))
    with using_threads(1):
        fit = copied(fit_model(copied(find_pairs(records, spec.block, exclusive=(True, True)))))
    result = lg.link(PEOPLE.a, PEOPLE.b, **OPTIONS)
    assert copied(fit.model) == dataclasses.replace(result.model, derive={})
    assert np.array_equal(fit.probability, result.linkage.job.fit.probability)


@pytest.mark.parametrize("where", [None, "a_birth_date <= b_birth_date OR a_sex = b_sex"])
@pytest.mark.parametrize("one_file", [False, True])
def test_a_pickled_linkage_still_judges_any_pair(one_file, where):
    if one_file:
        result = lg.dedupe(pl.concat([PEOPLE.a, PEOPLE.b]), where=where, **OPTIONS)
    else:
        result = lg.link(PEOPLE.a, PEOPLE.b, where=where, **OPTIONS)
    again = lg.Result(copied(result.linkage))
    assert again.quality == result.quality
    assert_frame_equal(again.joined(), result.joined())
    strangers = result.links["id_a"][0], result.links["id_b"][1]
    assert again.explain(*strangers).probability == result.explain(*strangers).probability


def test_no_value_can_be_changed():
    linkage = lg.link(PEOPLE.a, PEOPLE.b, **OPTIONS).linkage
    for value in (linkage.job.records, linkage.job.fit.pairs, linkage.model, linkage):
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(value, dataclasses.fields(value)[0].name, None)
    with pytest.raises(ValueError, match="read-only"):
        linkage.job.records.codes[0] = 0
