"""Says which unit each of some records belongs to, and changes nothing."""

import math

import polars as pl

from linkgauge.model.constants import MOST_LOG
from linkgauge.register.contents import Contents
from linkgauge.register.extracts import Extract
from linkgauge.register.relinking import alike_records

LEAST_PROBABILITY = 0.01


def look_up(contents: Contents, extract: Extract, runners_up: bool) -> pl.DataFrame:
    """A record is taken to be as likely in the register as not. A unit weighs as its best record does."""
    sources = range(len(contents.sources))
    alike = alike_records(contents, extract.dictionaries, extract.read, dict.fromkeys(sources))
    found = alike.group_by("unit", asked="a").agg(weight=pl.max("log_odds") - contents.frozen.sizes.log_odds)
    odds = (pl.col("weight") - math.log(contents.baseline.units)).clip(upper_bound=MOST_LOG).exp()
    found = found.with_columns(probability=odds / (1 + odds.sum().over("asked")))
    # Rounding must not lift one of two equal units above the other.
    least = LEAST_PROBABILITY if runners_up else 1 / 2 + 1e-9
    asked = pl.DataFrame({"id": extract.ids, "order": extract.order}).with_row_index("asked")
    table = asked.join(found.filter(pl.col("probability") > least), "asked", "left")
    return table.sort("order", -pl.col("probability"), "unit").drop("asked", "order")
