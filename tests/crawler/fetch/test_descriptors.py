"""Many hosts and few file descriptors."""

import asyncio
import errno
import os
import resource
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from crawlrank import CrawlrankError
from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.crawler.fetch.fetcher import Fetcher
from crawlrank.crawler.messages import Purpose, Request
from tests.conftest import Crawl
from tests.servers import page

# One socket on the loopback device answers for every 127.x.y.z, and never hangs up.
SERVER = """
import asyncio, socket, uvloop
from crawlrank.crawler.fetch.descriptors import allow_many_connections

class Answer(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport
    def data_received(self, data):
        head = b"HTTP/1.1 200 OK\\r\\nContent-Type: text/html\\r\\nContent-Length: 0\\r\\n\\r\\n"
        asyncio.get_running_loop().call_later(0.05, self.transport.write, head)

async def serve():
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    listener.bind(("", 0))
    server = await asyncio.get_running_loop().create_server(Answer, sock=listener, backlog=4096)
    print(listener.getsockname()[1], flush=True)
    await server.serve_forever()

allow_many_connections()
uvloop.run(serve())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it needs all of 127.0.0.0/8")
def test_4000_hosts_with_1024_descriptors(spawn):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024))

    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        try:
            port = int(server.stdout.readline())
            hosts = (f"127.1.{n // 250}.{n % 250 + 1}" for n in range(4000))
            Path("seeds.txt").write_text("".join(f"http://{host}:{port}/\n" for host in hosts))
            options = ["--concurrency=5000", "--workers=1", "--delay=0", "--no-sitemaps"]
            options += ["--no-rank", "--save-warc=all.warc"]  # it fails without a descriptor
            process = spawn("crawl", "site.db", "--seeds", "seeds.txt", *options, preexec_fn=limit)
            _, errors = process.communicate(timeout=120)
        finally:
            server.kill()
    assert process.returncode == 0, errors
    assert Crawl("site.db").rows("SELECT status, count(*) FROM pages GROUP BY 1") == [(200, 4000)]


def test_running_out_is_no_fault_of_the_host(serve, monkeypatch):
    site = serve({"/": page()})
    request = Request._make([None] * len(Request._fields))._replace(
        url=site.url, purpose=Purpose.PAGE, headers={}, trusted=()
    )

    def refuse(*_, **__):
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    async def fetch_twice():
        now = 0.0
        fetcher = Fetcher(Settings(allow_private=True), lambda: now)
        with monkeypatch.context() as patch:
            patch.setattr(socket, "socket", refuse)
            assert (await fetcher.fetch(request, lambda: None)).cause is Cause.WORKER_LOST
            now = 60.0
            with pytest.raises(CrawlrankError, match="ulimit -n"):
                await fetcher.fetch(request, lambda: None)
        await fetcher.aclose()

    asyncio.run(fetch_twice())
