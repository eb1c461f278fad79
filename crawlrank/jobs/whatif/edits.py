"""The changes that `whatif` is asked about, from its arguments or from a file."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage.formats.delimited import bad_row, header_word, read_rows

_ACTIONS = {"add": "add", "remove": "remove", "delete": "remove", "drop": "drop"}
_HEADERS = (
    ("action", "change", "op", "operation", "type", "kind"),
    ("from", "source", "fromurl", "sourceurl", "url", "page"),
    ("to", "target", "tourl", "targeturl", "destination"),
)
_TITLE_ROWS = 20
_FORMS = "add FROM TO, remove FROM TO or drop URL"


class Edit(NamedTuple):
    action: str  # add, remove or drop
    names: tuple[str, ...]  # FROM and TO, or the one URL to drop
    place: str = ""  # in a file, to begin a message with


def given_edits(
    add: Iterable[Sequence[str]] | None, remove: Iterable[Sequence[str]] | None, drop: Iterable[str]
) -> list[Edit]:
    edits = []
    for action, given in (("remove", remove), ("add", add)):
        if given is None:
            continue
        pairs = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
        is_one_pair = len(pairs) == 2 and all(isinstance(name, str) for name in pairs)
        for pair in [pairs] if is_one_pair else pairs:
            if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
                raise UsageError(f"a link to {action} is a pair of FROM and TO, not {pair!r}")
            edits.append(Edit(action, tuple(map(str, pair))))
    return edits + [Edit("drop", (url,)) for url in drop]


def read_edits(path: Path) -> list[Edit]:
    """With a header the columns may come in any order. Without an action column, rows add links."""
    with read_rows(path) as numbered:
        rows = list(numbered)
    columns: list[list[int]] | None = None
    for index, (_, cells) in enumerate(rows[:_TITLE_ROWS]):
        words = list(map(header_word, cells))
        named = [[words.index(word) for word in names if word in words] for names in _HEADERS]
        is_header = bool(named[1] and (named[0] or named[2])) and words[0] not in _ACTIONS
        if is_header or words[0] in _ACTIONS:
            _check_titles(path, rows[:index])
            rows, columns = rows[index + is_header :], named if is_header else None
            break
    edits = []
    for line, cells in rows:
        if columns is not None:
            filled = ([cells[at] for at in ats if at < len(cells) and cells[at]] for ats in columns)
            cells = [next(iter(values), "") for values in filled]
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


def _check_titles(path: Path, rows: list[tuple[int, list[str]]]) -> None:
    """A title above the table is passed over, but not a change with a misspelt action."""
    for line, cells in rows:
        is_full = len(list(filter(None, cells))) == 3 and not any(" " in cell for cell in cells)
        if is_full or any(cell.startswith(("/", "http:", "https:")) for cell in cells[1:]):
            raise _unknown_action(path, line, cells[0])


def _unknown_action(path: Path, line: int, word: str) -> CrawlrankError:
    return bad_row(path, line, f"{word[:80]!r} is no action; a row must be {_FORMS}")
