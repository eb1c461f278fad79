"""The output flags that every listing takes, and the one writer behind them."""

import functools
import json
import math
import shutil
import sys
from collections.abc import Callable
from typing import Any

import click

from crawlrank.storage.cells import escape_in_json, printable, write_csv
from crawlrank.storage.reports import Listing, Row

_FORMATS = {
    "json": "A JSON array of objects.",
    "nl": "One JSON object a line.",
    "csv": "Comma-separated values.",
    "tsv": "Tab-separated values.",
}
_NEVER_CUT = ("url", "source", "target", "duplicate_of", "folder", "name", "value")
_NARROWEST_CUT = 20


def listing(default_rows: int | str) -> Callable[[Callable[..., Listing]], Callable[..., None]]:
    """Makes a command of a function that takes `n` and returns rows.

    A default in words is left to the function, which gets None.
    """

    def decorate(function: Callable[..., Listing]) -> Callable[..., None]:
        @functools.wraps(function)
        def command(**arguments: Any) -> None:
            chosen = [name for name in _FORMATS if arguments.pop(name)]
            if len(chosen) > 1:
                raise click.UsageError(f"choose one of --{' and --'.join(chosen)}")
            _write(function(**arguments), chosen[0] if chosen else "table")

        for name, text in reversed(_FORMATS.items()):
            click.option(f"--{name}", is_flag=True, help=text)(command)
        rows_help = f"Rows to print, 0 for all.  [default: {default_rows}]"
        default = default_rows if isinstance(default_rows, int) else None
        return click.option("-n", type=int, default=default, metavar="N", help=rows_help)(command)

    return decorate


def _write(rows: Listing, form: str) -> None:
    if form == "json":
        print("[" + ",\n ".join(map(_as_json, rows)) + "]")
    elif form == "nl":
        sys.stdout.writelines(_as_json(row) + "\n" for row in rows)
    elif form == "table":
        _write_table(rows)
    else:
        cells = (row.values() for row in rows)
        write_csv(sys.stdout, rows.columns, cells, "," if form == "csv" else "\t")


def _as_json(row: Row) -> str:
    finite = {key: None if value in (math.inf, -math.inf) else value for key, value in row.items()}
    return escape_in_json(json.dumps(finite, ensure_ascii=False, default=bytes.hex))


def _write_table(rows: Listing) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [[_cell(value) for value in row] for row in (rows.columns, *map(dict.values, rows))]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if sys.stdout.isatty():
        excess = sum(widths) + 2 * len(widths) - 2 - shutil.get_terminal_size().columns
        for index in sorted(range(len(widths)), key=lambda index: -widths[index]):
            if rows.columns[index] not in _NEVER_CUT:
                cut = max(0, min(excess, widths[index] - _NARROWEST_CUT))
                widths[index] -= cut
                excess -= cut
    is_numeric = [all(not isinstance(row[name], str) for row in rows) for name in rows.columns]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = []
        for cell, width, right in zip(line, widths, is_numeric, strict=True):
            room = width - cell_len(cell)
            cell = cell if room >= 0 else set_cell_size(cell, width - 1) + "…"
            cells.append(" " * room + cell if right else cell + " " * room)
        print("  ".join(cells).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    text = value.hex() if isinstance(value, bytes) else "" if value is None else str(value)
    return printable(" ".join(text.split()))
