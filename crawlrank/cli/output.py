"""The output flags that every listing takes, and the one writer behind them."""

import functools
import json
import math
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import Any

import click

from crawlrank.storage.formats.cells import escape_in_json, printable, write_csv
from crawlrank.storage.queries.listing import Listing
from crawlrank.storage.queries.user_queries import Rows

_FORMATS = {
    "json": "A JSON array of objects.",
    "nl": "One JSON object a line.",
    "csv": "Comma-separated values.",
    "tsv": "Tab-separated values.",
}
_NEVER_CUT = ("url", "source", "target", "duplicate_of", "folder", "name", "value")
_NARROWEST_CUT = 20
# A table's columns are as wide as its first rows need.
_MEASURED_ROWS, _MEASURED_CHARACTERS = 10_000, 10_000_000

Lister = Callable[..., Listing | AbstractContextManager[Rows]]


def listing(default_rows: int | str) -> Callable[[Lister], Callable[..., None]]:
    """Makes a command of a function that takes `n` and returns rows.

    A default in words is left to the function, which gets None.
    """

    def decorate(function: Lister) -> Callable[..., None]:
        @functools.wraps(function)
        def command(**arguments: Any) -> None:
            chosen = [name for name in _FORMATS if arguments.pop(name)]
            if len(chosen) > 1:
                raise click.UsageError(f"choose one of --{' and --'.join(chosen)}")
            result = function(**arguments)
            if isinstance(result, Listing):
                cells = (tuple(row.values()) for row in result)
                result = nullcontext(Rows(result.columns, cells))
            with result as rows:
                _write(rows, chosen[0] if chosen else "table")

        for name, text in reversed(_FORMATS.items()):
            click.option(f"--{name}", is_flag=True, help=text)(command)
        rows_help = f"Rows to print, 0 for all.  [default: {default_rows}]"
        default = default_rows if isinstance(default_rows, int) else None
        return click.option("-n", type=int, default=default, metavar="N", help=rows_help)(command)

    return decorate


def _write(rows: Rows, form: str) -> None:
    objects = (_as_json(zip(rows.columns, cells, strict=True)) for cells in rows.cells)
    if form == "json":
        sys.stdout.write("[" + next(objects, ""))
        sys.stdout.writelines(f",\n {text}" for text in objects)
        print("]")
    elif form == "nl":
        sys.stdout.writelines(f"{text}\n" for text in objects)
    elif form == "table":
        _write_table(rows)
    else:
        write_csv(sys.stdout, *rows, "," if form == "csv" else "\t")


def _as_json(row: Iterable[tuple[str, Any]]) -> str:
    finite = {key: None if value in (math.inf, -math.inf) else value for key, value in row}
    return escape_in_json(json.dumps(finite, ensure_ascii=False, default=bytes.hex))


def _write_table(rows: Rows) -> None:
    from rich.cells import cell_len, set_cell_size

    lines, size = [list(map(_cell, rows.columns))], 0
    is_numeric = [True] * len(rows.columns)
    for row in islice(rows.cells, _MEASURED_ROWS):
        lines.append(list(map(_cell, row)))
        is_numeric = [so and not isinstance(v, str) for so, v in zip(is_numeric, row, strict=True)]
        if (size := size + sum(map(len, lines[-1]))) > _MEASURED_CHARACTERS:
            break
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    is_cut = [False] * len(widths)
    if sys.stdout.isatty():
        excess = sum(widths) + 2 * len(widths) - 2 - shutil.get_terminal_size().columns
        for index in sorted(range(len(widths)), key=lambda index: -widths[index]):
            if rows.columns[index] not in _NEVER_CUT:
                cut = max(0, min(excess, widths[index] - _NARROWEST_CUT))
                widths[index] -= cut
                excess -= cut
                is_cut[index] = cut > 0
    lines.insert(1, ["-" * width for width in widths])
    for line in chain(lines, (map(_cell, row) for row in rows.cells)):
        cells = []
        for cell, width, right, may_cut in zip(line, widths, is_numeric, is_cut, strict=True):
            room = width - cell_len(cell)
            cell = set_cell_size(cell, width - 1) + "…" if room < 0 and may_cut else cell
            cells.append(" " * room + cell if right else cell + " " * room)
        print("  ".join(cells).rstrip())


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    text = value.hex() if isinstance(value, bytes) else "" if value is None else str(value)
    return printable(" ".join(text.split()))
