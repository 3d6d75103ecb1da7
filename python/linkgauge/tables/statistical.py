"""Read the files of Stata, SPSS and SAS. Their user-defined missing values come as null."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.tables.extras import import_extra
from linkgauge.tables.headers import Wanted
from linkgauge.tables.values import as_text, whole_if_possible

STATISTICAL_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_statistical(path: Path, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    pyreadstat = import_extra("pyreadstat", "stats", wanted.table)
    read = getattr(pyreadstat, STATISTICAL_READERS[path.suffix.lower()])
    options = {"encoding": encoding, "output_format": "polars"}
    try:
        headers = read(path, metadataonly=True, **options)[1].column_names
        found = {name: headers[at] for name, at in wanted.locate(headers).items()}
        frame, about = read(path, usecols=list(set(found.values())), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise InputError(f"{wanted.table} cannot be read: {error}. Check the file and `encoding`.") from error
    labels = about.variable_value_labels
    return pl.DataFrame({name: _shown(frame[own], labels.get(own, {})) for name, own in found.items()})


def _shown(column: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Labels stand for codes, which differ from file to file. A measure with a few labels stays a measure."""
    if labels:
        text = as_text(column)
        named = {as_text(pl.Series([code]))[0]: label for code, label in labels.items()}
        if 2 * text.is_in(list(named)).sum() > text.count():
            return text.replace(named)
    return whole_if_possible(column) if column.dtype.is_float() else column
