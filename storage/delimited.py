"""Tables in text files, as people and spreadsheets save them."""

import csv
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from crawlrank.config.errors import CrawlrankError

NumberedRow = tuple[int, list[str]]

_SEPARATORS = "\t;,| "  # in order of preference
_SAMPLED_LINES = 500
_LINES_IN_A_ROW = 20  # more means a stray quotation mark; blank lines at the end show up a late one
_ONE_URL = re.compile(r"(?!.*[,;|]https?:)https?://[^/,;|\s]+/\S*(?<![,;|])")


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """A file, gzipped or not; `-` is standard input. Errors while reading it are explained."""
    try:
        with ExitStack() as stack:
            source = sys.stdin.fileno() if str(path) == "-" else path
            file = stack.enter_context(open(source, "rb", closefd=source is path))
            is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzipped else file
    except UnicodeDecodeError:
        raise CrawlrankError(f"{path} is not UTF-8 text: save it as UTF-8 (CSV UTF-8)") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"
        raise CrawlrankError(f"cannot read {path}: {cause}") from None


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_binary(path) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig", newline="")


@contextmanager
def read_rows(path: Path, *, may_be_list: bool = False) -> Iterator[Iterator[NumberedRow]]:
    """The rows that are neither empty nor comments, with their line numbers and cells trimmed.

    The separator is the one that splits most lines. In what `may_be_list` of URLs, a line that
    reads as one URL is not split, since a path may hold a comma.
    """
    with open_text(path) as file:
        sample = list(islice(file, _SAMPLED_LINES))
        if any("\0" in line for line in sample):
            raise CrawlrankError(f"{path} is not UTF-8 text: save it as UTF-8 (CSV UTF-8)")
        if sample and (hint := re.fullmatch(r'(?i)"?sep=(.)"?\s*', sample[0])):
            sample[0], separator = "\n", hint[1]
        else:
            separator = _separator(sample, may_be_list)
        yield _rows(path, chain(sample, file), separator)


def bad_row(path: Path, line: int, cause: str) -> CrawlrankError:
    return CrawlrankError(f"{path}, line {line}: {cause}")


def header_word(cell: str) -> str:
    return re.sub(r"[\W_]+", "", cell).lower()


def _separator(sample: list[str], may_be_list: bool) -> str:
    lines = [line.strip("\r\n ") for line in map(_blank_if_comment, sample)]
    lines = [line for line in lines if line.strip(_SEPARATORS)]
    splittable = [line for line in lines if not (may_be_list and _ONE_URL.fullmatch(line))]

    def lines_split(separator: str) -> int:
        rows = (csv.reader([line[:10_000]], delimiter=separator) for line in splittable)
        return sum(len(next(row)) > 1 for row in rows)

    counts = {separator: lines_split(separator) for separator in _SEPARATORS}
    if may_be_list:
        return next((s for s in _SEPARATORS[:-1] if 2 * counts[s] > len(lines)), "\t")
    # A title has spaces, and labels may, so a space must split far more lines than any other.
    counts[" "] //= 2 if any(counts[s] for s in _SEPARATORS[:-1]) else 1
    most = max(counts.values())
    return next(s for s in _SEPARATORS if counts[s] >= most - min(3, most // 3))


def _rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    lines = chain(map(_blank_if_comment, lines), ["\n"] * (_LINES_IN_A_ROW + 1))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 0
    try:
        for cells in reader:
            if reader.line_num - line > _LINES_IN_A_ROW:
                raise bad_row(path, line + 1, "a quotation mark is not closed")
            line = reader.line_num
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise bad_row(path, line + 1, f"a quotation mark is not closed ({error})") from None


def _blank_if_comment(line: str) -> str:
    return "\n" if line[0] == "#" or line.startswith(("% ", "%%", "%\n")) else line
