"""How each seed fared."""

from collections.abc import Callable, Iterator

from crawlrank.config import limits
from crawlrank.config.causes import Cause, cause_of_status
from crawlrank.config.statuses import is_success
from crawlrank.storage.database import Connection
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.urls import Answer, Answers, read_answers

_UNKNOWN = Answer("queued")


def seed_outcomes(
    db: Connection, look_up: Callable[[set[str]], Answers] | None = None
) -> Iterator[Row]:
    """For each seed: where its redirects end, and the `problem` if that is no usable page.

    `look_up` gives the answers, if the pages are not in this file.
    """
    seeds = db.execute("SELECT url FROM seeds CROSS JOIN urls ON id = page WHERE given")
    ends = {seed: seed for (seed,) in seeds}
    known: Answers = {}
    moving = list(ends)
    for _ in range(2 * limits.REDIRECTS):
        if wanted := {ends[seed] for seed in moving} - known.keys():
            known |= look_up(wanted) if look_up else read_answers(db, wanted)
        moving = [seed for seed in moving if _leads_on(known.get(ends[seed], _UNKNOWN))]
        ends |= {seed: known[ends[seed]].redirect_to for seed in moving}
    for seed, url in ends.items():
        state, status, _, reason, cause = known.get(url, _UNKNOWN)
        is_error = (status or 0) >= 300
        is_fine = not is_error and cause in (None, Cause.TEMPORARY_REDIRECT)
        outcome = reason or (f"HTTP {status}" if status else state)
        outcome = outcome if url == seed else f"redirects to {url}: {outcome}"
        yield {
            "url": seed,
            "end": url,
            "status": status,
            "outcome": outcome,
            "problem": None if is_fine else outcome,
            "cause": cause or (cause_of_status(status) if status and is_error else None),
        }


def _leads_on(answer: Answer) -> bool:
    return bool(answer.redirect_to) and not answer.reason and not is_success(answer.status)
