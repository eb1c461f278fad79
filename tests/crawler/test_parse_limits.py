import asyncio

from crawlrank.config.settings import Settings
from crawlrank.crawler.messages import Purpose, Request, Visit
from crawlrank.crawler.nursery import NURSERY
from crawlrank.crawler.pool import Pool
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

    with NURSERY.in_use():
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
    assert [visit.error_page and visit.error_page.text for visit in visits] == [
        b"One moment",
        None,
        None,
    ]
    plain = Visit(status=503, content_type="text/html", retry_after="7")
    assert [visit._replace(ticket=0, latency=0, error_page=None) for visit in visits] == [plain] * 3
