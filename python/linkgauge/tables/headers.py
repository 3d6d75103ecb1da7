"""Find the columns that a job asks for among a table's headers."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from linkgauge.base.errors import InputError, nearest

HEADER_SEARCH_LINES = 100


def header_key(header: str) -> str:
    """What two spellings of one header have in common."""
    return "_".join(header.casefold().split())


class MissingColumnError(InputError):
    pass


def looks_like_a_row(cells: Sequence[str], rows: pl.DataFrame) -> bool:
    """Whether each cell is shaped as some in its column are, and one has a digit or recurs there."""

    def shapes(text: pl.Series) -> pl.Series:
        return text.str.replace_all(r"\p{L}[\p{L}\s'.-]*", "a").str.replace_all(r"\d+", "9")

    filled = [
        (pl.Series([cell]), column) for cell, column in zip(cells, rows.head(1000), strict=False) if cell
    ]
    recurs = [column.eq(cell[0]).any() for cell, column in filled]
    telling = any(cell.str.contains(r"\d")[0] for cell, _ in filled) or (any(recurs) and not all(recurs))
    return telling and sum(shapes(cell)[0] in shapes(column) for cell, column in filled) > 0.8 * len(filled)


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

    def check_header(self, headers: Sequence[str], rows: pl.DataFrame) -> None:
        """Where no wanted name shows which line is the header, a record must not be taken for it."""
        if not self._names_any(headers) and looks_like_a_row(headers, rows):
            raise InputError(f"{self.table} seems to have no header. Add a line that names its columns.")

    def locate(self, headers: Sequence[str], *, guessed: bool = False) -> dict[str, int]:
        """The name to give each column that is read, and its position, in the table's order.

        Headers that were `guessed` may be a record's values, which no message may quote.
        """
        if guessed and self.required and not self._names_any(headers):
            near = nearest(self.required[0], headers, least=0.8) or " Check that it has a header."
            raise MissingColumnError(f"{self.table} has no column {self.required[0]!r}.{near}")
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

    def _names_any(self, headers: Sequence[str]) -> bool:
        return not {*map(header_key, self.names)}.isdisjoint(map(header_key, headers))

    def _position(self, name: str, headers: Sequence[str]) -> int | None:
        alike = [at for at, header in enumerate(headers) if header_key(header) == header_key(name)]
        matches = [at for at in alike if headers[at] == name] or alike
        if len(matches) > 1:
            listed = ", ".join(repr(headers[at]) for at in matches)
            raise InputError(
                f"{self.table} has more than one column {name!r} ({listed}). Rename all but one."
            )
        if not matches and name in self.required:
            raise MissingColumnError(f"{self.table} has no column {name!r}.{nearest(name, headers)}")
        return matches[0] if matches else None
