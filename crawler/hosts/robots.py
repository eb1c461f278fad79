"""Reading robots.txt by RFC 9309: the group that applies, its delay, and the sitemaps."""

import math
import re
from dataclasses import dataclass

from crawlrank.crawler.extract.directives import product_token
from crawlrank.crawler.hosts.path_rules import PathRules
from crawlrank.crawler.urls import path_of, try_resolve

# Common misspellings count, as they do for the large search engines.
_LINE = re.compile(
    r"\s*(?:(?P<agent>use[rg][- ]?agent)|(?P<allow>allow)|(?P<disallow>d[ie][sa]+l+[oa]w)"
    r"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?maps?))(?=[\s:]):?\s*:?|\s*(?P<url>)(?=https?://\S*sitemap)",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"[a-z0-9_-]+|\*(?!\S)")


@dataclass(frozen=True)
class Robots:
    rules: PathRules | None = None  # None if the file has none for us
    delay: float = 0.0
    sitemaps: tuple[str, ...] = ()

    def allows(self, url: str) -> bool:
        return self.rules is None or self.rules.allows(path_of(url))


def parse_robots(body: bytes, url: str, user_agent: str) -> Robots:
    token = product_token(user_agent)
    rules: dict[str, list[tuple[str, bool]]] = {}
    delays: dict[str, float] = {}
    sitemaps: dict[str | None, None] = {}
    group: set[str] = set()  # those of the current group's agents that concern us
    group_has_rules = False
    latest_agents: set[str] = set()  # a delay belongs to the agents right above it
    previous = None
    for line in re.split(r"[\r\n]+", body.decode("utf-8-sig", "surrogateescape")):
        if not (found := _LINE.match(line)):
            continue
        field, value = found.lastgroup, line[found.end() :].partition("#")[0].strip()
        if field == "agent":
            if group_has_rules:
                group, group_has_rules = set(), False
            if previous != "agent":
                latest_agents = set()
            if (agent := _TOKEN.match(value.lower())) and agent[0] in (token, "*"):
                group.add(agent[0])
                latest_agents.add(agent[0])
                rules.setdefault(agent[0], [])
        elif field in ("sitemap", "url"):
            sitemaps[try_resolve(url, value) if value else None] = None
            continue
        elif field == "delay":
            delays |= dict.fromkeys(latest_agents, _seconds(value))
        else:
            group_has_rules = True
            for name in group if value else ():
                rules[name].append((value, field == "allow"))
        previous = field
    chosen = token if token in rules else "*"
    matcher = PathRules(rules[chosen]) if rules.get(chosen) else None
    return Robots(matcher, delays.get(chosen, 0.0), tuple(filter(None, sitemaps)))


def _seconds(value: str) -> float:
    try:
        seconds = float(value)
    except ValueError:
        return 0.0
    return seconds if 0 <= seconds < math.inf else 0.0
