import json
from pathlib import Path

import pytest

import crawlrank


@pytest.fixture
def corpus():
    """Imports pages, each a text or a dict of fields, under the names that they are given."""

    def load(pages, links=None):
        records = (
            {"url": url, **(page if isinstance(page, dict) else {"text": page})}
            for url, page in pages.items()
        )
        Path("pages.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        crawlrank.load("corpus.db", pages="pages.jsonl", links=links)
        db = crawlrank.open("corpus.db")
        if links:
            db.rank()
        db.urls = lambda query, **options: [row["url"] for row in db.search(query, **options)]
        return db

    return load
