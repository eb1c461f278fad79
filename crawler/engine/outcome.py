"""Whether a run has done its job, judged from what it has left in the file."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

from crawlrank.config.causes import Cause
from crawlrank.config.settings import Settings
from crawlrank.config.wording import counted
from crawlrank.crawler.frontier.scope import Scope
from crawlrank.crawler.urls import origin_of
from crawlrank.storage.crawl import resume
from crawlrank.storage.queries.listing import Row
from crawlrank.storage.queries.status import (
    read_traps,
    skipped_as_actions,
    skipped_for_lack_of_depth,
    waiting_hosts,
)

if TYPE_CHECKING:
    from crawlrank.crawler.engine.run import Place

log = logging.getLogger(__name__)

_EXAMPLES = 5  # of each kind of warning
_LOG_IN = "give a login with --auth or --header 'Cookie: …'"
_ADVICE: dict[str, str] = {
    Cause.WALL: "Run again when the site is back. For a bot check, try a longer --delay or have"
    f" the site allow your --user-agent; for a private site, {_LOG_IN}. If these are the real"
    " pages, add --accept-changes, or --exclude them",
    Cause.FORBIDDEN: f"Have the site allow your --user-agent, or {_LOG_IN}",
    Cause.LOGIN: f"To crawl behind it, {_LOG_IN}",
    Cause.LONG_WAIT: "Run again after that wait",
}
_USUAL_ADVICE = "Run again when the site is back"
# A seed that gives one of these has a site behind it, which the crawl could not see.
_BLOCKED = (Cause.FORBIDDEN, Cause.LOGIN, Cause.RATE_LIMITED, Cause.TIMEOUT, Cause.CUT_OFF)


class Outcome:
    def __init__(self, place: "Place", settings: Settings, counts: Counter[str]) -> None:
        self._place, self._settings, self._counts = place, settings, counts
        self._seeds = list(place.seed_outcomes())
        if settings.accept_changes and counts["is_refresh"]:  # the user knows that it has gone
            for seed in self._seeds:
                seed["problem"] = None if (seed["status"] or 0) // 100 == 4 else seed["problem"]
        self._hosts = sorted(chain(*place.ask(waiting_hosts, 0)), key=lambda host: -host["urls"])
        self._left = self._left_of_own_sites()

    def failure(self, seeds: Sequence[str]) -> str | None:
        """Why the run has failed, if it has. `seeds` are those that it was started for."""
        asked, counts = set(seeds), self._counts
        failed = [seed for seed in self._seeds if seed["url"] in asked and seed["problem"]]
        has_no_seed = len(failed) == len(asked)
        if counts["is_refresh"]:
            is_stopped = counts["stopped_seeds"] == len(self._seeds)
            lead = "the refresh stopped, and the stored pages stand"
            if self._left and (is_stopped or counts["walled"] > counts["pages"]):
                host = self._left[0]
                return f"{lead}: {host['origin']}: {_advised(host['reason'], host['cause'])}"
            if has_no_seed:
                return f"{lead}: {failed[0]['url']}: {_advised(failed[0]['problem'], Cause.WALL)}"
        if has_no_seed:
            lead = f"none of {len(asked)} seeds could be fetched;"
            problem = _advised(failed[0]["problem"], failed[0]["cause"])
            return f"{'could not fetch' if len(asked) == 1 else lead} {failed[0]['url']}: {problem}"
        for seed in failed[:_EXAMPLES]:
            log.warning("could not fetch the seed %s: %s", seed["url"], seed["problem"])
        return None

    def what_is_left(self) -> str | None:
        """What a wall or an outage kept from being fetched of the seeds' sites, and what to do."""
        if not (left := self._left):
            return None
        first, urls = left[0], counted(sum(host["urls"] for host in left), "URL")
        others = f" and {counted(len(left) - 1, 'other host')}" * (len(left) > 1)
        advice = _ADVICE.get(first["cause"], _USUAL_ADVICE)
        return f"{urls} left on {first['origin']}{others}: {first['reason']}. {advice}"

    def warn_of_gaps(self) -> None:
        """Those that `what_is_left` does not tell."""
        place, told = self._place, self._left[:1]
        for host in [host for host in self._hosts if host not in told][:_EXAMPLES]:
            log.warning("%s is left for a later run: %s", host["origin"], host["reason"])
        for trap in list(chain(*place.ask(read_traps, _EXAMPLES)))[:_EXAMPLES]:
            urls = counted(trap["skipped"], "URL")
            log.warning("skipped %s in the trap %s (see --allow-trap)", urls, trap["family"])
        if actions := sum(place.ask(skipped_as_actions)):
            log.info("skipped %s that may act (see --allow-action)", counted(actions, "link"))
        has_limit = self._settings.max_depth is not None
        if has_limit and (orphans := sum(place.ask(skipped_for_lack_of_depth))):
            urls = counted(orphans, "URL")
            log.warning("--max-depth skipped %s that no click path leads to", urls)

    def _left_of_own_sites(self) -> list[Row]:
        blocked = [seed for seed in self._seeds if seed["problem"] and _is_blocked(seed)]
        if not self._hosts and not blocked:
            return []
        scope = Scope(self._settings.scope)
        ends = {origin_of(seed[name]) for seed in self._seeds for name in ("url", "end")}
        for origin in ends:
            scope.add_seed(origin + "/")
        # A `www.` or a subdomain that has never answered is a broken link, and no outage.
        origins = [host["origin"] for host in self._hosts if scope.is_home(host["origin"])]
        origins += [origin_of(seed["end"]) for seed in blocked]
        working = set(chain(*self._place.ask(resume.origins_with_pages, origins)))
        left = [
            host
            for host in self._hosts
            if host["origin"] in ends
            or host["origin"] in working
            or (host["cause"] == Cause.WALL and scope.is_home(host["origin"]))
        ]
        for seed in blocked:
            origin = origin_of(seed["end"])
            is_unseen = origin not in working or seed["cause"] == Cause.LOGIN
            if is_unseen and all(host["origin"] != origin for host in left):
                about = {"reason": seed["problem"], "cause": seed["cause"], "urls": 1}
                left.append({"origin": origin_of(seed["url"]), **about})
        return left


def _is_blocked(seed: Row) -> bool:
    return seed["cause"] in _BLOCKED or (seed["status"] or 0) >= 500


def _advised(problem: str, cause: str) -> str:
    return f"{problem}. {_ADVICE[cause]}" if cause in _ADVICE else problem
