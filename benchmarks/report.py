"""The report's time on the OpenJDK docs, and its size, time and memory on a million pages.

`openjdk` or `million` runs one half. The million-page crawl takes about a quarter of an hour of CPU
time, so it is kept for later runs.
"""

import asyncio
import random
import statistics
import sys
import zlib

from benchmarks.inputs.sites import WORK, free_port, fresh_file, running, serve_site
from benchmarks.processes import CRAWLRANK, measure

_PAGES = 1_000_000
_WORDS = ["".join(random.Random(n).choices("abcdefghijklmnopqrst", k=7)) for n in range(5000)]
_CRAWL = ["--delay", 0, "--per-host", 64]


def _path(page):
    return f"/{_WORDS[page % 13]}/{_WORDS[page % 997]}/{_WORDS[page % 4999]}-{page}.html"


def _answer(path):
    """A site with folders, on which each of several kinds of problem affects thousands of pages."""
    status, extra, body = "200 OK", "", ""
    if path.startswith("/old/"):
        status, extra = "301 Moved", f"Location: {path.removeprefix('/old')}\r\n"
    elif path.endswith(".html"):
        body = _page(int(path[:-5].rpartition("-")[2]), random.Random(zlib.crc32(path.encode())))
    else:
        status = "404 Not Found"
    head = f"HTTP/1.1 {status}\r\n{extra}Content-Type: text/html\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def _page(page, chance):
    children = range(5 * page + 1, min(5 * page + 6, _PAGES))
    popular = (int(_PAGES ** chance.random()) for _ in range(6))
    links = [_path(other) for other in (0, page // 5, *children, *popular)]
    if chance.random() < 0.05:
        links.append(f"/gone/{_WORDS[chance.randrange(5000)]}")
    if chance.random() < 0.05:
        links.append("/old" + _path(chance.randrange(5000)))
    title = " ".join(chance.choices(_WORDS, k=chance.choices([0, 1, 9], [2, 5, 93])[0]))
    robots = '<meta name="robots" content="noindex">' * (chance.random() < 0.01)
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    text = " ".join(chance.choices(_WORDS, k=40))
    head = f"<head><title>{title}</title>{robots}</head>"
    return f"<html>{head}<body><nav>{anchors}</nav><main>{text}</main></body></html>"


class _Site(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, request):
        self.transport.write(_answer(request.split()[1].decode()))


async def _serve(port):
    server = await asyncio.get_running_loop().create_server(_Site, "127.0.0.1", port)
    await server.serve_forever()


def _million_pages():
    db = WORK / "report-million.db"
    if not db.exists():
        port, growing = free_port(), fresh_file("report-growing.db")
        with running([sys.executable, "-m", "benchmarks.report", str(port)], port):
            measure(
                [*CRAWLRANK, "crawl", growing, f"http://127.0.0.1:{port}{_path(0)}", *_CRAWL], None
            )
        growing.rename(db)
    return db


def _openjdk():
    db = fresh_file("report-openjdk.db")
    with serve_site("openjdk") as seed:
        measure([*CRAWLRANK, "crawl", db, seed, *_CRAWL], None)
    return db


def main(*chosen):
    print(f"{'crawl':10}{'seconds':>9}{'peak MB':>9}{'report MB':>11}")
    for name, crawl, rounds in (("openjdk", _openjdk, 5), ("million", _million_pages, 0)):
        if name in chosen or not chosen:
            report = fresh_file(f"report-{name}.html")
            command = [*CRAWLRANK, "report", crawl(), "-o", report]
            sampled = measure(command, 0.1 if rounds else 0.5)
            times = [measure(command, None).seconds for _ in range(rounds)] or [sampled.seconds]
            size = report.stat().st_size / 1e6
            print(f"{name:10}{statistics.median(times):9.2f}{sampled.megabytes:9.0f}{size:11.2f}")


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
