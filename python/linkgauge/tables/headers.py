"""Find the columns that a job asks for among a table's headers."""

from collections.abc import Sequence
from dataclasses import dataclass

from linkgauge.base.errors import InputError, nearest

HEADER_SEARCH_LINES = 100


def header_key(header: str) -> str:
    """What two spellings of one header have in common."""
    return "_".join(header.casefold().split())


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

    def find_header(self, rows: Sequence[Sequence[str]]) -> tuple[int, tuple[int, int]]:
        """Which row is the header, and a score to set it against other readings of the file.

        It is the first row that holds the most wanted names. If none holds any, it is the first full one.
        """
        keys = {header_key(name) for name in self.names}
        named = [len(keys & {header_key(cell) for cell in row}) for row in rows]
        if max(named):
            return named.index(max(named)), (max(named), 0)
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        most = max(filled)
        width = len(rows[filled.index(most)])

        def is_full(row: Sequence[str], count: int) -> bool:
            # pandas and R leave the header of their row numbers blank.
            return len(row) == width and count + (count > 1 and not row[0].strip()) >= 0.75 * most

        at = list(map(is_full, rows, filled)).index(True)
        return at, (0, filled[at])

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
