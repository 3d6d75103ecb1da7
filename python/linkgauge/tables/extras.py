"""The libraries that only some file formats need."""

import importlib
from typing import Any

from linkgauge.base.errors import InputError


def import_extra(module: str, extra: str, table: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"Reading {table} needs {module}. Run: pip install 'linkgauge[{extra}]'") from error
