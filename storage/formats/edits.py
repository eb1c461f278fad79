"""Reading `whatif --file`: a table of links to add or remove, and of pages to drop."""

from pathlib import Path
from typing import NamedTuple

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.blocks import NumberedRow
from crawlrank.storage.formats.delimited import all_rows, bad_row
from crawlrank.storage.formats.headers import cells_at, header_word, split_table

_ACTIONS = {"add": "add", "remove": "remove", "delete": "remove", "drop": "drop"}
_ACTION = ("action", "change", "op", "operation", "type", "kind")
_FROM = ("from", "source", "fromurl", "sourceurl", "url", "page")
_TO = ("to", "target", "tourl", "targeturl", "destination")
_FORMS = "add FROM TO, remove FROM TO or drop URL"


class Edit(NamedTuple):
    action: str  # add, remove or drop
    names: tuple[str, ...]  # FROM and TO, or the one URL to drop
    place: str = ""  # in a file, to begin a message with


def read_edits(path: Path) -> list[Edit]:
    """With a header the columns may come in any order. Without an action column, rows add links."""
    titles, header, rows = split_table(
        all_rows(path),
        lambda header: header.find(_FROM, _ACTION + _TO),
        lambda cells: header_word(cells[0]) in _ACTIONS,
    )
    _check_titles(path, titles)
    columns = [header.columns(names) for names in (_ACTION, _FROM, _TO)]
    edits = []
    for line, cells in rows:
        if header:
            cells = [next(filter(None, cells_at(cells, places)), "") for places in columns]
            cells[0] = cells[0] if columns[0] else "add"
        action = _ACTIONS.get(header_word(cells[0]))
        names = tuple(filter(None, cells[1:]))
        if action is None:
            raise _unknown_action(path, line, cells[0])
        if len(names) != (1 if action == "drop" else 2):
            raise bad_row(path, line, f"a row must be {_FORMS}")
        edits.append(Edit(action, names, f"{path}, line {line}: "))
    if not edits:
        raise CrawlrankError(f"{path} holds no changes; a row is {_FORMS}")
    return edits


def _check_titles(path: Path, rows: list[NumberedRow]) -> None:
    """A title above the table is passed over, but not a change with a misspelt action."""
    for line, cells in rows:
        is_full = len(list(filter(None, cells))) == 3 and not any(" " in cell for cell in cells)
        if is_full or any(cell.startswith(("/", "http:", "https:")) for cell in cells[1:]):
            raise _unknown_action(path, line, cells[0])


def _unknown_action(path: Path, line: int, word: str) -> CrawlrankError:
    return bad_row(path, line, f"{word[:80]!r} is no action; a row must be {_FORMS}")
