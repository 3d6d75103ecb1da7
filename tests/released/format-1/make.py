"""Wrote the folders beside it, under the release at commit adea20d. They must never be written again."""

import json
from pathlib import Path

import polars as pl

import linkgauge as lg

HERE = Path(__file__).parent
COMPARE = {
    "first_name": "name",
    "surname": "name",
    "birth_date": "date",
    "street": "text",
    "number": "number",
    "postcode": "exact",
    "sex": "exact",
}
BLOCK = [["postcode"], ["birth_date"], ["surname"]]

two, one = lg.datasets.two_files(150, dependent=True), lg.datasets.one_file(200, dependent=True)
a, b, records = (
    table.with_columns(number=pl.col("postcode").str.tail(3).cast(pl.Int64, strict=False)).select(
        "id", *COMPARE
    )
    for table in (two.a, two.b, one.records)
)
for name, table in {"a": a, "b": b, "records": records}.items():
    table.write_parquet(HERE / f"{name}.parquet")

options = {"id": "id", "compare": COMPARE, "block": BLOCK}
linked = lg.link(a, b, groups=["sex"], checks=["link_counts", "independence"], **options)
passes = [lg.KeyPass(["surname", "birth_date"]), lg.WeightPass(block=[["postcode"]], min_weight=4)]
by_hand = lg.Model(
    {
        "surname": lg.Name(m=[0.9, 0.05, 0.02, 0.03], u=[0.001, 0.001, 0.008, 0.99]),
        "birth_date": lg.Date(m=[0.9, 0.05, 0.02, 0.03], u=[0.001, 0.001, 0.008, 0.99]),
        "postcode": lg.Exact(m=[0.9, 0.1], u=[0.01, 0.99]),
    }
)
described = {
    "born": {"categories": 20_000, "error_rate": 0.05},
    "area": {"categories": 50, "error_rate": 0.1},
}
results = {
    "link": linked,
    "link-csv": linked.at(min_precision=0.999),
    "passes": lg.link(a, b, passes=passes, checks=["closed_forms"], **options),
    "hand-written": lg.link(a, b, id="id", model=by_hand),
    "audit": lg.audit(a, b, links=linked.links.head(50), **options),
    "dedupe": lg.dedupe(records, **options),
    "failed-check": lg.dedupe(records, checks=["simulation"], **options),
    "plan": lg.plan(rows_a=300, rows_b=400, compare=described, replicates=3),
}
printed = {}
for name, result in results.items():
    result.save(HERE / name, format="csv" if name.endswith("csv") else "parquet")
    printed[name] = repr(result)
(HERE / "printed.json").write_text(json.dumps(printed, indent=1))

for name in ("link", "hand-written"):
    lg.link(a, b, id="id", model=HERE / name / "model.json").links.write_parquet(
        HERE / f"{name}-again.parquet"
    )
lg.dedupe(records, id="id", model=HERE / "dedupe/model.json").links.write_parquet(
    HERE / "dedupe-again.parquet"
)
