"""Writing a crawl out for other tools. The format follows from the file's extension."""

import gzip
import io
import json
import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, cast

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage.cells import escape_in_json, printable, write_csv
from crawlrank.storage.database import Connection
from crawlrank.storage.files import written_whole

TABLES = (
    "scores",
    "pages",
    "links",
    "ranked_links",
    "topic_scores",
    "bad_links",
    "alternates",
    "changes",
    "reverse_scores",
    "host_scores",
)
_RANKED_PAGES = """
    SELECT scores.*, title, depth, host FROM scores JOIN pages USING (url)
    ORDER BY pagerank DESC, url"""
# A page that is folded into another has the scores of that one.
_CORPUS = """
    SELECT urls.url, title, lang, text, pagerank, link_score, hub, authority, noindex
    FROM (
        SELECT stand_ins.page AS id, ranks.* FROM stand_ins JOIN ranks ON ranks.page = node
        WHERE generation = (SELECT value FROM meta WHERE key = 'generation')
        ORDER BY pagerank DESC, id LIMIT -1
    ) CROSS JOIN texts USING (id) JOIN urls USING (id) JOIN fetches USING (id)
    WHERE text != '' AND redirect_to IS NULL AND id NOT IN (SELECT id FROM copies)"""
_REALS = "pagerank link_score hub authority weight score similarity opic cheirank"
_INTEGERS = (
    "inlinks outlinks depth status fetch_order noindex in_sitemap nofollow in_content pages run "
    "old_status new_status"
)
_ROWS_PER_GROUP = 20_000

Writer = Callable[[Connection, str | None, IO[bytes]], int]


def export(db: Connection, path: Path, table: str | None) -> int:
    """Returns the number of rows or nodes. The file appears whole, or not at all."""
    name = path.name.lower()
    extension = name.removesuffix(".gz").rpartition(".")[2]
    if extension not in _WRITERS:
        raise UsageError(f"{path} must end in .{', .'.join(_WRITERS)}, with or without .gz")
    if table is not None and (table not in TABLES or extension in ("graphml", "gexf")):
        raise UsageError(f"--table is one of {', '.join(TABLES)}, and is not for graph files")
    with ExitStack() as stack:
        file = stack.enter_context(written_whole(path))
        if name.endswith(".gz"):
            packer = gzip.GzipFile(path.stem, "wb", compresslevel=6, fileobj=file)
            file = cast(IO[bytes], stack.enter_context(packer))
        return _WRITERS[extension](db, table and f"SELECT * FROM {table}", file)


def to_networkx(db: Connection, clean: Callable[[str], str] = str) -> Any:
    import networkx

    graph = networkx.DiGraph()
    cursor = db.execute(_RANKED_PAGES)
    names = [column[0] for column in cursor.description][1:]
    for url, *values in cursor:
        values = [clean(value) if isinstance(value, str) else value for value in values]
        known = {
            name: value for name, value in zip(names, values, strict=True) if value is not None
        }
        graph.add_node(clean(url), **known)
    for topic, url, score in db.execute("SELECT topic, url, score FROM topic_scores"):
        graph.nodes[clean(url)][f"topic_{clean(topic)}"] = score
    links = db.execute("SELECT source, target, weight FROM ranked_links")
    graph.add_weighted_edges_from((clean(a), clean(b), weight) for a, b, weight in links)
    return graph


def _graph_writer(function: str) -> Writer:
    def write(db: Connection, _: str | None, file: IO[bytes]) -> int:
        import networkx

        graph = to_networkx(db, lambda text: re.sub("[\ufffe\uffff]", "\ufffd", printable(text)))
        getattr(networkx, function)(graph, file)
        return len(graph)

    return write


def _table_writer(separator: str) -> Writer:
    def write(db: Connection, query: str | None, file: IO[bytes]) -> int:
        cursor = db.execute(query or _RANKED_PAGES)
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        count = write_csv(text, [column[0] for column in cursor.description], cursor, separator)
        text.detach()
        return count

    return write


def _write_json_lines(db: Connection, query: str | None, file: IO[bytes]) -> int:
    cursor = db.execute(query or _CORPUS)
    names, count = [column[0] for column in cursor.description], 0
    for row in cursor:
        line = json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False)
        file.write(escape_in_json(line).encode() + b"\n")
        count += 1
    return count


def _write_parquet(db: Connection, query: str | None, file: IO[bytes]) -> int:
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise CrawlrankError("Parquet needs pyarrow: pip install pyarrow") from None
    cursor, count = db.execute(query or _RANKED_PAGES), 0
    types = dict.fromkeys(_REALS.split(), "float64") | dict.fromkeys(_INTEGERS.split(), "int64")
    schema = pyarrow.schema([(name, types.get(name, "string")) for name, *_ in cursor.description])
    with parquet.ParquetWriter(file, schema) as writer:
        while rows := cursor.fetchmany(_ROWS_PER_GROUP):
            writer.write_table(
                pyarrow.table(list(map(list, zip(*rows, strict=True))), schema=schema)
            )
            count += len(rows)
    return count


_WRITERS: dict[str, Writer] = {
    "graphml": _graph_writer("write_graphml_xml"),
    "gexf": _graph_writer("write_gexf"),
    "csv": _table_writer(","),
    "tsv": _table_writer("\t"),
    "parquet": _write_parquet,
    "jsonl": _write_json_lines,
}
