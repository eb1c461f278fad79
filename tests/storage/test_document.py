"""A page's fields are declared once, and all else follows from that."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from crawlrank.storage import schema
from crawlrank.storage.document import Document
from crawlrank.storage.shards import merging
from tests.servers import Reply, page, prose

CHECKOUT = Path(__file__).resolve().parents[2]

USE_THE_FIELD = """
import json, pytest, crawlrank
from tests.cluster.threads import stand_in_for_ray
from tests.servers import Reply, Site, prose

def by(author):
    def route(request):
        if request.headers.get("If-None-Match") == author:
            return Reply(status=304)
        return Reply(prose(1, 300), headers={"X-Writer": author, "ETag": author})
    return route

def authors(file):
    return [row["trial"] for row in crawlrank.open(file).sql("SELECT trial FROM pages")]

site = Site({"/": by("Ann")}, port=PORT)
assert authors("site.db") == [None]
crawlrank.crawl("site.db", delay=0, refresh=True, save_warc="site.warc", rank=False)
assert authors("site.db") == ["Ann"], "a refresh reads the pages of an older file again"
crawlrank.load("archive.db", warc="site.warc")
assert authors("archive.db") == ["Ann"]

site.routes["/"] = by("Bo")
assert crawlrank.crawl("site.db", delay=0, refresh=True).changes == {"changed": 1}
db = crawlrank.open("site.db")
assert [row["detail"] for row in db.diff("archive.db") if row["change"] == "content"] == ["trial"]
db.export("corpus.jsonl")
assert json.load(open("corpus.jsonl"))["trial"] == "Bo"
crawlrank.load("corpus.db", pages="corpus.jsonl")
assert authors("corpus.db") == ["Bo"]

stand_in_for_ray(pytest.MonkeyPatch())
crawlrank.crawl("many.db", site.url, delay=0, workers=1, ray="threads", shards=2, rank=False)
crawlrank.open("many.db").gather("all.db")
assert authors("all.db") == ["Bo"]
"""


def insert(file, before, line):
    text = file.read_text()
    assert before in text
    file.write_text(text.replace(before, f"{line}\n{before}", 1))


def test_a_new_field_takes_two_files_and_a_migration(serve, crawl, tmp_path):
    site = serve({"/": Reply(prose(1, 300), headers={"ETag": "Ann"})})
    crawl(site)
    site.stop()
    copy = Path(shutil.copytree(CHECKOUT / "crawlrank", tmp_path / "next" / "crawlrank"))
    insert(copy / "storage/document.py", "\ndef columns", "    trial: str | None = _column(None)")
    reading = '        self.trial = headers.get("x-writer", [None])[0]'
    insert(
        copy / "crawler/extract/directives.py", '        for value in headers.get("link"', reading
    )
    script = copy / f"storage/migrations/{len(schema.MIGRATIONS) + 1:04}_trial.sql"
    script.write_text("ALTER TABLE fetches ADD COLUMN trial TEXT;\n")
    program = USE_THE_FIELD.replace("PORT", str(site.server_port))
    environment = os.environ | {"PYTHONPATH": f"{copy.parent}{os.pathsep}{CHECKOUT}"}
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]


def test_digests_stay_those_of_the_released_files():
    """Or a refresh would find every page changed. The number is what 0.2.0 gives."""
    read = Document("T", "D", "H", "en", text=b"Words", targets=b"http://h/a", anchors="A")
    read = replace(read, link_flags=b"\x03", hreflangs=[("de", "http://h/de")], bad_hrefs=[])
    assert read.digest("http://h/", False) == 1165890515475510009


def test_gather_accounts_for_every_table(serve, crawl):
    tables = crawl(serve({"/": page()})).rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    merged_apart = """meta runs hosts urls seeds frontier cash_journal outlinks
        topics topic_pages topic_globs"""
    left = """states bands crawl_starts earlier_scores reverse_ranks host_ranks
        shards top_scores outbox slow_hosts"""
    names = {name for (name,) in tables if not name.startswith(("search_", "sqlite_"))}
    assert names == {*merging.COPIED_TABLES, *merged_apart.split(), *left.split()}


def test_only_an_upgrade_imports_sqlite_utils():
    program = """
import sys, crawlrank
crawlrank.load("new.db", links=[("a", "b")])
crawlrank.open("new.db").status()
assert "sqlite_utils" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
