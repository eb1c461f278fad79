"""Undoing `Content-Encoding` as Chromium does, a bounded piece at a time. No I/O happens here.

What follows the end of a stream is ignored. Unlike Chromium, a stream without its end is an error.
"""

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

GZIP_MAGIC = b"\x1f\x8b"
ACCEPTED = "gzip, deflate, br, zstd"

_PIECE = 256 * 1024
_MOST_CODINGS = 10
_MOST_FRAMES = 10_000  # or gzip members; each costs time, however little it holds
_GZIP_HEADER_BYTES = 128 * 1024
_HEADER_CRC, _EXTRA, _NAME, _COMMENT = 2, 4, 8, 16
_BROTLI_REPLAY_BYTES = 1024 * 1024
_ZSTD_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 23}  # RFC 9659


class BadCoding(ValueError):
    pass


class CutShort(ValueError):
    pass


class TooLarge(ValueError):
    pass


class _Coding:
    has_ended = False  # no more data can belong to it
    _frames = 1

    @property
    def is_whole(self) -> bool:
        return self.has_ended

    def feed(self, data: bytes) -> Iterator[bytes]:
        raise NotImplementedError

    def _count_frame(self) -> None:
        self._frames += 1
        if self._frames > _MOST_FRAMES:
            raise BadCoding


class Decoder:
    """Call `decode`; or `feed` it the body, use up each result, and call `finish`.

    The caller counts what `feed` gives. `limit` bounds what passes between stacked codings.
    """

    def __init__(self, codings: Sequence[_Coding], limit: int) -> None:
        self._codings, self._limit = codings, limit
        self._passed = [0] * len(codings)

    @property
    def has_ended(self) -> bool:
        """Whether all of the content has come out, whatever else the body holds."""
        return self._codings[-1].has_ended

    def feed(self, data: bytes, stage: int = 0) -> Iterator[bytes]:
        coding = self._codings[stage]
        try:
            for piece in () if coding.has_ended else coding.feed(data):
                if coding is self._codings[-1]:
                    yield piece
                    continue
                self._passed[stage] += len(piece)
                if self._passed[stage] > self._limit + _PIECE:
                    raise TooLarge
                yield from self.feed(piece, stage + 1)
        except (zlib.error, brotli.error, zstd.ZstdError) as error:
            raise BadCoding from error

    def finish(self) -> None:
        if not (self.has_ended or all(coding.is_whole for coding in self._codings)):
            raise CutShort

    def decode(self, body: bytes) -> bytes:
        """A whole body at once. Here the limit holds for the result as well."""
        pieces, size = [], 0
        for piece in self.feed(body):
            pieces.append(piece)
            if (size := size + len(piece)) > self._limit:
                raise TooLarge
        self.finish()
        return b"".join(pieces)


def decoder_for(content_encodings: Iterable[str], limit: int) -> Decoder | None:
    """None if the body is to be read as it is, which an unknown coding also means."""
    names = [name.strip() for value in content_encodings for name in value.lower().split(",")]
    names = [name for name in names if name and name != "identity"]
    if not names or not all(name in _CODINGS for name in names):
        return None
    if len(names) > _MOST_CODINGS:
        raise BadCoding
    return Decoder([_CODINGS[name]() for name in reversed(names)], limit)


def gzip_file_decoder() -> Decoder:
    """A `.gz` file is all of its members, where a browser reads only the first."""
    return Decoder([_GzipFile()], 0)


class _Deflate(_Coding):
    """With zlib's wrapper or without. The checksum may be missing."""

    def __init__(self) -> None:
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        self._start: bytes | None = b""  # None once the header is behind us
        self._checksum: int | None = None
        self.rest = b""

    @property
    def is_whole(self) -> bool:
        return self._inflater.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self._start is not None:
            data = self._start = self._start + data
            if (size := self._header_size(data)) is None:
                return
            data, self._start = data[size:], None
        inflater = self._inflater
        while not inflater.eof:
            piece = inflater.decompress(data, _PIECE)
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            if piece:
                if self._checksum is not None:
                    self._checksum = zlib.adler32(piece, self._checksum)
                yield piece
            elif not inflater.eof:
                return
        self.rest += data
        self.has_ended = self._checksum is None or len(self.rest) >= 4
        if self.has_ended and self._checksum not in (None, int.from_bytes(self.rest[:4])):
            raise BadCoding

    def _header_size(self, start: bytes) -> int | None:
        """None until it is all there."""
        if len(start) < 2:
            return None
        if start[0] & 0x8F != 8 or int.from_bytes(start[:2]) % 31:
            return 0
        self._checksum = zlib.adler32(b"")
        return 2


