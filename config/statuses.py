"""HTTP statuses, by what they say of a page."""

GONE = (404, 410)
PERMANENT, TEMPORARY = (301, 308), (302, 303, 307)
REDIRECTS = PERMANENT + TEMPORARY


def is_success(status: int | None) -> bool:
    return status is not None and 200 <= status < 300
