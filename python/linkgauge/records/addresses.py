"""Finds the house number and the street in cleaned addresses."""

import polars as pl

from linkgauge.records.vocabulary import PARTICLES, STREET_WORDS

NUMBER = r"\d+[a-z]?"
FLAT = r"\b(?:apt|room|floor) \S+ ?"
OPENING = ("rue", "via", "calle", "rua", "ul")
NO_ENDING = (*OPENING, "apt", "mt", "n", "s", "e", "w", "ne", "nw", "se", "sw")
ENDING = f"(?:{'|'.join(x for x in STREET_WORDS if x not in NO_ENDING)})"
"""A word such as "road", after which comes the town."""
BEFORE_NAME = f"^(?:(?:{'|'.join(OPENING)}|ave|blvd|pl) )?(?:(?:{'|'.join(PARTICLES)}) )*"


def address_parts(table: pl.DataFrame) -> pl.DataFrame:
    """Adds columns to `text`. For "apt 2 12 high st leeds" they are:

    `number` "12", `place` "high st leeds", `street` "high st" and `name` "high".
    """
    text, place, name = pl.col("text"), pl.col("place"), pl.col("name")
    no_flat = text.str.replace_all(FLAT, "").str.strip_chars()
    building = pl.when(no_flat.str.contains(rf"\b{NUMBER}\b")).then(no_flat).otherwise(text)
    # Of two numbers at the start, as in 2/12 High St, the first is a flat's.
    pieces = building.str.replace(f"^{NUMBER} ({NUMBER} )", "$1").str.extract_groups(
        rf"^(?<before>.*?) ?\b(?<number>{NUMBER})\b ?(?<after>.*)$"
    )
    before, after, ending = pl.col("before"), pl.col("after"), rf" {ENDING}\b"
    number_first = (before == "") | (after.str.contains(ending) & ~before.str.contains(ending))
    return (
        table.with_columns(pieces=pieces)
        .unnest("pieces")
        .with_columns(place=pl.when(number_first).then(after).otherwise(before).fill_null(text))
        .filter(place != "")
        .with_columns(name=place.str.replace(BEFORE_NAME, ""))
        .with_columns(
            street=place.str.extract(BEFORE_NAME, 0) + name.str.replace(f"({ending}).*", "$1"),
            name=name.str.replace(f"{ending}.*", ""),
        )
    )
