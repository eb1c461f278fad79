"""A table's rows a few thousand at a time, by column, so that a row costs no Python call."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, groupby, islice

NumberedRow = tuple[int, list[str]]
Cells = Sequence[str]

ROWS_PER_BLOCK = 2000


@dataclass(frozen=True)
class Block:
    """Rows of one width."""

    lines: Sequence[int]
    columns: Sequence[Cells]

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, at: int | None) -> Cells:
        """A column that is missing has empty cells."""
        return [""] * len(self) if at is None or at >= len(self.columns) else self.columns[at]

    def rows(self) -> Iterator[NumberedRow]:
        for index, line in enumerate(self.lines):
            yield line, [column[index] for column in self.columns]

    def where(self, wanted: Iterable[object]) -> "Block":
        if all(mask := list(wanted)):
            return self
        columns = [list(compress(column, mask)) for column in self.columns]
        return Block(list(compress(self.lines, mask)), columns)


def blocks_of(rows: Iterable[NumberedRow]) -> Iterator[Block]:
    for _, alike in groupby(rows, key=lambda row: len(row[1])):
        while some := list(islice(alike, ROWS_PER_BLOCK)):
            lines, cells = zip(*some, strict=True)
            yield Block(lines, list(zip(*cells, strict=True)))
