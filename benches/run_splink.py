"""Run a linkgauge spec with Splink 5, writing links.parquet or clusters.parquet.

The steps are those of Splink's tutorial: a prior from deterministic rules, u from random pairs, m by EM,
prediction and clustering. Splink gets the spec's fields and blocking rules, and term frequencies.
Where it offers a cheaper setting (a cap on EM's pairs, no extra output columns, dates as text), it gets it.
"""

import argparse
import tomllib
from itertools import combinations
from pathlib import Path
from typing import Any

import duckdb
import splink.comparison_library as library
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

THRESHOLD = 0.5  # linkgauge's default too
COMPARISONS = {
    "exact": lambda column: library.ExactMatch(column).configure(term_frequency_adjustments=True),
    "name": lambda column: library.NameComparison(column, jaro_winkler_thresholds=[0.92, 0.8]),
    "date": lambda column: library.LevenshteinAtThresholds(column, 1),
    "text": lambda column: library.JaroWinklerAtThresholds(column, [0.9, 0.7]),
}


def trained_linker(spec: dict[str, Any], inputs: list[str], api: DuckDBAPI) -> Linker:
    rules = [block_on(*columns) if columns else "1 = 1" for columns in spec["block"]]
    settings = SettingsCreator(
        link_type="dedupe_only" if len(inputs) == 1 else "link_only",
        unique_id_column_name=spec["id"],
        blocking_rules_to_generate_predictions=rules,
        comparisons=[COMPARISONS[kind](column) for column, kind in spec["compare"].items()],
        retain_matching_columns=False,
    )
    tables = [api.register(name, dataset_display_name=name) for name in inputs]
    linker = Linker(tables, settings, log_level="WARNING")
    fields = spec["compare"]
    near_certain = [block_on(*agreeing) for agreeing in combinations(fields, max(1, len(fields) - 1))]
    linker.training.estimate_probability_two_random_records_match(near_certain, recall=0.7)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e7, seed=0)
    for rule in rules:
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True, max_pairs=1e6
        )
    return linker


def link(linker: Linker, id_column: str, out: Path) -> None:
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
    clusters = linker.clustering.cluster_using_single_best_links(
        pairs, duplicate_free_datasets=["a", "b"], threshold_match_probability=THRESHOLD
    ).as_duckdbpyrelation()
    a, b = (
        clusters.filter(f"source_dataset = '{side}'").select(f'cluster_id, "{id_column}" as id_{side}')
        for side in "ab"
    )
    links = a.set_alias("a").join(b.set_alias("b"), "cluster_id").select("id_a, id_b")
    links.write_parquet(str(out / "links.parquet"))


def dedupe(linker: Linker, id_column: str, out: Path) -> None:
    pairs = linker.inference.predict(threshold_match_probability=THRESHOLD)
    clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, THRESHOLD)
    members = clusters.as_duckdbpyrelation().select(f'"{id_column}" as id, cluster_id as cluster')
    members.write_parquet(str(out / "clusters.parquet"))


def main() -> None:
    verbs = {"link": (link, ["a", "b"]), "dedupe": (dedupe, ["records"])}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("verb", choices=verbs)
    parser.add_argument("spec", type=Path, help="a spec with Parquet inputs, id, block and compare")
    parser.add_argument("--out", type=Path, required=True)
    arguments = parser.parse_args()
    spec = tomllib.loads(arguments.spec.read_text(encoding="utf-8"))
    verb, inputs = verbs[arguments.verb]
    connection = duckdb.connect()
    for name in inputs:
        connection.read_parquet(str(arguments.spec.parent / spec[name])).to_table(name)
    arguments.out.mkdir(parents=True, exist_ok=True)
    verb(trained_linker(spec, inputs, DuckDBAPI(connection)), spec["id"], arguments.out)


if __name__ == "__main__":
    main()
