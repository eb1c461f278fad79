"""Debian's documentation packages as real sites, served by nginx on loopback."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import crawlrank

WORK = Path(__file__).resolve().parents[2] / ".bench"

# The package, the folder to serve, and the first page.
SITES = {
    "openjdk": ("openjdk-17-doc", "openjdk-17-jre-headless/api", "index.html"),
    "postgresql": ("postgresql-doc-15", "postgresql-doc-15/html", "index.html"),
    "python": ("python3.11-doc", "python3.11/html", "index.html"),
    "handbook": ("debian-handbook", "debian-handbook/html", ""),
}

_NGINX = """
daemon off; master_process off; pid {work}/nginx.pid; error_log {work}/error.log;
events {{ worker_connections 4096; }}
http {{
    types {{ text/html html; text/plain txt; }}
    default_type application/octet-stream;
    sendfile on; tcp_nopush on; keepalive_requests 1000000; autoindex on;
    log_format paths $request_uri; access_log {log};
    client_body_temp_path {work}; proxy_temp_path {work}; fastcgi_temp_path {work};
    uwsgi_temp_path {work}; scgi_temp_path {work};
    server {{ listen 127.0.0.1:{port}; root {root}; }}
}}
"""


def require(program, package):
    found = shutil.which(program) or shutil.which(program, path="/usr/sbin")
    return found or sys.exit(f"the benchmarks need {program}: apt-get install {package}")


def site_folder(name):
    package, folder, _ = SITES[name]
    unpacked = WORK / package
    if not unpacked.exists():
        WORK.mkdir(exist_ok=True)
        subprocess.run(
            [require("apt-get", "apt"), "-qq", "download", package], cwd=WORK, check=True
        )
        for archive in WORK.glob(f"{package}_*.deb"):
            subprocess.run(["dpkg", "-x", archive, unpacked], check=True)
            archive.unlink()
    return unpacked / "usr/share/doc" / folder


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command, port, **options):
    """Run a server until the block ends."""
    with subprocess.Popen(command, **options) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield server
        finally:
            server.terminate()


@contextmanager
def serve_folder(root, access_log=None):
    """Yields the base URL. The access log, if asked for, gets one path a request."""
    port, configuration = free_port(), WORK / "nginx.conf"
    log = f"{access_log} paths" if access_log else "off"
    configuration.write_text(_NGINX.format(work=WORK, log=log, port=port, root=root))
    with running([require("nginx", "nginx-light"), "-e", "stderr", "-c", configuration], port):
        yield f"http://127.0.0.1:{port}/"


@contextmanager
def serve_site(name, access_log=None):
    """Yields the seed URL."""
    with serve_folder(site_folder(name), access_log) as base:
        yield base + SITES[name][2]


def fresh_file(name):
    WORK.mkdir(exist_ok=True)
    for old in WORK.glob(f"{name}*"):
        old.unlink()
    return WORK / name


def crawled(name, fresh=False):
    """The site, crawled and ranked. An earlier benchmark's crawl will do, unless `fresh`."""
    path = WORK / f"crawled-{name}.db"
    if fresh or not path.exists():
        with serve_site(name) as seed:
            crawlrank.crawl(fresh_file(path.name), seed, delay=0, per_host=32)
    return crawlrank.open(path)
