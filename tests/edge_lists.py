"""Importing an edge list, and reading back what was stored."""

from pathlib import Path

import crawlrank

WEIGHTED = [("1", "2", 1.5), ("2", "3", 2.0), ("3", "1", 1.0), ("3", "3", 0.25)]


def load(content, name="links.csv", db="graph.db", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    crawlrank.load(db, links=name, **options)
    return crawlrank.open(db)


def links(db, columns="source, target, weight", table="links"):
    return sorted(tuple(row.values()) for row in db.sql(f"SELECT {columns} FROM {table}"))
