"""Keeping text from pages as text, in terminals and in spreadsheets."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

# Control characters other than tab and newline, and those that reverse the direction of text.
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+@\uff1d\uff0b\uff0d\uff20-]|\t")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def printable(text: str) -> str:
    return CONTROLS.sub("\ufffd", text)


def write_csv(
    file: IO[str], columns: Sequence[str], rows: Iterable[Iterable[Any]], separator: str = ","
) -> None:
    writer = csv.writer(file, delimiter=separator, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.hex()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
