import math

import polars as pl
import pytest

import linkgauge as lg
from linkgauge.datasets import precision_study

STUDY = precision_study(100_000, 200_000)


def outcome_shares(label: str, partners: pl.Series) -> tuple[float, float]:
    column = "birth_year" if label == "birth_year_near" else label
    gap = (STUDY.a[column] - STUDY.b[column].gather(partners)).abs()
    agree = gap <= (1 if label == "birth_year_near" else 0)
    return agree.sum() / len(gap), (~agree).sum() / len(gap)


def assert_near(found: tuple[float, float], wanted: tuple[float, float]) -> None:
    for share, chance in zip(found, wanted, strict=True):
        assert share == pytest.approx(chance, abs=5 * math.sqrt(chance * (1 - chance) / STUDY.a.height))


@pytest.mark.parametrize("label", STUDY.compare)
def test_matches_agree_as_the_table_says(label):
    assert_near(outcome_shares(label, STUDY.truth["id_b"]), STUDY.compare[label].m)


@pytest.mark.parametrize("label", STUDY.compare)
def test_non_matches_agree_as_the_table_says(label):
    # The printed row for the recoded country cannot arise: both records must be born overseas.
    wanted = (0.0036, 0.057) if label == "country_overseas" else STUDY.compare[label].u
    assert_near(outcome_shares(label, STUDY.truth["id_b"].reverse()), wanted)


def test_the_seed_decides_the_files():
    first, again, other = (precision_study(50, 400, seed) for seed in (1, 1, 2))
    assert first.a.equals(again.a) and first.b.equals(again.b) and not first.b.equals(other.b)
    assert first.truth["id_b"].n_unique() == 50


def test_a_run_links_the_files():
    study = precision_study(1_000, 8_000)
    result = lg.link(study.a, study.b, id="id", compare=study.compare, passes=[study.run(3, 3.0)])
    assert 880 < result.links.join(study.truth, on=["id_a", "id_b"]).height < 945


def test_impossible_requests_are_refused():
    with pytest.raises(lg.SpecError, match="rows_a"):
        precision_study(10, 5)
    with pytest.raises(lg.SpecError, match="from 1 to 4"):
        STUDY.run(5)
