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
from typing import IO, Any, Literal, cast

from crawlrank.config.errors import CrawlrankError
from crawlrank.storage.formats.blocks import ROWS_PER_BLOCK, Block, NumberedRow, blocks_of

_SEPARATORS = "\t;,| "  # in order of preference
_SAMPLED_LINES, _CHARACTERS_PER_READ = 500, 2**16
_COMMENT_MARKS = "#%`"
_COMMENT, _SPACED_COMMENT = re.compile(r"#|%[\s%]|```"), re.compile(r"#[\s#]|%[\s%]")
_HASHTAG = re.compile(r'[\t;,|]"?#\w')
_PLAIN_QUOTES = re.compile(r'(?m)(^|\t)"[^"\t\n]*"[^"\t\r\n]')  # as in `"Weird Al" Yankovic`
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
        raise _not_utf8(path) from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or f"the gzip data is damaged ({error})"
        raise CrawlrankError(f"cannot read {path}: {cause}") from None


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_binary(path) as file:
        yield io.TextIOWrapper(file, encoding="utf-8-sig", newline="")


class Rows:
    """The rows that are neither empty nor comments, with their line numbers and cells trimmed.

    The separator is the one that splits most lines. In what may be a plain list of URLs, a line
    that reads as one URL is not split, since a path may hold a comma.
    """

    def __init__(self, path: Path, file: IO[str], may_be_list: bool = False) -> None:
        sample = list(islice(file, _SAMPLED_LINES))
        if any("\0" in line for line in sample):
            raise _not_utf8(path)
        self.first_line = sample[0] if sample else ""
        self.comments = 0
        self._path, self._lines_read = path, 0
        # `#python` is a label in a file that has such labels in other columns.
        self._is_comment = (_SPACED_COMMENT if _HASHTAG.search("".join(sample)) else _COMMENT).match
        if hint := re.fullmatch(r'(?i)"?sep=(.)"?\s*', self.first_line):
            sample[0], self._separator = "\n", hint[1]
        else:
            lines = [line.strip("\r\n ") for line in sample if not self._is_comment(line)]
            self._separator = _separator([s for s in lines if s.strip(_SEPARATORS)], may_be_list)
        self._has_plain_quotes = self._separator == "\t" and _PLAIN_QUOTES.search("".join(sample))
        pieces = iter(lambda: file.read(_CHARACTERS_PER_READ) + file.readline(), "")
        self._lines = chain(
            self._uncommented(sample), chain.from_iterable(map(self._split, pieces))
        )

    def __iter__(self) -> Iterator[NumberedRow]:
        return (row for block in self.blocks() for row in block.rows())

    def blocks(self) -> Iterator[Block]:
        while lines := list(islice(self._lines, ROWS_PER_BLOCK)):
            if columns := self._columns_if_regular(lines):
                first, self._lines_read = self._lines_read + 1, self._lines_read + len(lines)
                yield Block(range(first, self._lines_read + 1), columns)
            else:
                yield from blocks_of(self._rows_starting_in(lines))

    def _columns_if_regular(self, lines: list[str]) -> list[list[str]] | None:
        """If each line is one row, none is empty, and all have one width."""
        try:
            *rows, after = self._reader([*lines, "\n"])  # an open quotation would swallow that
            columns = [list(map(str.strip, column)) for column in zip(*rows, strict=True)]
        except (csv.Error, ValueError):
            return None
        return columns if len(rows) == len(lines) and not after and any(map(all, columns)) else None

    def _rows_starting_in(self, lines: list[str]) -> Iterator[NumberedRow]:
        reader = self._reader(chain(lines, self._lines, ["\n"] * (_LINES_IN_A_ROW + 1)))
        before = self._lines_read
        while (line := self._lines_read) < before + len(lines):
            try:
                cells = [cell.strip() for cell in next(reader)]
            except csv.Error as error:
                cause = f"a quotation mark is not closed ({error})"
                raise bad_row(self._path, line + 1, cause) from None
            self._lines_read = before + reader.line_num
            if self._lines_read - line > _LINES_IN_A_ROW:
                raise bad_row(self._path, line + 1, "a quotation mark is not closed")
            if any(cells):
                yield self._lines_read, cells

    def _reader(self, lines: Iterable[str]) -> Any:
        quoting: Literal[0, 3] = csv.QUOTE_NONE if self._has_plain_quotes else csv.QUOTE_MINIMAL
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, quoting=quoting)

    def _split(self, text: str) -> Iterable[str]:
        lines = io.StringIO(text, newline="")
        is_plain = self._separator != " " and not any(mark in text for mark in _COMMENT_MARKS)
        return lines if is_plain else self._uncommented(lines)

    def _uncommented(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            if line[0] in _COMMENT_MARKS and self._is_comment(line):
                self.comments += 1
                yield "\n"
            else:
                yield line.strip().replace("\t", " ") + "\n" if self._separator == " " else line


def all_rows(path: Path, *, may_be_list: bool = False) -> list[NumberedRow]:
    with open_text(path) as file:
        return list(Rows(path, file, may_be_list))


def bad_row(path: Path, line: int, cause: str) -> CrawlrankError:
    return CrawlrankError(f"{path}, line {line}: {cause}")


def _not_utf8(path: Path) -> CrawlrankError:
    return CrawlrankError(f"{path} is not UTF-8 text: save it as UTF-8 (CSV UTF-8)")


def _separator(lines: list[str], may_be_list: bool) -> str:
    def lines_split(separator: str, among: list[str]) -> int:
        rows = (csv.reader([line[:10_000]], delimiter=separator) for line in among)
        return sum(len(next(row)) > 1 for row in rows)

    counts = {separator: lines_split(separator, lines) for separator in _SEPARATORS}
    if may_be_list:
        # Only a header, or a row that is plainly more than a URL, shows that it is a table.
        telling = [line for line in lines if not _ONE_URL.fullmatch(line)]
        fitting = (s for s in _SEPARATORS[:-1] if 2 * counts[s] > len(lines))
        return next((s for s in fitting if lines_split(s, telling)), "\t")
    # A title has spaces, and labels may, so a space must split far more lines than any other.
    counts[" "] //= 2 if any(counts[s] for s in _SEPARATORS[:-1]) else 1
    most = max(counts.values())
    return next(s for s in _SEPARATORS if counts[s] >= most - min(3, most // 3))
