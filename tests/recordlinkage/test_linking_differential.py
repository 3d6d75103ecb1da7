"""The drop-in's indexers, classifiers, networks and measures against recordlinkage itself."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_index_equal, assert_series_equal

import linkgauge.recordlinkage as ours

original = pytest.importorskip("recordlinkage")

LABELS = {
    "range": lambda order: pd.RangeIndex(len(order)),
    "shuffled": lambda order: pd.Index(order * 3 - 20, name="id"),
    "text": lambda order: pd.Index([f"ré-{i}" for i in order], name="id"),
    "dates": lambda order: pd.to_datetime(order, unit="D"),
    "floats": lambda order: pd.Index(order / 4, name=0),
    "mixed": lambda order: pd.Index([str(i) if i % 2 else int(i) for i in order]),
}
ORDER = ["李", "", "ann", "unused", "zoë", " ", "Ann"]
INDEXERS = {
    "full": lambda index: index.full(),
    "block": lambda index: index.block("name"),
    "columns": lambda index: index.block(["name", "year"], ["other", "year"]),
    "category": lambda index: index.block("kind"),
    "neighbours": lambda index: index.sortedneighbourhood("name", window=5),
    "blocked neighbours": lambda index: index.sortedneighbourhood("year", block_on="name"),
    "given order": lambda index: index.sortedneighbourhood("name", sorting_key_values=ORDER),
    "random": lambda index: index.random(50, random_state=1),
    "distinct": lambda index: index.random(50, replace=False, random_state=1),
    "union": lambda index: index.block("name").block("year").sortedneighbourhood("other"),
    "repeats": lambda index: index.block("name").random(300, random_state=2),
}


def people(rows, labels="shuffled"):
    rng = np.random.default_rng(rows)
    names = np.array(["ann", "Ann", "", " ", "zoë", "李", None, np.nan], object)
    columns = {name: rng.choice(names, rows) for name in ("name", "other")}
    columns |= {
        "year": rng.choice([1, 2, 3, 7, np.nan], rows),
        "kind": pd.Categorical(rng.choice(names, rows)),
    }
    return pd.DataFrame(columns, index=LABELS[labels](rng.permutation(rows)))


def vectors(seed, columns=5):
    rng = np.random.default_rng(seed)
    pairs = pd.MultiIndex.from_product([range(40), [f"b{i}" for i in range(30)]], names=["a", "b"])
    match = rng.random(len(pairs)) < 0.15
    agree = rng.random((len(pairs), columns)) < np.where(match, 0.85, 0.2)[:, None]
    return pd.DataFrame(agree.astype(int), index=pairs).add_prefix("c"), pairs[match]


@pytest.mark.filterwarnings("ignore:The values in the array are unorderable")
@pytest.mark.parametrize("sizes", [(41,), (41, 30)])
@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.parametrize("indexer", INDEXERS)
def test_pairs_and_their_order(indexer, labels, sizes):
    frames = [people(rows, labels) for rows in sizes]
    got, expected = (INDEXERS[indexer](rl.Index()).index(*frames) for rl in (ours, original))
    if (indexer, sizes) == ("blocked neighbours", (41, 30)):
        # One lag has as many pairs as A has usable rows, and pandas 2 shuffles such a join.
        assert Counter(got) == Counter(expected)
    else:
        assert_index_equal(got, expected)


@pytest.mark.parametrize("sizes", [(1500,), (1500, 900)])
@pytest.mark.parametrize("indexer", ["block", "random"])
def test_large_files(indexer, sizes):
    frames = [people(rows) for rows in sizes]
    assert_index_equal(*(INDEXERS[indexer](rl.Index()).index(*frames) for rl in (ours, original)))


def test_a_users_indexer_and_chunks():
    def chunks(rl):
        class Early(rl.base.BaseIndexAlgorithm):
            def _link_index(self, df_a, df_b):
                return pd.MultiIndex.from_product([df_a.index[:9], df_b.index[:7]])

        return rl.index_split(rl.Index([Early(), rl.index.Block("name")]).index(people(20)), 7)

    for got, expected in zip(chunks(ours), chunks(original), strict=True):
        assert_index_equal(got, expected)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "settings", "change"),
    [
        ("ECMClassifier", {}, lambda x: x),
        ("ECMClassifier", {"atol": None, "max_iter": 7}, lambda x: x.assign(never=0, always=1.0)),
        ("ECMClassifier", {"binarize": 0.5, "use_col_names": False}, lambda x: x * 0.7 + 0.1),
        ("NaiveBayesClassifier", {}, lambda x: x.assign(never=0)),
        ("NaiveBayesClassifier", {"alpha": 1}, lambda x: x.assign(c0=x.c0 + x.c1 * 2, c2=x.c2 + 4)),
    ],
)
def test_fitted_values(name, settings, change, seed):
    x, matches = vectors(seed, columns=3 + 6 * seed)
    x = change(x)
    got, expected = (getattr(rl, name)(**settings) for rl in (ours, original))
    labels = [] if name == "ECMClassifier" else [matches]
    assert_index_equal(got.fit_predict(x, *labels), expected.fit_predict(x, *labels))
    for data in x, x.assign(c0=x.c0 * 9):
        assert_series_equal(got.prob(data), expected.prob(data), rtol=1e-8)
    assert got.p == pytest.approx(expected.p)
    for table in "m_probs", "u_probs", "weights", "log_weights":
        assert getattr(got, table) == {k: pytest.approx(v) for k, v in getattr(expected, table).items()}


@pytest.mark.parametrize("name", ["KMeans", "LogisticRegression", "SVM", "NaiveBayes"])
def test_predictions_as_series(name):
    x, matches = vectors(0)
    results = []
    for rl in ours, original:
        with rl.option_context("classification.return_type", "series"):
            results.append(getattr(rl, f"{name}Classifier")().fit_predict(x, matches))
    assert_series_equal(*results)


@pytest.mark.parametrize("form", ["index", "series", "array"])
@pytest.mark.parametrize("name", ["KMeans", "LogisticRegression", "SVM", "NaiveBayes", "ECM"])
def test_return_type(name, form):
    x, matches = vectors(0)
    labels = [] if name == "ECM" else [matches]
    results = []
    for rl in ours, original:
        model = getattr(rl, f"{name}Classifier")()
        with pytest.warns(DeprecationWarning, match="return_type"):
            results.append(
                [model.fit_predict(x, *labels, return_type=form), model.predict(x, return_type=form)]
            )
    for got, expected in zip(*results, strict=True):
        assert (type(got), got.dtype, got.tolist()) == (type(expected), expected.dtype, expected.tolist())


@pytest.mark.parametrize("labels", ["shuffled", "text", "dates"])
def test_measures_and_networks(labels):
    true, found = (ours.Index().random(200, random_state=n).index(people(n, labels)) for n in (25, 30))
    for name in "true_positives", "false_positives", "false_negatives", "precision", "recall", "fscore":
        assert getattr(ours, name)(true, found) == getattr(original, name)(true, found), name
    for name in "true_negatives", "accuracy", "specificity", "confusion_matrix":
        assert np.array_equal(*(getattr(rl, name)(true, found, 900) for rl in (ours, original))), name
    assert_index_equal(*(rl.OneToOneLinking().compute(found) for rl in (ours, original)))
    for level in 0, 1:
        assert_index_equal(*(rl.OneToManyLinking(level).compute(found) for rl in (ours, original)))


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("KMeans", {"match_cluster_center": [0.9, 1, 0.7], "nonmatch_cluster_center": [0, 0.1, 0.2]}),
        ("LogisticRegression", {"coefficients": [2, 1, 1.5], "intercept": -3}),
    ],
)
def test_given_parameters_replace_fitting(name, given):
    x = vectors(0, columns=3)[0].astype(float)
    got, expected = (getattr(rl, f"{name}Classifier") for rl in (ours, original))
    assert not any(hasattr(got(), parameter) for parameter in given)
    assert_index_equal(got(**given).predict(x), expected(**given).predict(x))
