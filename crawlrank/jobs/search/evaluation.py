"""`eval`: the quality of search, by TREC judgements."""

import logging
from pathlib import Path
from statistics import fmean

from crawlrank.analysis.search.measures import measure
from crawlrank.analysis.search.query import parse
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.jobs.lookup import page_named
from crawlrank.jobs.search.index import open_index
from crawlrank.jobs.search.options import Options
from crawlrank.jobs.search.results import rank_pages
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.database import Connection, require_writable
from crawlrank.storage.formats import trec
from crawlrank.storage.queries.listing import Listing

log = logging.getLogger(__name__)

Judgements = dict[str, dict[str, int]]


def evaluate(
    path: Path,
    files: tuple[Path, Path],
    options: Options,
    k: int,
    beta: float,
    depth: int,
    run: Path | None,
) -> Listing:
    """`files` are the queries and the judgements. Each measure is the mean over judged queries."""
    if run:
        require_writable(run)
        if run.exists() and any(file.exists() and run.samefile(file) for file in (path, *files)):
            raise UsageError(f"--run would overwrite {run}, which is an input")
    queries, judged = trec.read_queries(files[0]), trec.read_judgements(files[1])
    if not (shared := [name for name in queries if name in judged]):
        ids = f"{next(iter(queries))!r} against {next(iter(judged))!r}"
        raise CrawlrankError(f"no query of {files[0]} is judged in {files[1]}: their ids are {ids}")
    for left_out, why in ((queries, "has no judgements"), (judged, f"is not in {files[0]}")):
        if names := [name for name in left_out if name not in queries or name not in judged]:
            log.warning("left out each query that %s: %d, such as %r", why, len(names), names[0])
    rankings = {}
    with open_index(path) as index:
        judged = _with_stored_urls(index.db, {name: judged[name] for name in shared}, files[1])
        for name in queries if run else shared:
            pages, scores, *_ = rank_pages(index, parse(queries[name]), options)
            urls = read_by_id(index.db, "urls", "url", pages[:depth])
            rankings[name] = [(url, scores.item(page)) for page, url in urls]
    if run:
        trec.write_run(run, rankings)
    each = [measure([url for url, _ in rankings[name]], judged[name], k, beta) for name in shared]
    return Listing(("measure", "value"), ((m, fmean(row[m] for row in each)) for m in each[0]))


def _with_stored_urls(db: Connection, judged: Judgements, file: Path) -> Judgements:
    """A page that the database lacks keeps its name, and counts as missed."""
    named = {name: page_named(db, name) for grades in judged.values() for name in grades}
    urls = dict(read_by_id(db, "urls", "url", [page for page in named.values() if page]))
    unknown = [name for name, page in named.items() if not page]
    if not urls:
        raise CrawlrankError(f"the database has no page that {file} judges, such as {unknown[0]!r}")
    if unknown:
        log.warning(
            "judged pages that the database lacks: %d, such as %r", len(unknown), unknown[0]
        )
    return {
        query: {urls.get(named[name] or 0, name): grade for name, grade in grades.items()}
        for query, grades in judged.items()
    }
