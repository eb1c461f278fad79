"""What `top` and `duplicates` list."""

from crawlrank.storage.database import Connection
from crawlrank.storage.queries import freshness
from crawlrank.storage.queries.listing import Listing, select

# For each order of `top`: the rows, and the column that sorts them.
RANKINGS = {
    "pagerank": ("SELECT * FROM scores", "pagerank"),
    "authority": ("SELECT * FROM scores", "authority"),
    "hub": ("SELECT * FROM scores", "hub"),
    "opic": ("SELECT url, opic, state FROM pages WHERE opic > 0", "opic"),
    "cheirank": ("SELECT * FROM reverse_scores", "cheirank"),
    "host": ("SELECT * FROM host_scores", "pagerank"),
}
_TITLE = "(SELECT title FROM urls JOIN fetches USING (id) WHERE urls.url = best.url) AS title"


def read_top(db: Connection, by: str, topic: str | None, limit: int) -> Listing:
    rows, order = RANKINGS[by]
    if topic is not None:
        rows, order = "SELECT url, score FROM topic_scores WHERE topic = :topic", "score"
    current = "" if by == "host" else f"WHERE {freshness.URL_IS_CURRENT}"
    best = f"SELECT * FROM ({rows}) {current} ORDER BY {order} DESC, 1 LIMIT :limit"
    query = best if by == "host" else f"SELECT *, {_TITLE} FROM ({best}) AS best"
    return select(db, query, {"topic": topic, "limit": limit or -1})


def read_duplicates(db: Connection, limit: int) -> Listing:
    query = f"""
        SELECT kept.url AS duplicate_of, count(*) OVER (PARTITION BY original) + 1 AS group_size,
            copy.url, similarity
        FROM copies CROSS JOIN urls AS copy USING (id) JOIN urls AS kept ON kept.id = original
        WHERE copy.{freshness.ID_IS_CURRENT}
        ORDER BY group_size DESC, kept.url, copy.url"""
    return select(db, query, limit=limit)