class _Gzip(_Deflate):
    """The header is read here, because zlib would insist on the trailer that browsers ignore."""

    def _header_size(self, start: bytes) -> int | None:
        if not (GZIP_MAGIC + b"\x08").startswith(start[:3]):
            raise BadCoding
        flags, size = start[3] if len(start) > 3 else 0, 10
        if flags & _EXTRA:
            size += 2 + int.from_bytes(start[size : size + 2], "little")
        for text in (_NAME, _COMMENT):
            if flags & text:
                size = start.find(0, size) + 1 or len(start) + 1
        size += flags & _HEADER_CRC
        if size > _GZIP_HEADER_BYTES:
            raise BadCoding
        return size if size <= len(start) else None


class _GzipFile(_Coding):
    def __init__(self) -> None:
        self._member = _Gzip()

    @property
    def is_whole(self) -> bool:
        return self._member.is_whole

    def feed(self, data: bytes) -> Iterator[bytes]:
        yield from self._member.feed(data)
        while len(following := self._member.rest[8:]) >= len(GZIP_MAGIC):
            if not following.startswith(GZIP_MAGIC):
                self.has_ended = True
                return
            self._count_frame()
            self._member = _Gzip()
            yield from self._member.feed(following)


class _Brotli(_Coding):
    """The library drops its output if bytes follow the stream, so then it is read once more."""

    def __init__(self) -> None:
        self._fed: bytearray | None = bytearray()
        self._given = 0
        self._decompressor = brotli.Decompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            for piece in self._decompress([data]):
                self._given += len(piece)
                yield piece
        except brotli.error:
            if self._fed is None:
                raise
            self._decompressor, skip = brotli.Decompressor(), self._given
            single_bytes = (data[at : at + 1] for at in range(len(data)))
            for piece in self._decompress(chain([bytes(self._fed)], single_bytes)):
                if len(piece) > skip:
                    yield piece[max(skip, 0) :]
                skip -= len(piece)
        if self._fed is not None and len(self._fed) + len(data) <= _BROTLI_REPLAY_BYTES:
            self._fed += data
        else:
            self._fed = None

    def _decompress(self, parts: Iterable[bytes]) -> Iterator[bytes]:
        for data in parts:
            while piece := self._decompressor.process(data, output_buffer_limit=_PIECE):
                self.has_ended, data = self._decompressor.is_finished(), b""
                yield piece
                if self.has_ended:
                    return
            if self._decompressor.is_finished():
                self.has_ended = True
                return


class _Zstd(_Coding):
    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor(options=_ZSTD_WINDOW)
        self._rest = b""

    @property
    def is_whole(self) -> bool:
        return self._frame.eof

    def feed(self, data: bytes) -> Iterator[bytes]:
        while True:
            if self._frame.eof:
                data = self._rest = self._rest + data
                if len(data) < 4:
                    return
                if data[:4] != b"\x28\xb5\x2f\xfd" and data[1:4] != b"\x2a\x4d\x18":  # or skippable
                    self.has_ended = True
                    return
                self._count_frame()
                self._frame = zstd.ZstdDecompressor(options=_ZSTD_WINDOW)
            piece, data = self._frame.decompress(data, _PIECE), b""
            if piece:
                yield piece
            if self._frame.eof:
                self._rest = self._frame.unused_data
            elif self._frame.needs_input:
                return


_CODINGS: dict[str, Callable[[], _Coding]] = {
    "gzip": _Gzip,
    "x-gzip": _Gzip,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstd,
}
