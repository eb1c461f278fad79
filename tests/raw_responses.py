"""Responses written byte by byte, and a server that sends them as they are."""

import gzip
import socket
import socketserver
import struct
import sys
import threading
import time
import zlib
from contextlib import suppress

import brotli

from tests.servers import prose

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Steps that a response may hold besides bytes. Without one of the first two, the connection stays.
CLOSE, RESET, PAUSE = "close", "reset", "pause"

TEXT = prose("raw", 300)
BODY = f"<title>Page</title><p>{TEXT}".encode()
N, HALF = len(BODY), BODY.index(b" ", len(BODY) // 2)
OK, TYPE = b"HTTP/1.1 200 OK\r\n", b"Content-Type: text/html\r\n"
LENGTH, CHUNKED = b"Content-Length: %d\r\n" % N, b"Transfer-Encoding: chunked\r\n"


def plain(lines=b"", body=BODY, status=OK):
    return status + lines + TYPE + b"Content-Length: %d\r\n\r\n" % len(body) + body


def framed(lines, body=BODY, status=OK):
    return status + TYPE + lines + b"\r\n" + body


def chunks(size=b"%x\r\n", end=b"\r\n", last=b"0\r\n\r\n", body=BODY):
    parts = body[: len(body) // 2], body[len(body) // 2 :]
    return b"".join(size % len(part) + part + end for part in parts) + last


def coded(name, body):
    return plain(b"Content-Encoding: %s\r\n" % name, body)


GZIP, ZLIB, RAW = (zlib.compress(BODY, wbits=bits) for bits in (31, 15, -15))
BROTLI, ZSTD = brotli.compress(BODY), zstd.compress(BODY)
_GZIPPED = b"Content-Encoding: gzip\r\n"
_GZIP_FIELDS = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x03\x00a\x00cname\x00comment\x00"
_GZIP_FIELDS += struct.pack("<H", zlib.crc32(_GZIP_FIELDS) & 0xFFFF)
_OTHER = plain(body=b"<title>Other</title>")

CASES = {
    "plain": [plain()],
    "space before colon": [plain(b"X-Frame-Options : DENY\r\n")],
    "tab before colon": [plain(b"X-A\t: b\r\n")],
    "space in name": [plain(b"X A: b\r\n")],
    "brackets in name": [plain(b"X[A]: b\r\n")],
    "high bytes in name": [plain(b"X-\xc3\xa4: b\r\n")],
    "no name": [plain(b": b\r\n")],
    "no colon": [plain(b"Warning in line 3\r\n")],
    "second status line": [plain(b"HTTP/1.1 404 Not Found\r\n")],
    "empty value": [plain(b"X-A:\r\n")],
    "control bytes in value": [plain(b"X-A: a\x01\x0b\x7fb\r\n")],
    "bare CR in value": [plain(b"X-A: a\rb\r\n")],
    "NUL in value": [plain(b"X-A: a\0b\r\n")],
    "NUL in name": [plain(b"X\0A: b\r\n")],
    "folded": [plain(b"X-A: a\r\n b\r\n\tc\r\n")],
    "folded length": [framed(b"Content-Length:\r\n %d\r\n" % N)],
    "folded coding": [plain(b"Content-Encoding:\r\n\tgzip\r\n", GZIP)],
    "indented first header": [plain(b" X-A: b\r\n")],
    "line of spaces": [plain(b"X-A: b\r\n  \r\n")],
    "space before colon of length": [framed(b"Content-Length : %d\r\n" % N)],
    "space before colon of coding": [plain(b"Content-Encoding : gzip\r\n", GZIP)],
    "space before colon of chunked": [framed(b"Transfer-Encoding : chunked\r\n", chunks())],
    "bare LF": [plain().replace(b"\r\n", b"\n")],
    "LF then CRLF": [plain().replace(b"\r\n\r\n", b"\n\r\n")],
    "CRLF then LF": [plain().replace(b"\r\n\r\n", b"\r\n\n")],
    "CR CR LF": [plain(b"X-A: b\r\r\n")],
    "websocket key": [plain(b"Sec-WebSocket-Key1: a\r\n")],
    "upgrade offered": [plain(b"Upgrade: h2,h2c\r\nConnection: Upgrade\r\n")],
    "type twice": [plain(TYPE)],
    "other type first": [plain(b"Content-Type: text/plain\r\n")],
    "two locations": [plain(b"Location: /a\r\nLocation: /b\r\n")],
    "one location twice": [plain(b"Location: /a,b\r\nLocation: /a,b\r\n")],
    "two dispositions": [plain(b"Content-Disposition: inline\r\nContent-Disposition: a\r\n")],
    "200 KB header": [plain(b"X-A: " + b"a" * 200_000 + b"\r\n")],
    "300 KB header": [plain(b"X-A: " + b"a" * 300_000 + b"\r\n")],
    "3,000 headers": [plain(b"X-A: b\r\n" * 3000)],
    "blank line first": [b"\r\n" + plain()],
    "BOM first": [b"\xef\xbb\xbf" + plain()],
    "four bytes first": [b"junk" + plain()],
    "five bytes first": [b"junk!" + plain()],
    "no head": [BODY, CLOSE],
    "no reason": [plain(status=b"HTTP/1.1 200\r\n")],
    "empty reason": [plain(status=b"HTTP/1.1 200 \r\n")],
    "reason without space": [plain(status=b"HTTP/1.1 200OK\r\n")],
    "odd reason": [plain(status=b"HTTP/1.1 200 \xe4\x01\r\n")],
    "no status": [plain(status=b"HTTP/1.1\r\n")],
    "word for status": [plain(status=b"HTTP/1.1 OK\r\n")],
    "spaces before status": [plain(status=b"HTTP/1.1   200  OK\r\n")],
    "zero before status": [plain(status=b"HTTP/1.1 0200 OK\r\n")],
    "lower-case version": [plain(status=b"http/1.1 200 ok\r\n")],
    "no version": [plain(status=b"HTTP 200 OK\r\n")],
    "version 1.0": [plain(status=b"HTTP/1.0 200 OK\r\n"), CLOSE],
    "version 1.2": [framed(CHUNKED, chunks(), b"HTTP/1.2 200 OK\r\n")],
    "version 2": [plain(status=b"HTTP/2 200\r\n")],
    "version 2.0": [framed(CHUNKED, chunks(), b"HTTP/2.0 200 OK\r\n")],
    "continue": [b"HTTP/1.1 100 Continue\r\n\r\n" + plain()],
    "hints": [b"HTTP/1.1 103 Hints\r\nX : y\r\n\r\n", PAUSE, b"HTTP/1.1 102\n\n" + plain()],
    "continue with a length": [b"HTTP/1.1 100 Continue\r\nContent-Length: 5\r\n\r\n" + plain()],
    "head in pieces": [plain()[:2], PAUSE, plain()[2 : -N - 1], PAUSE, plain()[-N - 1 :]],
    "until closed": [framed(b""), CLOSE],
    "bytes after length": [plain() + b"\n<!-- cached -->"],
    "response after length": [plain() + _OTHER],
    "length too small": [framed(b"Content-Length: %d\r\n" % HALF)],
    "length twice": [plain(LENGTH)],
    "length listed twice": [framed(b"Content-Length: %d, %d\r\n" % (N, N))],
    "length and a comma": [framed(b"Content-Length: %d,\r\n" % HALF), CLOSE],
    "length and an empty one": [framed(b"Content-Length:\r\n" + LENGTH), CLOSE],
    "two lengths": [plain(b"Content-Length: 5\r\n")],
    "two lengths listed": [framed(b"Content-Length: %d, 5\r\n" % N)],
    "two spellings of length": [plain(b"Content-Length: 0%d\r\n" % N)],
    "length with zeros": [framed(b"Content-Length: 000%d  \r\n" % HALF)],
    "length with plus": [framed(b"Content-Length: +5\r\n"), CLOSE],
    "negative length": [framed(b"Content-Length: -1\r\n"), CLOSE],
    "length with a unit": [framed(b"Content-Length: 5 bytes\r\n"), CLOSE],
    "empty length": [framed(b"Content-Length:\r\n"), CLOSE],
    "length beyond 64 bits": [framed(b"Content-Length: " + b"9" * 5000 + b"\r\n"), CLOSE],
    "chunked": [framed(CHUNKED, chunks())],
    "chunked and length": [framed(b"Content-Length: 5\r\n" + CHUNKED, chunks())],
    "chunked and two lengths": [framed(CHUNKED + LENGTH + b"Content-Length: 5\r\n", chunks())],
    "chunked twice": [framed(CHUNKED * 2, chunks())],
    "chunked in capitals": [framed(CHUNKED.upper(), chunks(b"%X\r\n"))],
    "chunked then identity": [framed(b"Transfer-Encoding: chunked, identity\r\n", chunks())],
    "identity and length": [plain(b"Transfer-Encoding: identity\r\n")],
    "chunked in version 1.0": [framed(CHUNKED, BODY, b"HTTP/1.0 200 OK\r\n"), CLOSE],
    "chunked but not": [framed(CHUNKED), CLOSE],
    "chunk extensions": [framed(CHUNKED, chunks(b'%x ; a="b\x01; c\r\n'))],
    "chunks with bare LF": [framed(CHUNKED, chunks(b"%x\n", b"\n", b"0\n\n"))],
    "chunk size with zeros": [framed(CHUNKED, chunks(b"%020x\r\n", last=b"000\r\n\r\n"))],
    "space after chunk size": [framed(CHUNKED, chunks(b"%x  \r\n"))],
    "tab after chunk size": [framed(CHUNKED, chunks(b"%x\t\r\n"))],
    "space before chunk size": [framed(CHUNKED, chunks(b" %x\r\n"))],
    "chunk size with 0x": [framed(CHUNKED, chunks(b"0x%x\r\n"))],
    "chunk too long": [framed(CHUNKED, chunks(end=b"xx\r\n"))],
    "blank line between chunks": [framed(CHUNKED, chunks(end=b"\r\n\r\n"))],
    "trailers": [framed(CHUNKED, chunks(last=b"0\r\nA : b\r\nodd\r\nContent-Length: 1\r\n\r\n"))],
    "bytes after chunks": [framed(CHUNKED, chunks()) + b"0\r\n\r\n" + _OTHER],
    "no line after last chunk": [framed(CHUNKED, chunks(last=b"0\r\n")), CLOSE],
    "gzip": [coded(b"gzip", GZIP)],
    "gzip in chunks": [framed(_GZIPPED + CHUNKED, chunks(body=GZIP))],
    "gzip until closed": [framed(_GZIPPED, GZIP), CLOSE],
    "gzip with the page's length": [framed(_GZIPPED + LENGTH, GZIP), CLOSE],
    "gzip without last chunk": [framed(_GZIPPED + CHUNKED, chunks(last=b"", body=GZIP)), CLOSE],
    "gzip with all fields": [coded(b"gzip", _GZIP_FIELDS + GZIP[10:])],
    "gzip in capitals": [coded(b"GZip", GZIP)],
    "x-gzip": [coded(b"X-Gzip", GZIP)],
    "bytes after gzip": [coded(b"gzip", GZIP + b"\n<!-- cached -->")],
    "zeros after gzip": [coded(b"gzip", GZIP + bytes(300_000))],
    "magic after gzip": [coded(b"gzip", GZIP + b"\x1f\x8b")],
    "two gzip members": [coded(b"gzip", gzip.compress(BODY[:HALF]) + gzip.compress(BODY[HALF:]))],
    "gzip with a bad CRC": [coded(b"gzip", GZIP[:-8] + bytes(8))],
    "gzip without trailer": [coded(b"gzip", GZIP[:-8])],
    "gzip with half a trailer": [coded(b"gzip", GZIP[:-3])],
    "bytes before gzip": [coded(b"gzip", b"\n" + GZIP)],
    "gzip but plain": [coded(b"gzip", BODY)],
    "gzip but zlib": [coded(b"gzip", ZLIB)],
    "gzip but empty": [coded(b"gzip", b"")],
    "gzip and a comma": [coded(b"gzip,", GZIP)],
    "gzip named twice": [coded(b"gzip, gzip", GZIP)],
    "zlib": [coded(b"deflate", ZLIB)],
    "raw deflate": [coded(b"deflate", RAW)],
    "bytes after zlib": [coded(b"deflate", ZLIB + b"junk")],
    "bytes after raw deflate": [coded(b"deflate", RAW + b"\n")],
    "more bytes after raw deflate": [coded(b"deflate", RAW + b"<!-- cached -->")],
    "zlib without checksum": [coded(b"deflate", ZLIB[:-4])],
    "zlib with a bad checksum": [coded(b"deflate", ZLIB[:-4] + bytes(4))],
    "deflate but gzip": [coded(b"deflate", GZIP)],
    "brotli": [coded(b"br", BROTLI)],
    "bytes after brotli": [coded(b"BR", BROTLI + b"<!-- cached -->")],
    "brotli but plain": [coded(b"br", BODY)],
    "zstd": [coded(b"zstd", ZSTD)],
    "two zstd frames": [coded(b"zstd", zstd.compress(BODY[:HALF]) + zstd.compress(BODY[HALF:]))],
    "skippable zstd frame": [coded(b"zstd", b"\x50\x2a\x4d\x18\x02\0\0\0ab" + ZSTD)],
    "bytes after zstd": [coded(b"zstd", ZSTD + b"<!-- cached -->")],
    "a byte after zstd": [coded(b"zstd", ZSTD + b"\n")],
    "zstd but plain": [coded(b"zstd", BODY)],
    "gzip twice": [coded(b"gzip, gzip", gzip.compress(GZIP))],
    "two coding headers": [plain(_GZIPPED + b"Content-Encoding: br\r\n", brotli.compress(GZIP))],
    "three codings": [coded(b"deflate,zstd , gzip", gzip.compress(zstd.compress(RAW)))],
    "identity": [coded(b"identity", BODY)],
    "empty coding": [coded(b"", BODY)],
    "unknown coding": [coded(b"UTF-8", BODY)],
    "unknown coding and gzip": [coded(b"gzip, none", BODY)],
}

# Chromium shows what came of these. It is not the page.
CUT_SHORT = {
    "nothing": [CLOSE],
    "half a head": [OK + b"Content-Ty", CLOSE],
    "a head without its end": [OK + TYPE, CLOSE],
    "only hints": [b"HTTP/1.1 103 Hints\r\n\r\n", CLOSE],
    "less than the length": [plain()[:-100], CLOSE],
    "reset without a length": [framed(b"", BODY[:HALF]), PAUSE, RESET],
    "half a chunk": [framed(CHUNKED, chunks()[:-100]), CLOSE],
    "no last chunk": [framed(CHUNKED, chunks(last=b"")), CLOSE],
    "half of gzip": [coded(b"gzip", GZIP[:-300])],
    "gzip less a byte of data": [coded(b"x-gzip", GZIP[:-9])],
    "gzip's header": [coded(b"gzip", GZIP[:6])],
    "none of gzip": [framed(_GZIPPED, b""), CLOSE],
    "half of gzip in chunks": [framed(_GZIPPED + CHUNKED, chunks(body=GZIP[:-300]))],
    "half of gzip until closed": [framed(_GZIPPED, GZIP[:-300]), CLOSE],
    "half of the inner gzip": [coded(b"gzip, gzip", gzip.compress(GZIP[:-300]))],
    "half of zlib": [coded(b"deflate", ZLIB[:-300])],
    "half of raw deflate": [coded(b"deflate", RAW[:-300])],
    "half of brotli": [coded(b"br", BROTLI[:-300])],
    "half of zstd": [coded(b"zstd", ZSTD[:-300])],
    "half of the second zstd frame": [coded(b"zstd", ZSTD + ZSTD[:-300])],
}


class _Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        site, earlier = self.server, 0
        with suppress(OSError):
            while line := self.rfile.readline():
                while self.rfile.readline().strip():
                    pass
                target = line.split()[1].decode()
                site.targets.append(target)
                steps = site.routes.get(target, site.routes.get("*", [site.NOT_FOUND]))
                for step in steps(target, earlier) if callable(steps) else steps:
                    if step is PAUSE:
                        time.sleep(0.02)
                    elif step is RESET:
                        linger = struct.pack("ii", 1, 0)
                        self.request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
                        return self.request.close()
                    elif step is CLOSE:
                        return None
                    else:
                        self.wfile.write(step)
                earlier += 1
        return None


class RawSite(socketserver.ThreadingTCPServer):
    """`routes` maps a target, or `*`, to steps, or to a function that gives them for a target and
    the number of earlier requests on its connection."""

    NOT_FOUND = plain(body=b"", status=b"HTTP/1.1 404 Not Found\r\n")
    daemon_threads, block_on_close, request_queue_size = True, False, 256

    def __init__(self, routes):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.targets = routes, []
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        self.url = self.origin + "/"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
