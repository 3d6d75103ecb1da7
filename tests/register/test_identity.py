import numpy as np
import polars as pl
import pytest

from linkgauge.register.identity import current, named
from registers import check_explained


def ids(old, clusters, claims=1.0):
    return named(
        pl.DataFrame({"unit": old, "cluster": clusters}).with_columns(
            claim=pl.lit(pl.Series(np.resize(claims, len(old))))
        ),
        10,
    )


@pytest.mark.parametrize(
    ("old", "clusters", "new", "events"),
    [
        ([4, 4, 0, 0], [0, 0, 0, 1], [4, 4, 4, 10], []),
        ([7, 7, 3, 0], [0, 0, 0, 0], [3, 3, 3, 3], [("merge", 7, 3, 2)]),
        ([5, 5, 5], [0, 1, 1], [10, 5, 5], [("split", 5, 10, 1)]),
        # A record that leaves an older unit does not bring that unit's id along.
        ([2, 2, 2, 8], [0, 0, 1, 1], [2, 2, 8, 8], [("split", 2, 8, 1)]),
        ([6, 6, 6, 1], [0, 1, 1, 1], [10, 1, 1, 1], [("split", 6, 10, 1), ("merge", 6, 1, 2)]),
    ],
)
def test_worked_cases(old, clusters, new, events):
    found = ids(old, clusters)
    assert (found.units.tolist(), found.events.rows()) == (new, events)


def test_the_id_stays_with_the_record_that_was_not_corrected():
    assert ids([5, 5], [0, 1], [0.5, 1.0]).units.tolist() == [10, 5]


@pytest.mark.parametrize("seed", range(20))
def test_any_regrouping_is_explained(seed):
    rng = np.random.default_rng(seed)
    old, clusters = rng.integers(10, size=(2, 25))
    found, table = ids(old, clusters), pl.DataFrame({"source": "x", "id": range(25)})
    assert len({*zip(clusters, found.units, strict=True)}) == len({*clusters}) == len({*found.units})
    before = table.with_columns(unit=old).filter(pl.col("unit") > 0)
    check_explained(before, table.with_columns(unit=found.units), found.events, set(range(10)))


def test_a_retired_id_leads_to_its_last_successor():
    rows = [("merge", 9, 5), ("split", 2, 11), ("merge", 5, 2), ("merge", 8, 7), ("removed", 7, None)]
    history = pl.DataFrame(rows, ["event", "unit", "successor"], orient="row")
    assert current(pl.Series([9, 5, 2, 8, 3]), history).to_list() == [2, 2, 2, None, 3]
