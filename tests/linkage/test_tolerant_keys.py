"""Keys with tolerances, against a comparison of all pairs."""

import numpy as np
import polars as pl
import pytest

import linkgauge as lg

WITHIN = {"group": 0, "few": 1, "many": 2}


@pytest.mark.parametrize("sizes", [(300, 700), (700, 300)])
def test_tolerant_keys_link_the_pairs_without_a_rival(sizes):
    random = np.random.default_rng(1)
    files = [np.floor(random.random((size, 3)) * [20, 40, 900]) for size in sizes]
    for values in files:
        values[random.random(values.shape) < 0.1] = np.nan
    a, b = (pl.DataFrame(values, schema=list(WITHIN)).fill_nan(None) for values in files)
    compare = {name: lg.Number(within=gap) if gap else "exact" for name, gap in WITHIN.items()}
    result = lg.link(a, b, compare=compare)
    near = np.abs(files[0][:, None] - files[1]) <= list(WITHIN.values())
    for key in (["many"], ["group", "few"], ["group", "many"], ["few", "many"], list(WITHIN)):
        agree = near[..., [name in key for name in WITHIN]].all(axis=2)
        alone = agree & (agree.sum(axis=1, keepdims=True) == 1) & (agree.sum(axis=0) == 1)
        links = result.with_passes([lg.KeyPass(key)]).links
        assert alone.any()
        assert sorted(links.select("id_a", "id_b").rows()) == list(zip(*np.nonzero(alone), strict=True))
