"""Finding a table's header below any titles, and its columns by their names."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from crawlrank.storage.formats.blocks import Cells, NumberedRow

TOP_ROWS = 20  # a header is looked for among these

Names = Sequence[str]  # what one column may be called, as header words, the likeliest first


def header_word(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell).lower()


class Header:
    """False if the table has none."""

    def __init__(self, line: int = 0, cells: Cells = ()) -> None:
        self.line, self.cells, self.words = line, cells, tuple(map(header_word, cells))

    def __len__(self) -> int:
        return len(self.words)

    def columns(self, names: Names) -> list[int]:
        return [self.words.index(name) for name in names if name in self.words]

    def column(self, *names: str) -> int | None:
        return next(iter(self.columns(names)), None)

    def find(self, *columns: Names) -> list[int]:
        """The place of each of the columns. Empty unless it has them all."""
        found = [self.columns(names) for names in columns]
        return [places[0] for places in found] if all(found) else []


class Table(NamedTuple):
    titles: list[NumberedRow]
    header: Header
    rows: list[NumberedRow]


def split_table(
    rows: list[NumberedRow],
    is_header: Callable[[Header], object],
    is_data: Callable[[Cells], object] = lambda _: False,
    within: int | None = TOP_ROWS,
) -> Table:
    """The titles end at the first row that is a header or data. Without either, all is data."""
    for index, (line, cells) in enumerate(rows[:within]):
        if is_data(cells):
            return Table(rows[:index], Header(), rows[index:])
        if is_header(header := Header(line, cells)):
            # It comes again where files were joined.
            return Table(rows[:index], header, [row for row in rows[index:] if row[1] != cells])
    return Table([], Header(), rows)


def cells_at(cells: Cells, places: Sequence[int]) -> list[str]:
    """A short row has empty cells."""
    return [cells[at] if at < len(cells) else "" for at in places]
