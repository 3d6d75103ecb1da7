"""The logger named "recordlinkage", and its verbosity."""

import logging
from logging import DEBUG, ERROR, FATAL, INFO, WARN

__all__ = [
    "DEBUG",
    "ERROR",
    "FATAL",
    "INFO",
    "WARN",
    "debug",
    "error",
    "fatal",
    "get_verbosity",
    "info",
    "log",
    "set_verbosity",
    "warning",
]

_logger = logging.getLogger("recordlinkage")
if not _logger.handlers:
    _handler = logging.StreamHandler()
    _handler.setFormatter(logging.Formatter(logging.BASIC_FORMAT))
    _logger.addHandler(_handler)

log, debug, info = _logger.log, _logger.debug, _logger.info
warning, error, fatal = _logger.warning, _logger.error, _logger.critical


def get_verbosity() -> int:
    return _logger.getEffectiveLevel()


def set_verbosity(verbosity: int | str) -> None:
    _logger.setLevel(verbosity)
