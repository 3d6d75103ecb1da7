"""Worked cases of the drop-in's indexers, classifiers, networks and measures. They need no original."""

import math
import subprocess
import sys

import numpy as np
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


def test_neighbours_are_sorted_afresh_for_each_call():
    indexer = rl.index.SortedNeighbourhood("name")
    indexer.index(A)
    assert list(indexer.index(pd.DataFrame({"name": list("pqrs")}))) == [(1, 0), (2, 1), (3, 2)]
    assert indexer.sorting_key_values is None


@pytest.mark.parametrize("window", [3, 10**9 + 1])
def test_keys_outside_the_given_order_pair_only_with_their_equals(window):
    frame = pd.DataFrame({"name": ["x", "a", "y", "x", "b", None, None]})
    indexer = rl.index.SortedNeighbourhood("name", window=window, sorting_key_values=["a", "b"])
    assert sorted(indexer.index(frame)) == [(3, 0), (4, 1)]


@pytest.mark.parametrize("files", [1, 2])
@pytest.mark.parametrize("rows", [1500, 200_000])
def test_distinct_random_pairs_are_uniform(rows, files):
    frames = [pd.DataFrame(index=range(rows))] * files
    pairs, again, other = (rl.index.Random(20_000, False, seed).index(*frames) for seed in (1, 1, 2))
    assert (len(pairs), pairs.is_unique, pairs.equals(again), pairs.equals(other)) == (
        20_000,
        True,
        True,
        False,
    )
    # Within one file, the later row of a pair is the greater of two uniform draws.
    expected = [[1 / 16, 3 / 16, 5 / 16, 7 / 16], [7 / 16, 5 / 16, 3 / 16, 1 / 16]] if files == 1 else 1 / 4
    shares = [np.bincount(pairs.get_level_values(side) * 4 // rows) / len(pairs) for side in (0, 1)]
    np.testing.assert_allclose(shares, expected, atol=0.015)


def test_every_pair_can_be_drawn():
    frame = pd.DataFrame(index=range(1000))
    pairs = rl.index.Random(10**6, replace=False).index(frame, frame)
    assert (len(pairs), pairs.is_unique) == (10**6, True)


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


def test_return_type_holds_for_one_call():
    class Own(rl.NaiveBayesClassifier):
        def predict(self, comparison_vectors):
            return super().predict(comparison_vectors)

    vectors, model = pd.DataFrame({"x": [1, 1, 0, 0, 0]}, index=LINKS), rl.NaiveBayesClassifier()
    with pytest.warns(DeprecationWarning, match="return_type") as caught:
        assert Own().fit_predict(vectors, LINKS[:2], return_type="array").tolist() == [1, 1, 0, 0, 0]
        assert list(model.fit_predict(vectors, LINKS[:2])) == list(LINKS[:2])
        assert model.predict(vectors, return_type="series").to_dict() == vectors["x"].to_dict()
        with pytest.raises(ValueError, match="return_type must be"):
            model.predict(vectors, return_type="list")
    assert [warning.filename for warning in caught] == [__file__] * 3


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
