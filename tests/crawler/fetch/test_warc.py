from pathlib import Path

from tests.servers import Reply, page


def test_headers_that_may_hold_a_secret_are_not_saved(serve, crawl):
    names = "Set-Cookie Authentication-Info X-CSRF-Token X-Api-Key ApiKey X-Secret X-Session-Id"
    headers = dict.fromkeys(names.split(), "id=sesame") | {"Server": "harmless"}
    crawl(serve({"/": Reply(page(), headers=headers)}), save_warc="raw.warc", rank=False)
    saved = Path("raw.warc").read_text()
    assert "harmless" in saved and "sesame" not in saved
