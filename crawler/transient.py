"""Which failures may pass, so that asking again is worth it."""

from crawlrank.config.causes import Cause
from crawlrank.crawler.messages import Visit

# Any 5xx may pass, as CDNs and proxies make up their own, unless it refuses the kind of request.
ATTEMPTS_BY_STATUS = dict.fromkeys([408, 421, 425, 429, *range(500, 600)], 4)
ATTEMPTS_BY_STATUS |= {500: 3, 504: 3, 501: 0, 505: 0, 506: 0, 510: 0}
INTERRUPTIONS = {Cause.CUT_OFF: 4, Cause.TIMEOUT: 2, Cause.SLOW_BODY: 2}
NO_CONNECTION = (Cause.DNS, Cause.CONNECTION, Cause.TLS, Cause.PROXY)


def may_pass(visit: Visit) -> bool:
    """Whether a failure says more about the moment than about the page, as a lone 500 does not."""
    if visit.has_failed:
        return visit.cause in INTERRUPTIONS or visit.cause in NO_CONNECTION
    return visit.status != 500 and is_passing_status(visit.status or 0)


def is_passing_status(status: int) -> bool:
    return bool(ATTEMPTS_BY_STATUS.get(status))
