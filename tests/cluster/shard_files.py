"""Making and inspecting many.db, a crawl in three shards."""

from pathlib import Path

import crawlrank
from crawlrank.storage.codes import TOTAL_CASH
from tests.cluster.web import rows

QUICK = {"delay": 0, "workers": 1}
SHARDS = {"ray": "threads", "shards": 3}


def gathered(**options):
    Path("all.db").unlink(missing_ok=True)
    crawlrank.open("many.db").gather("all.db", **options)
    return "all.db"


def shard_files():
    return sorted(Path("many.db-shards").glob("*.db"))


def total(files, query):
    return sum(rows(file, query)[0][0] or 0 for file in files)


def assert_cash_is_conserved_and_outboxes_empty():
    virtual = "SELECT value FROM meta WHERE key = 'opic_virtual_cash'"
    held = "SELECT sum(cash) FROM frontier"
    assert total(shard_files(), virtual) + total(shard_files(), held) == TOTAL_CASH
    assert total(shard_files(), "SELECT count(*) FROM outbox") == 0
