"""Read the files of Stata, SPSS and SAS. Their user-defined missing values come as null."""

import io
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base.errors import InputError
from linkgauge.tables.extras import import_extra
from linkgauge.tables.headers import Wanted
from linkgauge.tables.parts import Part
from linkgauge.tables.values import as_text, whole_if_possible

STATISTICAL_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
DATE_FORMAT = re.compile(
    r"%-?t?d.*|(WORDDAT|WEEKDAT|DATE(?!TIME|AMPM)|DDMMYY|MMDDYY|YYMM|MONYY|[BE]8601DA|NLDATE|EURDFD[DE]|JULIAN).*"
)
TIME_FORMAT = re.compile(r"%-?t[cC].*|(DATETIME|DATEAMPM|[BE]8601D[TNZ]|NLDATM|MDYAMPM).*")
"""Stata and SAS store numbers, and only the format for display says that they are days or times."""


def read_statistical(part: Part, wanted: Wanted, encoding: str | None) -> pl.DataFrame:
    pyreadstat = import_extra("pyreadstat", "stats", wanted.table)
    source = part.source()

    def read(**options: Any) -> Any:
        given = source if isinstance(source, Path) else io.BytesIO(source.getvalue())
        return getattr(pyreadstat, STATISTICAL_READERS[part.suffix])(given, output_format="polars", **options)

    try:
        options: dict[str, Any] = {"encoding": None if _states_encoding(part, read) else encoding}
        about = read(metadataonly=True, **options)[1]
        found = {name: about.column_names[at] for name, at in wanted.locate(about.column_names).items()}
        for option, pattern in (("extra_date_formats", DATE_FORMAT), ("extra_datetime_formats", TIME_FORMAT)):
            options[option] = [
                x for x in about.original_variable_types.values() if pattern.fullmatch(x or "")
            ]
        frame, about = read(usecols=list(set(found.values())), **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise InputError(f"{wanted.table} cannot be read. Check the file and `encoding`.") from None
    labels = about.variable_value_labels
    return pl.DataFrame({name: _shown(frame[own], labels.get(own, {})) for name, own in found.items()})


def _states_encoding(part: Part, read: Callable[..., Any]) -> bool:
    if part.suffix == ".dta":
        # Stata has written UTF-8 since its format 118.
        return re.match(rb"<stata_dta><header><release>1(1[89]|[2-9])", part.content()) is not None
    try:
        return part.suffix != ".xpt" and read(metadataonly=True)[1].file_encoding is not None
    except UnicodeError:
        return False


def _shown(column: pl.Series, labels: Mapping[Any, str]) -> pl.Series:
    """Labels stand for codes, which differ from file to file. A measure with a few labels stays a measure."""
    if labels:
        text = as_text(column)
        named = {as_text(pl.Series([code]))[0]: label for code, label in labels.items()}
        if 2 * text.is_in(list(named)).sum() > text.count():
            return text.replace(named)
    return whole_if_possible(column) if column.dtype.is_float() else column
