"""Find the columns that a job asks for among a table's headers."""

from collections.abc import Sequence
from dataclasses import dataclass

from linkgauge.errors import InputError, nearest


def header_key(header: str) -> str:
    """What two spellings of one header have in common."""
    return header.strip().casefold()


@dataclass(frozen=True)
class Wanted:
    """The columns to read from the table that errors call `table`."""

    table: str
    required: Sequence[str]
    optional: Sequence[str]
    everything: bool

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.required, *self.optional]))

    def locate(self, headers: Sequence[str]) -> dict[str, int]:
        """The name to give each column that is read, and its position, in the table's order."""
        found = {name: at for name in self.names if (at := self._position(name, headers)) is not None}
        if self.everything:
            taken = set(found.values())
            for at, header in enumerate(headers):
                if at not in taken:
                    name = header.strip() or f"column_{at + 1}"
                    while name in found:
                        name += f"_{at + 1}"
                    found[name] = at
        return dict(sorted(found.items(), key=lambda item: item[1]))

    def _position(self, name: str, headers: Sequence[str]) -> int | None:
        alike = [at for at, header in enumerate(headers) if header_key(header) == header_key(name)]
        matches = [at for at in alike if headers[at] == name] or alike
        if len(matches) > 1:
            listed = ", ".join(repr(headers[at]) for at in matches)
            raise InputError(
                f"{self.table} has more than one column {name!r} ({listed}). Rename all but one."
            )
        if not matches and name in self.required:
            raise InputError(f"{self.table} has no column {name!r}.{nearest(name, headers)}")
        return matches[0] if matches else None
