import asyncio
import gzip
import json
import zlib
from itertools import starmap
from pathlib import Path

import brotli

import crawlrank
from crawlrank.config.settings import Settings
from crawlrank.crawler.messages import Purpose, Request, Visit
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.crawler.workers.pool import Pool
from tests.bounded import run_bounded
from tests.servers import Reply, page


def visits_of(site, paths):
    async def ask():
        answers = asyncio.Queue()
        pool = Pool(Settings(workers=1, allow_private=True), answers.put_nowait)
        visits = []
        for ticket, path in enumerate(paths, 1):
            pool.submit(Request(ticket, site.origin + path, Purpose.PAGE, {}, False, (), ()))
            visits += await answers.get()
        await pool.close()
        return visits

    with FORKSERVER.in_use():
        return asyncio.run(ask())


def test_an_error_page_is_read_beside_its_visit(serve):
    head = "<link rel=canonical href=/c><meta name=robots content=noindex>"
    bodies = {
        "/check": page(text="One moment", head=head),
        "/stalls": "<dl><dd>" * 15_000 + "</p>" * 35_000,
        "/unreadable": f"<base href=/{'a' * 9000}>",
    }
    site = serve({path: Reply(body, 503, {"Retry-After": 7}) for path, body in bodies.items()})
    visits = visits_of(site, bodies)
    assert [visit.error_document and visit.error_document.text for visit in visits] == [
        b"One moment",
        None,
        None,
    ]
    plain = Visit(status=503, content_type="text/html", retry_after="7")
    assert [visit._replace(ticket=0, latency=0, error_document=None) for visit in visits] == [
        plain
    ] * 3


def repeated(template, times=8000):
    return "".join(template.format(n) for n in range(times))


COPIED = {  # these are read
    "/font": repeated("<p><font color=#{:06x}>x") + "<a href=/found>end</a>",
    "/items": repeated("<li><b id={0}><i id={0}>x"),
    "/attribute": f"<p><b title={'y' * 80_000}>" + "<p>x" * 8000,
}
REFUSED = {
    "/anchor": (f"<p><a href={'y' * 80_000}>" + "<p>x" * 20_000, "parse_limit"),
    "/base": (f"<base href=/{'a' * 8000}/>" + repeated("<a href={}></a>", 150_000), "unparsable"),
}
BODIES = COPIED | {path: body for path, (body, _) in REFUSED.items()}
CAUSES = dict.fromkeys(COPIED) | {path: cause for path, (_, cause) in REFUSED.items()}


def outcomes(db="site.db"):
    rows = crawlrank.open(db).sql("SELECT url, cause, text FROM pages WHERE state != 'skipped'")
    paths = {"/" + row["url"].split("/", 3)[3]: row for row in rows}
    assert all(paths[path]["text"].count("x") == 8000 for path in COPIED)
    return {path: row["cause"] for path, row in paths.items()}


def test_markup_that_multiplies_in_a_crawl(serve):
    site = serve({"/": page(*BODIES), "/found": page(), **BODIES})
    code = f"import crawlrank; crawlrank.crawl('site.db', [{site.url!r}], delay=0, rank=False)"
    run_bounded(code, megabytes=900)
    assert outcomes() == CAUSES | {"/": None, "/found": None}


def chunked(body):
    return b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)


def record(path, body, *headers):
    head = "\r\n".join(["HTTP/1.1 200 OK", "Content-Type: text/html", *headers, "", ""])
    block = head.encode() + (body.encode() if isinstance(body, str) else body)
    fields = (
        f"WARC-Type: response\r\nWARC-Target-URI: http://h{path}\r\nContent-Length: {len(block)}"
    )
    return f"WARC/1.0\r\n{fields}\r\n\r\n".encode() + block + b"\r\n\r\n"


def gzip_of_spaces(megabytes):
    packer = zlib.compressobj(wbits=31)
    first, next_one = (
        packer.compress(b" " * 10**6) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12"
    )
    return first + next_one * (megabytes - 1)


def test_an_archive_has_the_limits_of_a_crawl():
    html, coded, in_chunks = page().encode(), "Content-Encoding: gzip", "Transfer-Encoding: chunked"
    others = {
        "/stalls": (["<div>" * 100_000], "parse_limit"),
        "/bomb": ([chunked(gzip_of_spaces(2000)), coded, in_chunks], "too_large"),
        "/cut": ([gzip.compress(html)[:-20], coded], "cut_off"),
        "/gzip": ([chunked(gzip.compress(html)), coded, in_chunks], None),
        "/brotli": ([brotli.compress(html), "Content-Encoding: br"], None),
        "/stored-plain": ([html, coded, in_chunks], None),
    }
    records = [record(path, *parts) for path, (parts, _) in others.items()]
    Path("a.warc").write_bytes(b"".join(records + list(starmap(record, BODIES.items()))))
    code = "import crawlrank; crawlrank.load('site.db', warc='a.warc', content_selector='p, li')"
    run_bounded(code, megabytes=900)
    assert outcomes() == CAUSES | {path: cause for path, (_, cause) in others.items()}
    titled = crawlrank.open("site.db").sql("SELECT url FROM pages WHERE title = 'A page'")
    assert len(titled) == 3


def test_an_endless_line_is_refused_unread():
    page_line = b'{"url": "a", "text": "b"}\n'
    endless = gzip.compress(b"x" * 10**7) * 300
    Path("long.jsonl").write_bytes(gzip.compress(page_line) + endless)
    Path("many.jsonl").write_bytes(page_line + b'{"url": "a", "x": [' + b"[]," * 10**7 + b"0]}")
    Path("long.warc").write_bytes(gzip.compress(record("/", "") + b"WARC/1.0\r\nA: ") + endless)
    code = """
        import crawlrank
        for source in {"pages": "long.jsonl"}, {"pages": "many.jsonl"}, {"warc": "long.warc"}:
            try:
                crawlrank.load("new.db", **source)
            except crawlrank.CrawlrankError as error:
                print(error)
    """
    assert run_bounded(code, megabytes=500).splitlines() == [
        "long.jsonl, line 2: over the limit of 32,000,000 characters for one page",
        "many.jsonl, line 2: over the limit of 1,000,000 JSON values",
        "long.warc, record 2: headers of over 4,000,000 bytes",
    ]
    assert not Path("new.db").exists()


def test_a_long_page_is_imported():
    text = 'a, "b" [c] ' * 500_000
    Path("pages.jsonl").write_text(json.dumps({"url": "a", "text": text}))
    crawlrank.load("new.db", pages="pages.jsonl")
    assert crawlrank.open("new.db").sql("SELECT text FROM pages") == [{"text": text}]
