"""Reads a table or a query from a database, through SQLAlchemy. No password reaches a message."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from linkgauge.base import validate
from linkgauge.base.errors import InputError, SpecError
from linkgauge.base.memory import check_memory
from linkgauge.base.storage import home_expanded
from linkgauge.tables.memory import from_values, stacked

KEYS = ("uri", "query", "table", "password_env", "folder")
BATCH = 100_000


def read_database(given: Mapping[str, Any], name: str) -> pl.DataFrame:
    import sqlalchemy as sql

    url = _url(given, name)
    if ("query" in given) == ("table" in given):
        raise SpecError(f"The database of {name} needs a query or a table, and not both.")
    batches = []
    try:
        # The connection is never committed, so a query cannot change the database.
        with sql.create_engine(url, poolclass=sql.NullPool).connect() as connection:
            connection = connection.execution_options(stream_results=True, no_parameters=True)
            if "table" in given:
                schema, _, table = validate.text("table", given["table"]).rpartition(".")
                rows = connection.execute(
                    sql.select(sql.text("*")).select_from(sql.table(table, schema=schema or None))
                )
            else:
                rows = connection.exec_driver_sql(validate.text("query", given["query"]))
            if len(set(headers := list(rows.keys()))) < len(headers):
                raise InputError(f"The query of {name} gives two columns of one name. Rename one with AS.")
            for batch in rows.partitions(BATCH):
                columns = zip(headers, zip(*batch, strict=True), strict=True)
                batches.append(pl.DataFrame({header: from_values(values) for header, values in columns}))
                needed = 2 * sum(each.estimated_size() for each in batches)
                check_memory(needed, f"Reading {name}", "Select only the job's columns.")
    except ImportError as error:
        extra = "'linkgauge[postgres]'" if error.name == "psycopg" else error.name
        raise InputError(f"Reading {name} needs a driver. Run: pip install {extra}") from None
    except sql.exc.SQLAlchemyError as error:
        raise InputError(f"The database of {name} cannot be read: {_reason(error, url)}") from None
    return stacked(batches) if batches else pl.DataFrame(schema=dict.fromkeys(headers, pl.String))


def database_file(given: Mapping[str, Any]) -> Path | None:
    uri = str(given.get("uri"))
    place = uri.partition(":///")[2].partition("?")[0]
    return Path(given.get("folder", "."), home_expanded(place)) if uri.startswith("sqlite") else None


def _url(given: Mapping[str, Any], name: str) -> Any:
    import sqlalchemy as sql

    if "uri" not in given:
        raise InputError(f"{name} is of type dict. Give a path, a table, or a database's uri and query.")
    validate.known_options(f"The database of {name}", given, KEYS)
    try:
        url = sql.make_url(str(given["uri"]).replace("postgres://", "postgresql://", 1))
    except (sql.exc.ArgumentError, ValueError):
        raise SpecError(
            f"The uri of {name} must be like postgresql://user@host/database or sqlite:///file."
        ) from None
    if "@" in (url.host or ""):
        raise SpecError(
            f"The uri of {name} has two @. Put the password in the variable that password_env names."
        )
    if (variable := given.get("password_env")) is not None:
        if variable not in os.environ:
            raise SpecError(f"The environment lacks the variable that password_env names for {name}.")
        url = url.set(password=os.environ[variable])
    if file := database_file(given):
        if not file.is_file():
            raise InputError(f"There is no file {str(file)!r}.")
        url = url.set(database=file.resolve().as_uri(), query={"mode": "ro", "uri": "true"})
    return url


def _reason(error: Any, url: Any) -> str:
    """The driver's own words, but only for faults of the connection or the SQL. Others may quote a value."""
    cause = getattr(error, "orig", error)
    state = getattr(cause, "sqlstate", None) or ""
    if (
        type(error).__name__ not in ("OperationalError", "ProgrammingError", "NoSuchModuleError")
        or state[:1] == "P"
    ):
        return f"the query failed on a value ({type(cause).__name__})."
    reason = str(cause).partition("\n")[0]
    for secret in filter(None, [url.password, *(x for key, x in url.query.items() if "p" in key.lower())]):
        reason = reason.replace(str(secret), "***")
    return reason
