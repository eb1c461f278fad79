"""Rewriting a response that Chromium reads into one that a strict parser reads. No I/O here.

Invariant: what comes out is one well-formed response and nothing after it. Its body has a length
or is in chunks, so the parser can always tell when it was cut off.
"""

import re
from collections.abc import Callable

HEAD_BYTES = 256 * 1024  # as in Chromium; interim responses count towards it
_CHUNK_LINE_BYTES = 16 * 1024
_JUNK_BEFORE_STATUS = 4
_WITHOUT_BODY = (204, 205, 304)
_LINE_STARTS = b"0123456789abcdefABCDEF\r"  # of a chunk's size, or of the line after its data
_LAST_CHUNK = b"0\r\n\r\n"

_TOKEN = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]++"
_WELL_FORMED = re.compile(
    rb"HTTP/1\.1 ([2-5]\d\d) [ -~]*+\r\n(?:%b:[\t -~\x80-\xff]*+\r\n)*+\r\n" % _TOKEN
)
_DECISIVE = re.compile(
    rb"\n(content-(?:length|type|disposition)|transfer-encoding|location|sec-websocket-key1)"
    rb": ?([^\r]*)"
)
_USUAL_CHUNK, _USUAL_CHUNKS = re.compile(rb"\r\n([1-9A-Fa-f][0-9A-Fa-f]{0,5})\r\n"), 64
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"(?i)http(?:/(\d)[^. ]*\.(\d))?[^ ]* *(\d*)")
_FIELD = re.compile(rb"(%b)[ \t]*:(.*)" % _TOKEN)
_CONTROL = re.compile(rb"[\x00-\x08\n-\x1f\x7f]")
_CHUNK_SIZE = re.compile(rb"0*([0-9A-Fa-f]{1,15}) *(?:;.*)?\r?")
_REWRITTEN = (b"content-length", b"transfer-encoding", b"content-type", b"sec-websocket-key1")

_Fields = dict[bytes, list[bytes]]


class Malformed(ValueError):
    pass


class Framer:
    """For one response. Pass on the pieces that `feed` and `end` return, one by one."""

    def __init__(self) -> None:
        self.has_head = self.is_complete = self.has_surplus = False
        self._step: Callable[[Framer, bytes], list[bytes]] = Framer._head
        self._pending = b""  # of a head or a line
        self._left = HEAD_BYTES  # of the heads, the body, a chunk or the trailers
        self._is_after_chunk = False

    def feed(self, data: bytes) -> list[bytes]:
        return self._step(self, data)

    def end(self) -> list[bytes]:
        """The server has closed the connection in good order."""
        if self._step in (Framer._until_closed, Framer._trailers):
            self._complete(b"")
            return [_LAST_CHUNK]
        if self._step is Framer._head and self._pending.endswith(b"\n"):
            status, head = self._rewrite(self._pending[self._status_line_at(self._pending) :])
            if status >= 300:  # some devices hang up after `Location`
                return [head]
        return []

    def _head(self, data: bytes) -> list[bytes]:
        usual = None if self._pending else _WELL_FORMED.match(data, 0, self._left)
        if usual and self._begin_usual(usual):
            at = usual.end()
            if self._step is Framer._sized:  # head and body go on together, without a copy
                self._left += at
                return self._sized(data)
            if _is_whole_in_usual_chunks(data, at):
                self._complete(b"")
                return [data]
            return [usual[0], *self._chunks(data[at:])]
        searched, data = max(len(self._pending) - 2, 0), self._pending + data
        while end := _END_OF_HEAD.search(data, searched, self._left):
            self._left -= end.end()
            status, head = self._rewrite(data[self._status_line_at(data) : end.start()])
            data, searched, self._pending = data[end.end() :], 0, b""
            if status >= 200:
                return [head, *self.feed(data)]
        if len(data) >= self._left:
            raise Malformed(f"headers larger than {HEAD_BYTES:,} bytes")
        if len(data) >= _JUNK_BEFORE_STATUS + 4:
            self._status_line_at(data)
        self._pending = data
        return []

    def _begin_usual(self, head: re.Match[bytes]) -> bool:
        """Whether a well-formed head can go on as it is."""
        found = _DECISIVE.findall(head[0].lower())
        fields = dict(found)
        length, coding = fields.get(b"content-length"), fields.get(b"transfer-encoding")
        if len(fields) < len(found) or b"sec-websocket-key1" in fields:
            return False
        if int(head[1]) in _WITHOUT_BODY:
            if length is not None or coding is not None or head[1] == b"205":
                return False
            self._begin(Framer._sized, 0)
        elif coding is None and length and length.isdigit() and len(length) < 19:
            self._begin(Framer._sized, int(length))
        elif length is None and coding == b"chunked":
            self._begin(Framer._chunks, 0)
        else:
            return False
        return True

    def _begin(self, step: Callable[["Framer", bytes], list[bytes]], left: int) -> None:
        self._step, self._left, self.has_head = step, left, True

    @staticmethod
    def _status_line_at(data: bytes) -> int:
        if (start := data[: _JUNK_BEFORE_STATUS + 4].lower().find(b"http")) < 0:
            raise Malformed("no status line")
        return start

    def _rewrite(self, head: bytes) -> tuple[int, bytes]:
        """The status and a well-formed head. Unless it is an interim one, the body begins."""
        if 0 in head:
            raise Malformed("a NUL byte in the headers")
        status_line, *lines = re.split(rb"[\r\n]+", head)
        parts = _STATUS_LINE.match(status_line)
        assert parts
        is_modern = parts[1] is not None and parts[1] + parts[2] >= b"11"
        status = int(parts[3].lstrip(b"0")[:4] or 0) if parts[3] else 200
        if not 100 <= status <= 999 or status == 101:
            raise Malformed("a status that answers no request for a page")
        if status < 200:
            return status, b""
        fields = _read_fields(lines)
        _only_value(fields.get(b"location", []), "Location")
        _only_value(fields.get(b"content-disposition", []), "Content-Disposition")
        lines = [b"HTTP/1.%d %d " % (is_modern, status)]
        for name, values in fields.items():
            lines += [b"%b: %b" % (name, value) for value in values if name not in _REWRITTEN]
        if content_type := _content_type(fields.get(b"content-type", [])):
            lines.append(b"content-type: " + content_type)
        lines += self._choose_framing(status, is_modern, fields)
        return status, b"\r\n".join([*lines, b"", b""])

    def _choose_framing(self, status: int, is_modern: bool, fields: _Fields) -> list[bytes]:
        is_chunked = is_modern and b"chunked" in _items(fields.get(b"transfer-encoding", []))
        lengths = [] if is_chunked else _items(fields.get(b"content-length", []))
        length = b"0" if status in _WITHOUT_BODY else _only_value(lengths, "Content-Length")
        if length.isdigit() and len(digits := length.lstrip(b"0") or b"0") < 19:
            self._begin(Framer._sized, int(digits))
            return [b"content-length: " + digits]
        self._begin(Framer._chunks if is_chunked else Framer._until_closed, 0)
        return [b"transfer-encoding: chunked"]

    def _sized(self, data: bytes) -> list[bytes]:
        if len(data) < self._left:
            self._left -= len(data)
            return [data]
        self._complete(data[self._left :])
        return [data[: self._left]]

    def _until_closed(self, data: bytes) -> list[bytes]:
        return _as_chunk([data])

    def _chunks(self, data: bytes) -> list[bytes]:
        data, at, parts = self._pending + data, 0, []
        while True:
            if self._left:
                parts.append(part := memoryview(data)[at : at + self._left])
                at, self._left = at + len(part), self._left - len(part)
            if (end := data.find(b"\n", at)) < 0:
                self._pending = data[at:]
                if len(self._pending) > _CHUNK_LINE_BYTES or self._pending[:1] not in _LINE_STARTS:
                    raise Malformed("a chunk without a size")
                return _as_chunk(parts)
            line, at = data[at:end], end + 1
            if self._is_after_chunk:
                if line not in (b"\r", b""):
                    raise Malformed("a chunk longer than its size")
                self._is_after_chunk = False
            elif not (size := _CHUNK_SIZE.fullmatch(line)):
                raise Malformed("a chunk without a size")
            else:
                self._left, self._is_after_chunk = int(size[1], 16), True
                if not self._left:
                    self._pending = b""
                    self._begin(Framer._trailers, HEAD_BYTES)
                    return _as_chunk(parts) + self._trailers(data[end:])

    def _trailers(self, data: bytes) -> list[bytes]:
        data = self._pending + data
        if end := _END_OF_HEAD.search(data):
            self._complete(data[end.end() :])
            return [_LAST_CHUNK]
        self._pending, self._left = data[-2:], self._left - len(data)
        if self._left < 0:
            raise Malformed(f"trailers larger than {HEAD_BYTES:,} bytes")
        return []

    def _complete(self, surplus: bytes) -> None:
        self._step, self.is_complete, self.has_surplus = Framer._surplus, True, bool(surplus)

    def _surplus(self, data: bytes) -> list[bytes]:
        self.has_surplus = True
        return []


