"""Keeping responses in a WARC file."""

import fcntl
import io
import os
from pathlib import Path

from crawlrank.config.errors import CrawlrankError
from crawlrank.crawler.extract.extractor import Response

_SECRET = ("cookie", "auth", "token", "api-key", "apikey", "secret", "session")
# The body is stored as it was decoded, so these would be untrue.
_ABOUT_THE_TRANSFER = ("content-encoding", "transfer-encoding", "content-length")


class WarcFile:
    """All workers append to the one file, a whole record at a time."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def append(self, response: Response, body: bytes | None) -> None:
        record = _record(response, body, compress=self._path.suffix.lower() == ".gz")
        try:
            with self._path.open("ab", buffering=0) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                end = file.seek(0, os.SEEK_END)
                if file.write(record) < len(record):
                    file.truncate(end)
                    raise CrawlrankError(f"cannot write {self._path}: the disk is full")
        except OSError as error:
            raise CrawlrankError(f"cannot write {self._path}: {error.strerror}") from None


def _record(response: Response, body: bytes | None, *, compress: bool) -> bytes:
    from http.client import responses

    from warcio import StatusAndHeaders, WARCWriter

    headers = [
        (name, value)
        for name, values in response.headers.items()
        for value in values
        if name not in _ABOUT_THE_TRANSFER and not any(word in name for word in _SECRET)
    ]
    headers.append(("content-length", str(len(body or b""))))
    status = f"{response.status} {responses.get(response.status, 'Unknown')}"
    output = io.BytesIO()
    writer = WARCWriter(output, gzip=compress)
    record = writer.create_warc_record(
        response.url,
        "response",
        payload=io.BytesIO(body or b""),
        length=len(body or b""),
        http_headers=StatusAndHeaders(status, headers, protocol="HTTP/1.1"),
        warc_headers_dict={"WARC-Truncated": "unspecified"} if body is None else {},
    )
    writer.write_record(record)
    return output.getvalue()
