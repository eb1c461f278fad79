"""`explain`: what became of one URL, and where its rank comes from. Only indexed look-ups."""

from collections.abc import Iterator
from typing import Any

from crawlrank.config.causes import Cause
from crawlrank.config.limits import SOLVER_ERROR
from crawlrank.config.statuses import is_success
from crawlrank.config.wording import counted
from crawlrank.jobs.lookup import page_named, required_page
from crawlrank.storage.codes import LinkFlag
from crawlrank.storage.database import Connection, get_meta
from crawlrank.storage.queries import explanations
from crawlrank.storage.queries.listing import Listing, Row
from crawlrank.storage.queries.urls import url_of

Line = tuple[str, str | None, float | None, float | None, str | None]

COLUMNS = ("section", "url", "pagerank", "share", "detail")

_NAMED = 10  # of the pages that are folded into this one, or that link to an unranked one


def explain(db: Connection, name: str, limit: int) -> Listing:
    """Call this inside a transaction. `limit` bounds the inlinks; the rest share a row."""
    page = required_page(db, name.strip() if page_named(db, name) is None else name)
    row = explanations.page_row(db, page)
    node = explanations.node_of(db, page)
    lines = [*_state(db, page, row), *_path(db, page, row), *_folds(db, page, row, node)]
    if node is not None:
        lines += _rank(db, node, limit)
    else:
        lines.append(_note("score", row["url"], _why_unranked(row)))
        for source, anchor, flags in explanations.linking_pages(db, page, limit):
            nofollow = " (nofollow)" * (not flags & LinkFlag.FOLLOWED)
            lines.append(_note("linked from", source, f"{anchor or ''}{nofollow}".strip()))
    return Listing(COLUMNS, lines)


def _note(section: str, url: str | None, detail: str | None) -> Line:
    return section, url, None, None, detail


def _state(db: Connection, page: int, row: Row) -> Iterator[Line]:
    state, status = row["state"], row["status"]
    if state == "fetched" and not status:
        state = "imported"
    parts = [status and f"HTTP {status}", row["content_type"], row["noindex"] and "noindex"]
    outcome = ", ".join(filter(None, [*parts, row["reason"]]))
    if not row["is_current"]:
        state, outcome = "not current", row["reason"]
    if state == "queued":
        outcome = outcome or "the crawl has not come to it yet"
    yield _note("state", row["url"], f"{state}: {outcome}" if outcome else state)
    if row["fetched_at"]:
        yield _note("fetched", None, row["fetched_at"])
    if row["title"]:
        yield _note("title", None, row["title"])
    for how, source in explanations.discoveries(db, page):
        yield _note("found", source, how)


def _path(db: Connection, page: int, row: Row) -> Iterator[Line]:
    if row["depth"] is None:
        if explanations.has_seeds(db):
            yield _note("path", None, "no click path from a seed is known")
        return
    for url, depth, is_redirect, anchor in explanations.click_path(db, page):
        step = "redirect" if is_redirect else f"click {depth}" if depth else "seed"
        yield _note("path", url, f"{step}: {anchor}" if anchor else step)


def _folds(db: Connection, page: int, row: Row, node: int | None) -> Iterator[Line]:
    if node in (page, None):
        for column, relation in (
            ("redirect_to", "redirects to"),
            ("canonical", "canonical"),
            ("duplicate_of", "duplicate of"),
        ):
            if row[column] not in (None, row["url"]):
                yield _note(relation, row[column], "not folded into it")
    if node is None:
        return
    if node != page:
        yield _note("folded into", url_of(db, node), _why_folded(row))
        return
    members = explanations.folded_into(db, node)
    for member in members[:_NAMED]:
        theirs = explanations.page_row(db, member)
        yield _note("stands for", theirs["url"], _why_folded(theirs))
    if len(members) > _NAMED:
        yield _note("stands for", None, counted(len(members) - _NAMED, "more URL"))


def _why_folded(row: Row) -> str:
    if row["redirect_to"]:
        return f"it redirects to {row['redirect_to']}"
    reasons = []
    if row["canonical"] not in (None, row["url"]):
        reasons.append(f"its canonical is {row['canonical']}")
    if row["duplicate_of"]:
        percent = int(100 * row["similarity"])
        reasons.append(f"it is a near-duplicate ({percent}%) of {row['duplicate_of']}")
    return "; ".join(reasons) or "as of the last `crawlrank rank`"


def _why_unranked(row: Row) -> str:
    if row["cause"] == Cause.NO_PATH:
        return "not ranked: a new crawl would not find it"
    if row["state"] == "fetched" and is_success(row["status"] or 200):
        if row["was_only_checked"]:
            return "not ranked: it is on another site, and only its status was checked"
        return "not ranked yet: run `crawlrank rank`"
    return "not ranked: only pages that were fetched with a 2xx status are"


def _rank(db: Connection, node: int, limit: int) -> Iterator[Line]:
    damping = get_meta(db, "ranked_damping")
    url, score, place, nodes, dangling = explanations.rank_of(db, node)

    def part(section: str, url: str | None, amount: float, detail: Any) -> Line:
        return section, url, amount, amount / score, detail

    yield part("score", url, score, f"number {place:,} of {nodes:,}")
    total = named = 0.0
    count = 0
    for count, (source, passed, anchor) in enumerate(explanations.inflows(db, node), 1):
        total += damping * passed
        if not limit or count <= limit:
            named = total
            yield part("inlink", source, damping * passed, anchor)
    if limit and count > limit:
        yield part("inlink", None, total - named, counted(count - limit, "more page"))
    teleport = (1 - damping + damping * dangling) / nodes
    yield part("teleport", None, teleport, "random jumps, and those from dead ends")
    if abs(rest := score - total - teleport) > SOLVER_ERROR:
        yield part("unexplained", None, rest, "the links have changed: run `crawlrank rank`")
