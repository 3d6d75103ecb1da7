"""Finds the values that stand for unknown, though nobody declared them."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from linkgauge.base import _core
from linkgauge.base.arrays import Codes, Floats, Integers, Mask
from linkgauge.records.field import Field

UNKNOWN = (
    r"unknown|unkn?|not ?(?:known|stated|recorded|given|provided|available|applicable|specified|supplied)"
    r"|un(?:specified|identified|available|named|titled)|missing|refused|declined|withheld"
    r"|no (?:data|name|value)"
    r"|n ?/ ?[ak]|n [ak]|tb[acd]|dont know|anon(?:ymous)?|redacted|x{3,}|z{3,}|[^\p{L}\p{N}]+"
    r"|unbekannt|inconnue?|desconocid[oa]|desconhecid[oa]|sconosciut[oa]|ignorad[oa]|onbekend|okand|ukjent|ukendt"
)
BABY, WHICH_BABY = "(?:baby|infant|newborn|twin|triplet|bb|bg)", "boy|girl|male|female|one|two|[1-3]|of .+"
NEWBORN = f"{BABY}(?: ?(?:{WHICH_BABY}|i+|[a-c]))*"
NEWBORN_WITH_SURNAME = f"(?:.+ )?{BABY} ?(?:{WHICH_BABY})(?: .+)?"
"""Baby is also a real name, so it takes a second word."""
NO_NAME = r"[fl]nu|nn|no (?:first|last|sur) ?name|test|patient|male|female|boy|girl"
REPEATED = "|".join(f"{digit}{{5,}}" for digit in range(10))
ALWAYS = {
    "first_name": f"{NEWBORN}|{NO_NAME}|nm[ni]",
    "surname": r"lnu|no (?:last|sur) ?name",
    "full_name": rf"{NEWBORN}|{NEWBORN_WITH_SURNAME}|{NO_NAME}|(?:john|jane) doe"
    rf"|(?:(?:{UNKNOWN}|male|female) ?)+",
    "text": r"(?:audio )?(?:track|titel|piste|pista|untitled) ?\d*|unknown \w+|various(?: artists)?",
    "identifier": rf"{REPEATED}|0|1234567890?|n[ak]",
    "phone": rf"{REPEATED}|1234567890?|\d{{1,4}}",
    "postcode": r"zz99.*|xx\d*xx|0+|9{5,}|n[ak]",
    "email": r"[^@]*|(?:no|none|noemail|nomail|unknown|test|na)@.*",
    "address": r"no fixed (?:abode|address)|nfa|homeless|no address|(?:address )?(?:unknown|not known).*",
    "location": r"0 0|-?9{2,} -?9{2,}",
}
"""By kind, besides `UNKNOWN`."""
IF_HEAPED = r"n/?a|nan|nil|null|none|x+|0{3,}|-?9{2,}|-1|-9"
"""These are real values too: Null is a surname."""
NO_DATE = r"(?:0001|1753|1800|1900|1901)0101|189912(?:30|31)|9999....|0000...."
EVENLY_SPREAD = ("birth_date", "identifier", "phone", "email")
"""Only in these is a heap never real. One surname or one postcode may well be far commoner than the rest."""
FEWEST_HOLDERS, MANY_VALUES = 10, 30
HEAP = 10
"""How many times commoner than any real value a placeholder is."""


def by_spelling(field: Field) -> Mask:
    """Per value of the dictionary."""
    values, counts, comparison = field.dictionary.values, field.counts[:, 1:].sum(axis=0), field.comparison
    if comparison.reads == "date":
        # Among people born in 1900, its first day is only a default for the year.
        years = _totals(values.str.head(4), counts)
        return _matches(values, NO_DATE) & (2 * counts > years)
    found = _matches(values, "|".join(filter(None, [UNKNOWN, ALWAYS.get(comparison.kind)])))
    if comparison.kind == "identifier" and counts @ _matches(values, r".*\d{3}.*") > 0.5 * counts.sum():
        found |= _matches(values, r"\D*")  # Among numbers, a word is a remark such as "pending".
    if np.count_nonzero(counts) >= MANY_VALUES:
        least = max(FEWEST_HOLDERS, 5 * float(np.median(counts[counts > 0])), 0.005 * counts.sum())
        if len(common := np.flatnonzero(counts >= least)):
            found[common] |= _matches(values.gather(common), IF_HEAPED)
    return found & (counts > 0)


def by_heaping(field: Field, codes: Codes, others: Sequence[Field]) -> Mask:
    """Per value: whether far more records hold it than any real one, and they are not one unit's."""
    counts, kind = field.counts[:, 1:].sum(axis=0), field.comparison.kind
    found = np.zeros(len(counts), bool)
    if (held := int(np.count_nonzero(counts))) < MANY_VALUES or kind not in EVENLY_SPREAD:
        return found
    rank = max(held // 100, MANY_VALUES // 2)
    heaps = np.flatnonzero(counts >= max(FEWEST_HOLDERS, HEAP * int(-np.partition(-counts, rank)[rank])))
    heaps = (
        heaps[field.frequencies[heaps + 1] == counts[heaps]] if len(heaps) else heaps
    )  # A year alone is no heap.
    rows = np.flatnonzero(np.isin(codes[:, field.columns[0]], heaps + 1)) if len(heaps) else heaps
    found[heaps] = True
    for other in others:
        if len(rows) and other is not field and other.comparison.role != "context":
            pairs = codes[np.ix_(rows, np.array([field.columns[0], other.columns[0]]))]
            both, together = np.unique(pairs[pairs[:, 1] > 0], axis=0, return_counts=True)
            heap, held = counts[both[:, 0] - 1], other.counts.sum(axis=0)
            # One unit's records share another value, which is rare among the rest.
            rare = held[both[:, 1]] - together < 0.05 * (held[1:].sum() - heap)
            found[both[(3 * together > heap) & rare, 0] - 1] = False
    return found


def junk_rows(fields: Sequence[Field], codes: Codes, spelt: Mapping[int, Mask]) -> Integers:
    """Identical rows that are most of the holders of a placeholder. Their other values are made up too."""
    found, telling = (
        [np.zeros(0, int)],
        [x.columns[0] for x in fields if len(x.dictionary.values) >= MANY_VALUES],
    )
    for f, placeholders in spelt.items():
        column = fields[f].columns[0]
        if fields[f].comparison.role != "context" and column in telling and placeholders.any():
            rows = np.flatnonzero(np.insert(placeholders, 0, False)[codes[:, column]])
            table = pl.DataFrame(codes[rows][:, telling], orient="row")
            size, holders = pl.len().over(table.columns), pl.len().over(pl.nth(telling.index(column)))
            found.append(
                rows[table.select((size >= FEWEST_HOLDERS) & (2 * size > holders)).to_series().to_numpy()]
            )
    return np.concatenate(found)


def without_default_days(field: Field) -> pl.Series | None:
    """The birth dates, cut to the year or the month where a day such as 1 January stands in for the rest."""
    values, counts = field.dictionary.values, field.counts[:, 1:].sum(axis=0)
    found = values
    for known, choices, factor in ((4, 365, 5), (6, 30, 3)):
        whole = ~found.str.contains("?", literal=True).to_numpy() & (counts > 0)
        rest, held = found.str.slice(known), counts * whole
        # No one date counts for much, or a person with many records would make their birthday a default.
        table = pl.DataFrame({"rest": rest, "held": held})
        capped = np.minimum(held, 2 * table.select(pl.median("held").over("rest")).to_series().to_numpy())
        least = max(factor * held.sum() / choices, FEWEST_HOLDERS)
        if (
            default := whole & (_totals(rest, capped) >= least) & (_totals(rest, whole.astype(int)) > 3)
        ).any():
            found = found.zip_with(pl.Series(~default), found.str.head(known) + "?" * (8 - known))
    return None if found is values else found


def _matches(values: pl.Series, pattern: str) -> Mask:
    return values.str.contains(f"^(?:{pattern})$").to_numpy(writable=True)


def _totals(groups: pl.Series, counts: Integers | Floats) -> Floats:
    """For each value, the sum over its group."""
    numbers = _core.encode(groups.to_frame())[0]
    return np.bincount(numbers, counts)[numbers].astype(float)
