"""Audits of Splink's predictions and clusters."""

import pandas as pd
import polars as pl
import pytest

import linkgauge as lg
from linkgauge.cli import main
from splink_jobs import A, B, cl, flat, linker, predicted, splink

COMPARE = {"name": "name", "born": "date", "email": "exact"}


def audited(links, *tables, **options):
    return set(lg.audit(*(tables or (A, B)), links=links, compare=COMPARE, **options).links[:, :2].rows())


def test_predictions_in_every_form(tmp_path):
    job = linker([cl.ExactMatch("name")], [splink.block_on("born")])
    links, expected = job.inference.predict(), set(predicted(job).select("id_a", "id_b").rows())
    links.to_csv(str(tmp_path / "links.csv"))
    for form in (links, links.as_pandas_dataframe(), tmp_path / "links.csv"):
        assert audited(form) == expected
    assert audited(links, B, A) == {(b, a) for a, b in expected}

    bare = pl.from_arrow(links.as_pyarrow_table()).select("^(unique_id|source_dataset)_.$")
    with pytest.raises(lg.InputError, match="source_datasets"):
        audited(bare)
    assert audited(bare, source_datasets=["zebra", "aardvark"]) == expected
    assert audited(bare.clear()) == set()
    shifted = bare.with_columns(pl.col("unique_id_l") + 100)
    assert audited(shifted, A, B.with_columns(pl.col("unique_id") + 100)) == {
        (a, b + 100) for a, b in expected
    }


@pytest.mark.parametrize("files", [1, 2])
def test_clusters_with_an_id_column_of_their_own(files):
    tables = [x.rename({"unique_id": "key"}) for x in (A, B)[:files]]
    job = linker([cl.ExactMatch("born")], [splink.block_on("born")], tables, unique_id_column_name="key")
    links = job.inference.predict()
    clusters = job.clustering.cluster_pairwise_predictions_at_threshold(links, 0.1)
    pairs = tables[0].join(tables[-1], on="born").select("key", "key_right").rows()
    expected = {(a, b) for a, b in pairs if files == 2 or a < b}
    for form in (links, clusters):
        assert {x if files == 2 else tuple(sorted(x)) for x in audited(form, *tables, id="key")} == expected


@pytest.mark.parametrize("source", ["source_dataset", "origin"])
@pytest.mark.parametrize("in_files", [False, True])
def test_pairs_within_a_file_are_no_links(tmp_path, source, in_files):
    named = [flat(x).with_columns(pl.lit(name).alias(source)) for x, name in ((A, "zebra"), (B, "aardvark"))]
    a, b = named if in_files else (flat(A), flat(B))
    born = [cl.ExactMatch("born")], [splink.block_on("born")]
    job = linker(*born, named, "link_and_dedupe", source_dataset_column_name=source)
    links = job.inference.predict()
    clusters = job.clustering.cluster_pairwise_predictions_at_threshold(links, 0.1)
    across, within = (set(a.join(x, on="born").select("unique_id", "unique_id_right").rows()) for x in (b, a))
    within = {(i, j) for i, j in within if i < j}
    assert across
    assert within
    for form in (links, clusters):
        assert audited(form, a, b) == audited(form, a, b, source_datasets=["zebra", "aardvark"]) == across
        assert {tuple(sorted(x)) for x in audited(form, a, source_datasets=["zebra"])} == within
        with pytest.raises(lg.InputError, match="source_datasets") as error:
            audited(form, a)
        assert "zebra" not in str(error.value)

    links.to_csv(str(tmp_path / "links.csv"))
    a.write_csv(tmp_path / "a.csv")
    b.write_csv(tmp_path / "b.csv")
    (tmp_path / "job.toml").write_text('a = "a.csv"\nb = "b.csv"\nlinks = "links.csv"\ncompare.born = "date"')
    assert main(["audit", str(tmp_path / "job.toml"), "--out", str(tmp_path / "out")]) == 0
    assert set(lg.load(tmp_path / "out").links[:, :2].cast(pl.Int64).rows()) == across


def test_without_a_source_the_ids_tell_the_files():
    links = pl.DataFrame({"unique_id_l": [1, 103, 5, 106], "unique_id_r": [102, 4, 6, 107]})
    assert audited(links, A, B.with_columns(pl.col("unique_id") + 100)) == {(1, 102), (4, 103)}


def test_pairs_in_a_pandas_index_name_index_labels():
    a, b = (
        A.to_pandas().set_axis(range(59, -1, -1)),
        B.to_pandas().rename(index="r{}".format).rename_axis("name"),
    )
    pairs = pd.MultiIndex.from_tuples([(3, "r7"), (0, "r1")])
    for form in (pairs, pd.Series(1.0, pairs), pd.DataFrame({0: 1.0}, pairs)):
        assert audited(form, a, b) == set(pairs)
    assert audited(pairs[:0], a, b) == set()
