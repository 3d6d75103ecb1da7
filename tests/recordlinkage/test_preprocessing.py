"""Cleaning and phonetic codes: worked cases, and the same results as the recordlinkage package."""

import random

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_series_equal

from linkgauge.recordlinkage import preprocessing as ours
from linkgauge.recordlinkage import standardise


@pytest.fixture
def original():
    return pytest.importorskip("recordlinkage.preprocessing")


def texts(pieces, count):
    rng = random.Random(0)
    words = ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(count)]
    return pd.Series([*words, None, np.nan], index=range(count + 2, 0, -1), name="text")


@pytest.mark.parametrize("concat", [True, False])
@pytest.mark.parametrize("method", ours.phonetic_algorithms)
def test_phonetic_codes_match_the_original(original, method, concat):
    pieces = [*"abcdefghijklmnopqrstuvwxyzaeiohhcgst éñß李", "sch", "mac", "kn", "ph", "gh", "ev", "ia", "mb"]
    names = texts(pieces if method == "match_rating" else [*pieces, *"-'1*\u0301\u0600"], 30_000)
    found, expected = ours.phonetic(names, method, concat), original.phonetic(names, method, concat)
    assert names[found.fillna("?") != expected.fillna("?")].tolist() == []
    assert_series_equal(found, expected)


@pytest.mark.parametrize("dtype", [object, "string", "category"])
@pytest.mark.parametrize(
    ("letters", "options"),
    [
        ("", {}),
        ("", {"lowercase": False, "remove_brackets": False, "replace_by_whitespace": ""}),
        ("éÑ李", {"strip_accents": "ascii"}),
        ("éÑ李", {"strip_accents": "unicode", "replace_by_none": r"[^\w ]"}),
    ],
)
def test_clean_matches_the_original(original, letters, options, dtype):
    values = texts("aB1  -_()[]{}!\t€" + letters, 1000).astype(dtype)
    assert_series_equal(ours.clean(values, **options), original.clean(values, **options))


@pytest.mark.parametrize("function", ["phonenumbers", "value_occurence"])
def test_other_functions_match_the_original(original, function):
    values = texts("+1 (é", 1000)
    assert_series_equal(getattr(ours, function)(values), getattr(original, function)(values))


def test_clean_keeps_every_script():
    cleaned = ours.clean(pd.Series(["José-María (Pepe)!", "李 明。", "हिन्दी", None]))
    assert cleaned[:3].tolist() == ["josé maría", "李 明", "हिन्दी"]
    assert pd.isna(cleaned[3])


FORMER = {"clean": [], "phonetic": ["soundex"], "phonenumbers": [], "value_occurence": []}


@pytest.mark.parametrize("module", ["linkgauge.recordlinkage.preprocessing", "recordlinkage.standardise"])
@pytest.mark.parametrize("name", FORMER)
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_standardise_is_preprocessing_with_a_warning(name, module):
    values, expected = texts("aB+1 (", 200), getattr(pytest.importorskip(module), name)
    with pytest.warns(DeprecationWarning, match="preprocessing"):
        found = getattr(standardise, name)(values, *FORMER[name])
    assert_series_equal(found, expected(values, *FORMER[name]))


def test_worked_codes():
    codes = [ours.phonetic(pd.Series(["Knight"]), method)[0] for method in ours.phonetic_algorithms]
    assert codes == ["K523", "NAGT", "NT", "KNGHT"]
    with pytest.raises(ValueError, match="must be one of"):
        ours.phonetic(pd.Series(["Knight"]), "sound")