def _is_whole_in_usual_chunks(data: bytes, at: int) -> bool:
    """Only for a short response, as the parser may pause in a long one and miss its end."""
    at -= len(b"\r\n")
    for _ in range(_USUAL_CHUNKS if len(data) <= HEAD_BYTES else 0):
        if not (size := _USUAL_CHUNK.match(data, at)):
            break
        at = size.end() + int(size[1], 16)
    return data.endswith(b"\r\n" + _LAST_CHUNK) and at + 2 + len(_LAST_CHUNK) == len(data)


def _as_chunk(parts: list[bytes] | list[memoryview]) -> list[bytes]:
    size = sum(map(len, parts))
    return [b"".join([b"%x\r\n" % size, *parts, b"\r\n"])] if size else []


def _read_fields(lines: list[bytes]) -> _Fields:
    """Folded lines are joined, and lines that are no header are left out."""
    fields: _Fields = {}
    values: list[bytes] = []  # of the line above
    for line in lines:
        if values and line.startswith((b" ", b"\t")):
            values[-1] = (values[-1] + b" " + _field_value(line)).strip()
        elif field := _FIELD.match(line):
            values = fields.setdefault(field[1].lower(), [])
            values.append(_field_value(field[2]))
        else:
            values = []
    return fields


def _field_value(written: bytes) -> bytes:
    return _CONTROL.sub(lambda byte: b"%%%02X" % ord(byte[0]), written.strip(b" \t"))


def _items(values: list[bytes]) -> list[bytes]:
    return [item.strip().lower() for value in values for item in value.split(b",")]


def _only_value(values: list[bytes], name: str) -> bytes:
    if len(set(values)) > 1:
        raise Malformed(f"different values of {name}")
    return values[0] if values else b""


def _content_type(values: list[bytes]) -> bytes:
    """The last that names a type counts, with the charset of an earlier one of that type."""
    chosen = b""
    for value in values:
        media_type = value.partition(b";")[0].strip().lower()
        adds_nothing = chosen.lower().startswith(media_type) and b"charset" not in value.lower()
        if not chosen or (b"/" in media_type and media_type != b"*/*" and not adds_nothing):
            chosen = value
    return chosen
