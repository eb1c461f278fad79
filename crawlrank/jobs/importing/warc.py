"""Importing WARC files, through the same extraction as a crawl."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
from warcio import ArchiveIterator
from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.limitreader import LimitReader
from warcio.statusandheaders import StatusAndHeadersParserException

from crawlrank.config import limits
from crawlrank.config.errors import CrawlrankError
from crawlrank.config.settings import Settings
from crawlrank.config.statuses import is_success
from crawlrank.crawler.extract.extractor import Capture, Response, read_headers
from crawlrank.crawler.urls import origin_of, parameter_filter, try_resolve
from crawlrank.crawler.workers.captures import read_captures
from crawlrank.storage.codes import State
from crawlrank.storage.crawl.batch import Batch, Content
from crawlrank.storage.database import Connection
from crawlrank.storage.document import Document
from crawlrank.storage.formats.delimited import open_binary
from crawlrank.storage.formats.imports import Nodes, fetch_time

_BATCH_BYTES = 8_000_000
_CHUNKING_OVERHEAD = 6  # with one byte in each chunk


def import_archives(
    db: Connection, nodes: Nodes, paths: Sequence[Path], settings: Settings
) -> Counter[str]:
    """Two passes: the first finds the latest capture of each URL, and the second reads those."""
    clean = parameter_filter(settings)
    counts: Counter[str] = Counter()
    captures = 0
    latest: dict[str, tuple[str, int]] = {}
    for number, record in enumerate(_records(paths)):
        counts["records read"] += 1
        if url := _page_url(record):
            captures += 1
            date = (record.rec_headers["WARC-Date"] or "").partition(".")[0].rstrip("Z") + "Z"
            latest[clean(url)] = max(latest.get(clean(url), ("", 0)), (date, number))
        else:
            counts["dropped as not page responses"] += 1
    wanted = {n: (url, date) for url, (date, n) in latest.items() if date >= fetch_time(db, url)}
    counts["older captures merged"] = captures - len(wanted)
    counts["pages"] = len(wanted)

    def page_of(url: str | None) -> int | None:
        return nodes.name([clean(url)])[0] if url else None

    def content_of(document: Document) -> Content:
        targets = np.array(nodes.name(document.targets.decode().splitlines()), np.int32)
        return Content(document, targets, nodes.name(clean(url) for _, url in document.hreflangs))

    def write(batch: Batch) -> None:
        for state in (State.FETCHED, State.FAILED):
            nodes.write(reached.pop(state, []), state)
        batch.write(db)

    batch = Batch()
    reached: defaultdict[State, list[int]] = defaultdict(list)
    pages = (
        (wanted[number], _capture(record, wanted[number][0], settings.max_bytes))
        for number, record in enumerate(_records(paths))
        if number in wanted
    )
    for (url, date), visit in read_captures(pages, settings):
        counts["unreadable"] += visit.has_failed
        (page,) = nodes.name([url])
        reached[State.FAILED if visit.has_failed else State.FETCHED].append(page)
        batch.outdated.add(page)
        fetch = visit.as_fetch(page, date)._replace(
            redirect_to=page_of(visit.redirect_to), canonical=page_of(visit.canonical)
        )
        batch.add(fetch, content_of(visit.document) if visit.document else None)
        if batch.size > _BATCH_BYTES:
            write(batch)
            batch = Batch()
    write(batch)
    return counts


class _HeadersTooLong(Exception):
    pass


class _Source:
    """The file as warcio sees it, which would read a header of any length into memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self.allowance: float = limits.WARC_HEADER_BYTES
        self._file, self.tell = file, file.tell

    def read(self, size: int) -> bytes:
        self.allowance -= size
        if self.allowance < 0:
            raise _HeadersTooLong
        return self._file.read(size)


def _records(paths: Sequence[Path]) -> Iterator[Any]:
    for path in paths:
        if path.exists() and not path.is_file():
            raise CrawlrankError(f"{path} is not a regular file, and a WARC file is read twice")
        number = 1
        with open_binary(path) as file:
            try:
                source = _Source(file)
                for record in ArchiveIterator(source, arc2warc=True):
                    source.allowance = math.inf
                    yield record
                    while record.raw_stream.read(1 << 20):
                        pass
                    if getattr(record.raw_stream, "limit", 0):
                        raise CrawlrankError(f"{path}, record {number}: the file ends inside it")
                    number, source.allowance = number + 1, limits.WARC_HEADER_BYTES
            except _HeadersTooLong:
                size = f"{limits.WARC_HEADER_BYTES:,} bytes"
                raise CrawlrankError(f"{path}, record {number}: headers of over {size}") from None
            except (ArchiveLoadFailed, StatusAndHeadersParserException, AttributeError):
                raise CrawlrankError(f"{path}, record {number}: not a WARC record") from None


def _page_url(record: Any) -> str | None:
    if record.rec_type != "response" or not record.http_headers:
        return None
    url = try_resolve("about:blank", record.rec_headers["WARC-Target-URI"] or "")
    status = record.http_headers.get_statuscode()
    says_something = status.isdecimal() and status != "304"
    return url if url and says_something and url != f"{origin_of(url)}/robots.txt" else None


def _capture(record: Any, url: str, max_bytes: int) -> Capture:
    """warcio would decompress a whole chunk at once, whatever its size, so that is left to us."""
    headers = read_headers([(k.encode(), v.encode()) for k, v in record.http_headers.headers])
    response = Response(url, int(record.http_headers.get_statuscode()), headers)
    if not is_success(response.status) or not response.is_html():
        return Capture(response, None, is_cut_off=False)
    stream, is_cut_off = record.raw_stream, bool(record.rec_headers["WARC-Truncated"])
    if (response.header("transfer-encoding") or "").lower() == "chunked":
        stream = ChunkedDataReader(LimitReader(stream, _CHUNKING_OVERHEAD * (max_bytes + 100)))
    return Capture(response, stream.read(max_bytes + 1), is_cut_off)
