"""The logger named "recordlinkage", and its verbosity."""

import logging

DEBUG, INFO, WARN, ERROR, FATAL = logging.DEBUG, logging.INFO, logging.WARN, logging.ERROR, logging.FATAL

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
