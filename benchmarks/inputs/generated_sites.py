"""A fast server of made-up sites on loopback addresses.

`python -m benchmarks.inputs.generated_sites PORT HOSTS PAGES LINKS LATENCY OFF_HOST LOG`. Each page
has its own words and links to random pages, the share OFF_HOST of them on other hosts. LOG gets
the time and the host of each request.
"""

import asyncio
import random
import socket
import struct
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from benchmarks.inputs.sites import free_port, fresh_file, running

_SO_TIMESTAMPNS = 35
_WORDS = ["".join(random.Random(n).choices("abcdefghijklmnopqrst", k=6)) for n in range(5000)]


def address(host):
    return f"127.0.{host // 250}.{host % 250 + 1}"


@contextmanager
def serve_generated(hosts, pages, links, latency=0.0, off_host=0.0):
    """Yields the seeds, and a function that gives the requests so far as (time, host)."""
    port, log = free_port(), fresh_file("arrivals.log")
    arguments = port, hosts, pages, links, latency, off_host, log
    command = [sys.executable, "-m", __name__, *map(str, arguments)]

    def arrivals():
        return [(float(when), int(host)) for when, host in map(str.split, log.open())]

    with running(command, port):
        yield [f"http://{address(host)}:{port}/page/0" for host in range(hosts)], arrivals


def _answer(path, pages, links, host, off_host, origins):
    if not path.startswith(b"/page/"):
        return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
    chance = random.Random(path + b" %d" % host if off_host else path)
    away = round(links * off_host)
    starts = [*chance.choices(origins, k=away), *[""] * (links - away)]
    targets = zip(starts, chance.choices(range(pages), k=links), strict=True)
    anchors = "".join(f'<a href="{start}/page/{n}">a link</a> ' for start, n in targets)
    text = " ".join(chance.choices(_WORDS, k=200))
    body = f"<html><head></head><body><nav>{anchors}</nav><main>{text}</main></body></html>"
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
    return (head + body).encode()


async def _serve(port, hosts, pages, links, latency, off_host, log):
    loop = asyncio.get_running_loop()
    origins = [f"http://{address(host)}:{port}" for host in range(hosts)]

    def accept(listener, host):
        connection, _ = listener.accept()
        loop.add_reader(connection, read, connection, host)

    def read(connection, host):
        try:
            request, stamps, *_ = connection.recvmsg(65536, 64)
        except OSError:
            request = b""
        if not request:
            loop.remove_reader(connection)
            connection.close()
            return
        # The kernel's time of arrival, which this process being busy cannot blur.
        seconds, nanoseconds = struct.unpack("ll", stamps[0][2]) if stamps else (time.time(), 0)
        log.write(f"{seconds + nanoseconds / 1e9} {host}\n")
        answer = _answer(request.split()[1], pages, links, host, off_host, origins)
        loop.call_later(latency, send, connection, answer)

    def send(connection, answer):
        if connection.fileno() >= 0:
            connection.sendall(answer)

    for host in reversed(range(hosts)):  # the first comes up last, and tells that all are up
        listener = socket.create_server((address(host), port))
        listener.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
        loop.add_reader(listener, accept, listener, host)
    await loop.create_future()


if __name__ == "__main__":
    from crawlrank.crawler.engine.run import allow_many_connections

    allow_many_connections()
    with Path(sys.argv[7]).open("w", buffering=1) as file:
        asyncio.run(_serve(*map(int, sys.argv[1:5]), *map(float, sys.argv[5:7]), file))
