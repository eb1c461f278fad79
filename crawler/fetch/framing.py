"""Reading a response's head and body from its bytes, as Chromium does. No I/O here."""

import re
from collections.abc import Callable

HEAD_BYTES = 256 * 1024  # as in Chromium; interim responses count towards it
_CHUNK_LINE_BYTES = 16 * 1024
_JUNK_BEFORE_STATUS = 4
_WITHOUT_BODY = (204, 205, 304)
_LINE_STARTS = b"0123456789abcdefABCDEF\r"  # of a chunk's size, or of the line after its data

_TOKEN = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]++"
_WELL_FORMED = re.compile(
    rb"HTTP/1\.1 ([2-5]\d\d) [ -~]*+\r\n(?:%b:[\t -~\x80-\xff]*+(?<![ \t])\r\n)*+\r\n" % _TOKEN
)
_DECISIVE = re.compile(
    rb"\n(content-(?:length|type|disposition)|transfer-encoding|location|connection)"
    rb": ?([^\r]*)"
)
_USUAL_FIELD = re.compile(rb"\n([^:\r]+):[ \t]*([^\r]*)")
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"(?i)http(?:/(\d)[^. ]*\.(\d))?[^ ]* *(\d*)")
_FIELD = re.compile(rb"(%b)[ \t]*:(.*)" % _TOKEN)
_CONTROL = re.compile(rb"[\x00-\x08\n-\x1f\x7f]")
_CHUNK_SIZE = re.compile(rb"0*([0-9A-Fa-f]{1,15}) *(?:;.*)?\r?")
_REWRITTEN = (b"content-length", b"transfer-encoding", b"content-type")

_Fields = dict[bytes, list[bytes]]


class Malformed(ValueError):
    pass


class Framer:
    """For one response. `feed` returns what it has found of its body."""

    def __init__(self) -> None:
        self.has_head = self.is_complete = self.has_surplus = False
        self.status, self.keeps_alive = 0, False
        self.fields: list[tuple[bytes, bytes]] = []
        self._step: Callable[[Framer, bytes], bytes] = Framer._head
        self._pending = b""  # of a head or a line
        self._left = HEAD_BYTES  # of the heads, the body, a chunk or the trailers
        self._is_after_chunk = False

    def feed(self, data: bytes) -> bytes:
        return self._step(self, data)

    def end(self) -> None:
        """The server has closed the connection in good order."""
        if self._step in (Framer._until_closed, Framer._trailers):
            self._complete(b"")
        elif self._step is Framer._head and self._pending.endswith(b"\n"):
            self._read_head(self._pending[self._status_line_at(self._pending) :])
            self.has_head = self.status >= 300  # some devices hang up after `Location`

    def _head(self, data: bytes) -> bytes:
        usual = None if self._pending else _WELL_FORMED.match(data, 0, self._left)
        if usual and self._begin_usual(usual):
            return self.feed(data[usual.end() :])
        searched, data = max(len(self._pending) - 2, 0), self._pending + data
        while end := _END_OF_HEAD.search(data, searched, self._left):
            self._left -= end.end()
            self._read_head(data[self._status_line_at(data) : end.start()])
            data, searched, self._pending = data[end.end() :], 0, b""
            if self.has_head:
                return self.feed(data)
        if len(data) >= self._left:
            raise Malformed(f"headers larger than {HEAD_BYTES:,} bytes")
        if len(data) >= _JUNK_BEFORE_STATUS + 4:
            self._status_line_at(data)
        self._pending = data
        return b""

    def _begin_usual(self, head: re.Match[bytes]) -> bool:
        """Whether a well-formed head can be taken as it is."""
        found = _DECISIVE.findall(head[0].lower())
        fields = dict(found)
        length, coding = fields.get(b"content-length"), fields.get(b"transfer-encoding")
        if len(fields) < len(found) or int(head[1]) in _WITHOUT_BODY:
            return False
        if coding is None and length and length.isdigit() and len(length) < 19:
            self._begin(Framer._sized, int(length))
        elif length is None and coding == b"chunked":
            self._begin(Framer._chunks, 0)
        else:
            return False
        self.status, self.fields = int(head[1]), _USUAL_FIELD.findall(head[0])
        self.keeps_alive = b"close" not in fields.get(b"connection", b"")
        return True

    def _begin(self, step: Callable[["Framer", bytes], bytes], left: int) -> None:
        self._step, self._left, self.has_head = step, left, True

    @staticmethod
    def _status_line_at(data: bytes) -> int:
        if (start := data[: _JUNK_BEFORE_STATUS + 4].lower().find(b"http")) < 0:
            raise Malformed("no status line")
        return start

    def _read_head(self, head: bytes) -> None:
        """Unless it is an interim one, the body begins."""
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
            return
        fields = _read_fields(lines)
        _only_value(fields.get(b"location", []), "Location")
        _only_value(fields.get(b"content-disposition", []), "Content-Disposition")
        for name, values in fields.items():
            self.fields += [(name, value) for value in values if name not in _REWRITTEN]
        if content_type := _content_type(fields.get(b"content-type", [])):
            self.fields.append((b"content-type", content_type))
        wishes = _items(fields.get(b"connection", []))
        self.keeps_alive = b"close" not in wishes and (is_modern or b"keep-alive" in wishes)
        self._choose_framing(status, is_modern, fields)
        self.status = status

    def _choose_framing(self, status: int, is_modern: bool, fields: _Fields) -> None:
        is_chunked = is_modern and b"chunked" in _items(fields.get(b"transfer-encoding", []))
        lengths = [] if is_chunked else _items(fields.get(b"content-length", []))
        length = b"0" if status in _WITHOUT_BODY else _only_value(lengths, "Content-Length")
        if length.isdigit() and len(digits := length.lstrip(b"0") or b"0") < 19:
            self._begin(Framer._sized, int(digits))
            self.fields.append((b"content-length", digits))
        else:
            self._begin(Framer._chunks if is_chunked else Framer._until_closed, 0)

    def _sized(self, data: bytes) -> bytes:
        if len(data) < self._left:
            self._left -= len(data)
            return data
        self._complete(data[self._left :])
        return data[: self._left]

    def _until_closed(self, data: bytes) -> bytes:
        return data

    def _chunks(self, data: bytes) -> bytes:
        data, at = self._pending + data, 0
        parts: list[memoryview] = []
        while True:
            if self._left:
                parts.append(part := memoryview(data)[at : at + self._left])
                at, self._left = at + len(part), self._left - len(part)
            if (end := data.find(b"\n", at)) < 0:
                self._pending = data[at:]
                if len(self._pending) > _CHUNK_LINE_BYTES or self._pending[:1] not in _LINE_STARTS:
                    raise Malformed("a chunk without a size")
                return b"".join(parts)  # a view would keep all that was read in memory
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
                    return b"".join(parts) + self._trailers(data[end:])

    def _trailers(self, data: bytes) -> bytes:
        data = self._pending + data
        if end := _END_OF_HEAD.search(data):
            self._complete(data[end.end() :])
            return b""
        self._pending, self._left = data[-2:], self._left - len(data)
        if self._left < 0:
            raise Malformed(f"trailers larger than {HEAD_BYTES:,} bytes")
        return b""

    def _complete(self, surplus: bytes) -> None:
        self._step, self.is_complete, self.has_surplus = Framer._surplus, True, bool(surplus)

    def _surplus(self, data: bytes) -> bytes:
        self.has_surplus = True
        return b""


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
