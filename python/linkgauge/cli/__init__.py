"""The `linkgauge` command."""

from linkgauge.cli.command import main

__all__ = ["main"]
