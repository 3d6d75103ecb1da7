"""Small files, and Splink run on them."""

import datetime
import random

import polars as pl
import pytest

splink = pytest.importorskip("splink")
duckdb = pytest.importorskip("duckdb")
cl = pytest.importorskip("splink.comparison_library")
cll = pytest.importorskip("splink.comparison_level_library")


def people(seed, rows=60):
    rng = random.Random(seed)

    def word():
        return rng.choice("abA") + "".join(rng.choices("abcdé. -", k=rng.randint(1, 7)))

    def day():
        return datetime.date(rng.choice([1980, 1981, 1990]), rng.choice([1, 2, 10, 11]), rng.randint(1, 12))

    makers = {
        "name": word,
        "born": lambda: rng.choice([str(day())] * 9 + ["1980-02-31"]),
        "day": day,
        "seen": lambda: f"2020-01-0{rng.randint(1, 2)}T0{rng.randint(0, 5)}:00:0{rng.randint(0, 1)}Z",
        "email": lambda: (
            f"{rng.choice(['jo.li', 'jo.lin', 'al', 'xy' + word()])}@{rng.choice(['x.io', 'longer.org'])}"
        ),
        "postcode": lambda: rng.choice(["n1 1", "n1 2", "n12 1", "se1 1", "9"]) + rng.choice(["aa", "ab"]),
        "size": lambda: rng.choice([1.0, 1.1, 90.0, 91.0, 100.0, 102.0, -5.0, -50.0, 0.0]),
        "first": lambda: rng.choice(["Anna", "anna", "Annah", "Martin", "Martin", "Martine", "Li"]),
        "last": lambda: rng.choice(["Martin", "Martins", "Li", "Li", "Li", "Anna", "Okafor"]),
        "code": lambda: "".join(rng.choices("01", k=4)),
        "short": lambda: f"{rng.choice(['', ' '])}{rng.randint(1, 12)}/1/{rng.choice([68, 69, 70])}",
        "lat": lambda: 51.5 + rng.choice([0, 0.005, 0.05, 0.5, 5]),
        "long": lambda: rng.choice([0.0, 0.001, -0.1]),
        "tags": lambda: rng.choices(["red", "reed", "Red", "a, b", "a", "b", "", None], k=rng.randint(0, 4)),
        "vector": lambda: [rng.uniform(-0.3, 1) for _ in range(3)],
    }
    columns = {
        name: [make() if rng.random() > 0.1 else None for _ in range(rows)] for name, make in makers.items()
    }
    table = pl.DataFrame({"unique_id": range(rows), **columns})
    vector = pl.col("vector").cast(pl.Array(pl.Float32, 3))
    return table.with_columns(
        vector,
        sounds=pl.col("tags").list.filter(pl.element() > "a"),
        whole=pl.col("first") + " " + pl.col("last"),
    )


A, B = people(1), people(2)


def flat(table):
    return table.drop("tags", "sounds", "vector")


def settings_of(comparisons, rules=(), kind="link_only", dialect="duckdb", **more):
    """Each level gets its own weight, so that equal weights mean equal levels."""
    creator = splink.SettingsCreator(kind, list(comparisons), list(rules), 0.01, **more)
    settings = creator.get_settings(dialect).as_dict()
    for comparison in settings["comparisons"]:
        scored = [x for x in comparison["comparison_levels"] if not x.get("is_null_level")]
        for at, level in enumerate(scored):
            level.update(m_probability=0.7 / (at + 1), u_probability=0.013 * (at + 1) ** 2)
    return settings


def linker(comparisons, rules=(), tables=(A, B), kind=None, **more):
    settings = settings_of(
        comparisons, rules, kind or ("link_only" if len(tables) == 2 else "dedupe_only"), **more
    )
    connection = duckdb.connect()
    connection.execute("SET lambda_syntax = 'ENABLE_SINGLE_ARROW'")  # As Splink writes them.
    api = splink.DuckDBAPI(connection)
    names = ("zebra", "aardvark")
    frames = [api.register(x.to_arrow(), dataset_display_name=n) for x, n in zip(tables, names, strict=False)]
    return splink.Linker(frames, settings)


def predicted(job):
    """Splink sorts the sources by name, so its left record is from B."""
    table = pl.from_arrow(job.inference.predict().as_pyarrow_table())
    assert set(table["source_dataset_l"]) == {"aardvark"}
    return table.with_columns(id_a="unique_id_r", id_b="unique_id_l")
