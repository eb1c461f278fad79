"""Whether what a request met says that a link is broken."""

from crawlrank.config.causes import Cause

_TOO_MANY_REQUESTS = 429
_TURNS_ROBOTS_AWAY = (401, 403, 405, 406, 999)  # from another site, these say little of the link

# A visitor would meet these too. Every other cause lies with the crawl's own limits, rules or
# proxy, or with what the host asks of robots.
_STOP_VISITORS = {
    Cause.INVALID_URL,
    Cause.DNS,
    Cause.CONNECTION,
    Cause.CERTIFICATE,
    Cause.TLS,
    Cause.TIMEOUT,
    Cause.CUT_OFF,
    Cause.MALFORMED,
    Cause.BAD_ENCODING,
    Cause.BAD_REDIRECT,
    Cause.HTTP_ERROR,
}


def is_broken(status: int | None, cause: str | None, *, external: bool) -> bool:
    if cause:
        return cause in _STOP_VISITORS
    if not status or status < 400 or status == _TOO_MANY_REQUESTS:
        return False
    return not (external and status in _TURNS_ROBOTS_AWAY)
