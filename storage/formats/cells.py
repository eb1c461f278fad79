"""Keeping text from pages as text, in terminals and in spreadsheets."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

# Control characters other than tab and newline, and those that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSAFE_IN_JSON = re.compile(f"{_CONTROLS.pattern[:-1]}\u2028\u2029]")
_FORMULA = re.compile(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-]|\t")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def escape_in_json(text: str) -> str:
    """JSON leaves alone some control characters, and some that readers split lines at."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write_csv(
    file: IO[str], columns: Sequence[str], rows: Iterable[Iterable[Any]], separator: str = ","
) -> int:
    """Returns the number of rows."""
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    count = 0
    for row in rows:
        writer.writerow(map(_inert, row))
        count += 1
    return count


def _inert(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
