"""A small job, and ways to run it on other forms of its files."""

import functools
import json

import polars as pl

import linkgauge as lg
from linkgauge.cli import main

PEOPLE = lg.datasets.two_files(200)
COMPARE = {"first_name": "name", "surname": "name", "birth_date": "date", "postcode": "exact", "sex": "exact"}
SURNAMES = ["Null", "None", "NA", "'t Hart", "#Muñoz"]


def _awkward(file):
    shared = PEOPLE.a.join(PEOPLE.b, on="surname", how="semi")["surname"].unique(maintain_order=True)
    return file.select("id", *COMPARE).with_columns(
        pl.col("surname").replace(shared.head(len(SURNAMES)), SURNAMES),
        postcode="00" + pl.col("postcode").str.replace_all(r"\D", ""),
    )


A, B = _awkward(PEOPLE.a), _awkward(PEOPLE.b)


def link(a, b=B, **options):
    return lg.link(a, b, **{"id": "id", "compare": COMPARE} | options)


def weights(links):
    return {(a, b): round(weight, 6) for a, b, weight in links.select("id_a", "id_b", "weight").rows()}


@functools.cache
def clean_weights():
    found = weights(link(A).links)
    assert len(found) > 100
    return found


def run_command(path, b=B):
    """Link a file to `b` through the command line. The exit status, and the folder of results."""
    folder = path.parent
    b.write_csv(folder / "b.csv")
    fields = "\n".join(f'{name} = "{kind}"' for name, kind in COMPARE.items())
    (folder / "job.toml").write_text(
        f'a = {json.dumps(path.name)}\nb = "b.csv"\nid = "id"\n[compare]\n{fields}'
    )
    return main(["link", str(folder / "job.toml"), "--out", str(folder / "out")]), folder / "out"


def assert_links_as_clean(path):
    status, out = run_command(path)
    assert status == 0
    assert weights(pl.read_parquet(out / "links.parquet")) == weights(link(path).links) == clean_weights()
