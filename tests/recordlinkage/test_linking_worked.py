"""Worked cases of the drop-in's indexers, classifiers, networks and measures. They need no original."""

import math
import subprocess
import sys

import pandas as pd
import pytest

import linkgauge.recordlinkage as rl

A = pd.DataFrame({"name": ["b", "a", "b", None]}, index=pd.Index([9, 8, 7, 6], name="id"))
B = pd.DataFrame({"name": ["a", "b", None, "c"]}, index=list("wxyz"))
LINKS = pd.MultiIndex.from_tuples([(1, 2), (5, 6), (1, 3), (4, 3), (2, 1)])


def test_blocks_skip_missing_values():
    assert list(rl.Index().block("name").index(A, B)) == [(9, "x"), (8, "w"), (7, "x")]
    within = rl.Index().block("name").index(A)
    assert (list(within), within.names) == ([(7, 9)], ["id_1", "id_2"])


def test_neighbours_come_lag_by_lag():
    assert list(rl.Index().sortedneighbourhood("name").index(A)) == [(8, 9), (7, 9), (7, 8)]


def test_text_does_not_block_against_numbers():
    with pytest.raises(ValueError, match="is text"):
        rl.Index().block("name").index(A, B.assign(name=1))


def test_networks():
    assert list(rl.OneToOneLinking().compute(LINKS)) == [(1, 2), (5, 6), (4, 3), (2, 1)]
    assert list(rl.OneToManyLinking(1).compute(LINKS)) == [(1, 2), (5, 6), (1, 3), (2, 1)]
    groups = rl.ConnectedComponents().compute(LINKS)
    assert [list(group) for group in groups] == [[(1, 2), (1, 3), (4, 3)], [(5, 6)]]


def test_no_links():
    assert len(rl.OneToOneLinking().compute(LINKS[:0])) == 0
    assert rl.ConnectedComponents().compute(LINKS[:0]) == []
    assert math.isnan(rl.precision(LINKS, LINKS[:0]))
    assert rl.fscore(LINKS, LINKS[:0]) == 0


def test_naive_bayes_counts():
    vectors = pd.DataFrame({"x": [1, 1, 1, 0, 0]}, index=LINKS)
    model = rl.NaiveBayesClassifier(alpha=1)
    assert list(model.fit_predict(vectors, LINKS[:2])) == list(LINKS[:3])
    assert (model.p, model.m_probs["x"][1], model.u_probs["x"][1]) == pytest.approx((2 / 5, 3 / 4, 2 / 5))


def test_options_are_restored():
    with rl.option_context("classification.return_type", "array"):
        assert rl.options.classification.return_type == "array"
    assert rl.get_option("return_type") == "index"


def test_imports_stay_light():
    script = (
        "import sys, linkgauge; assert not {'pandas', 'linkgauge.recordlinkage'} & set(sys.modules);"
        "import linkgauge.recordlinkage; assert not {'sklearn', 'recordlinkage'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
