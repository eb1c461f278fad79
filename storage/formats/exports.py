"""Writing a crawl out for other tools. The format follows from the file's extension."""

import gzip
import io
import json
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import repeat, starmap
from pathlib import Path
from typing import IO, Any, cast

from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.storage.database import IS_PUBLISHED, Connection
from crawlrank.storage.document import TYPES, Use, columns
from crawlrank.storage.formats.cells import escape_in_json, write_csv
from crawlrank.storage.formats.files import written_whole
from crawlrank.storage.formats.graph_files import Outlinks, RankedGraph, gexf, graphml
from crawlrank.storage.queries import freshness

log = logging.getLogger(__name__)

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
_RANKED = (
    "SELECT scores.*, title, depth, host, fetched_at, cause FROM scores JOIN pages USING (url)"
)
_NODES = f"{_RANKED} ORDER BY pagerank DESC, url"  # a graph needs them all
_RANKED_PAGES = f"{_RANKED} WHERE {freshness.URL_IS_CURRENT} ORDER BY pagerank DESC, url"
# A page that is folded into another has the scores of that one.
_CORPUS = f"""
    SELECT urls.url, {", ".join(columns(Use.EXPORTED))}, text,
        pagerank, link_score, hub, authority, noindex, fetched_at, cause
    FROM (
        SELECT stand_ins.page AS id, ranks.* FROM stand_ins JOIN ranks ON ranks.page = node
        WHERE {IS_PUBLISHED}
        ORDER BY pagerank DESC, id LIMIT -1
    ) CROSS JOIN texts USING (id) JOIN urls USING (id) JOIN fetches USING (id)
    WHERE text != '' AND redirect_to IS NULL AND id NOT IN (SELECT id FROM copies)
        AND {freshness.ID_IS_CURRENT}"""
_REALS = "pagerank link_score hub authority weight score similarity opic cheirank"
_INTEGERS = (
    "inlinks outlinks depth status fetch_order noindex in_sitemap nofollow in_content pages run "
    "old_status new_status"
)
_TYPES = dict.fromkeys(_REALS.split(), "double") | dict.fromkeys(_INTEGERS.split(), "long")
_TYPES |= {n: "double" if kind is float else "long" for n, kind in TYPES.items() if kind is not str}
_GRAPH_FORMATS = {"graphml": graphml, "gexf": gexf}
_ROWS_PER_GROUP = 20_000

Writer = Callable[[Connection, str | None, IO[bytes]], int]


def export(db: Connection, path: Path, table: str | None, outlinks: Iterable[Outlinks]) -> int:
    """Returns the number of rows or nodes. The file appears whole, or not at all."""
    name = path.name.lower()
    extension = name.removesuffix(".gz").rpartition(".")[2]
    if extension not in (extensions := [*_GRAPH_FORMATS, *_WRITERS]):
        raise UsageError(f"{path} must end in .{', .'.join(extensions)}, with or without .gz")
    if table is not None and (table not in TABLES or extension in _GRAPH_FORMATS):
        raise UsageError(f"--table is one of {', '.join(TABLES)}, and is not for graph files")
    for notice in freshness.kept_notices(db):
        log.warning("%s", notice)
    if freshness.count_not_current(db):
        is_whole = table or extension in _GRAPH_FORMATS
        fate = "a table or a graph keeps them" if is_whole else "they are left out"
        log.warning("`pages.cause` marks the pages that are not current; %s", fate)
    with ExitStack() as stack:
        file = stack.enter_context(written_whole(path))
        if name.endswith(".gz"):
            packer = gzip.GzipFile(path.stem, "wb", compresslevel=6, fileobj=file)
            file = cast(IO[bytes], stack.enter_context(packer))
        if extension in _GRAPH_FORMATS:
            file.writelines(map(str.encode, _GRAPH_FORMATS[extension](_ranked_graph(db, outlinks))))
            return int(db.execute("SELECT count(*) FROM scores").fetchone()[0])
        return _WRITERS[extension](db, table and f"SELECT * FROM {table}", file)


def to_networkx(db: Connection, outlinks: Iterable[Outlinks]) -> Any:
    import networkx

    graph = networkx.DiGraph()
    graph.add_nodes_from(_ranked_graph(db, outlinks).nodes)
    for source, targets, weights in outlinks:
        graph.add_weighted_edges_from(zip(repeat(source), targets, weights))
    return graph


def _ranked_graph(db: Connection, outlinks: Iterable[Outlinks]) -> RankedGraph:
    topics: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for topic, url, score in db.execute("SELECT topic, url, score FROM topic_scores"):
        topics[f"topic_{topic}"][url] = score
    cursor = db.execute(_NODES)
    names = [column[0] for column in cursor.description][1:]
    types = {name: _TYPES.get(name, "string") for name in names} | dict.fromkeys(topics, "double")

    def attributes(url: str, *values: Any) -> tuple[str, dict[str, Any]]:
        pairs = zip(types, (*values, *(scores.get(url) for scores in topics.values())), strict=True)
        return url, {name: value for name, value in pairs if value is not None}

    return RankedGraph(types, starmap(attributes, cursor), outlinks)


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
    types = {name: {"double": "float64", "long": "int64"}[kind] for name, kind in _TYPES.items()}
    schema = pyarrow.schema([(name, types.get(name, "string")) for name, *_ in cursor.description])
    with parquet.ParquetWriter(file, schema) as writer:
        while rows := cursor.fetchmany(_ROWS_PER_GROUP):
            writer.write_table(
                pyarrow.table(list(map(list, zip(*rows, strict=True))), schema=schema)
            )
            count += len(rows)
    return count


_WRITERS: dict[str, Writer] = {
    "csv": _table_writer(","),
    "tsv": _table_writer("\t"),
    "parquet": _write_parquet,
    "jsonl": _write_json_lines,
}
