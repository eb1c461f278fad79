"""HTTP statuses, by what they say of a page."""

GONE = (404, 410)
PERMANENT, TEMPORARY = (301, 308), (302, 303, 307)
REDIRECTS = PERMANENT + TEMPORARY
# Any 5xx is retried, as CDNs and proxies make up their own, unless it refuses the kind of request.
ATTEMPTS_BY_STATUS = dict.fromkeys([408, 421, 425, 429, *range(500, 600)], 4)
ATTEMPTS_BY_STATUS |= {500: 3, 504: 3, 501: 0, 505: 0, 506: 0, 510: 0}


def is_success(status: int | None) -> bool:
    return status is not None and 200 <= status < 300


def is_retried(status: int | None) -> bool:
    return bool(ATTEMPTS_BY_STATUS.get(status or 0))
