"""The stable codes beside each `reason`. Programs classify by these, and docs/sql.md lists them."""

from enum import StrEnum


class Cause(StrEnum):
    # Never requested
    OUT_OF_SCOPE = "out_of_scope"
    EXCLUDED = "excluded"
    NOFOLLOW = "nofollow"
    TOO_DEEP = "too_deep"
    URL_TOO_LONG = "url_too_long"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    TRAP = "trap"
    DROPPED_PARAMETER = "dropped_parameter"
    ROBOTS = "robots"
    PRIVATE_ADDRESS = "private_address"
    HOST_BUDGET = "host_budget"
    NOT_ARCHIVED = "not_archived"
    ACTION = "action"
    INVALID_URL = "invalid_url"
    # No answer
    DNS = "dns"
    CONNECTION = "connection"
    CERTIFICATE = "certificate"
    TLS = "tls"
    PROXY = "proxy"  # it could not be reached, or could not reach the host
    PROXY_REFUSED = "proxy_refused"
    TIMEOUT = "timeout"
    # No usable answer
    CUT_OFF = "cut_off"
    SLOW_BODY = "slow_body"
    MALFORMED = "malformed"
    BAD_ENCODING = "bad_encoding"
    TOO_LARGE = "too_large"
    UNPARSABLE = "unparsable"
    PARSE_LIMIT = "parse_limit"
    WORKER_LOST = "worker_lost"  # never stored: the request is simply made again
    # An answer that leads nowhere
    BAD_REDIRECT = "bad_redirect"
    REDIRECT_LOOP = "redirect_loop"
    # An answer in the place of a seed or of a stored page
    FORBIDDEN = "forbidden"
    RATE_LIMITED = "rate_limited"
    HTTP_ERROR = "http_error"
    LOGIN = "login"
    TEMPORARY_REDIRECT = "temporary_redirect"
    # A stored page that a new crawl would not find
    NO_PATH = "no_path"
    # Left for a later run
    WALL = "wall"
    LONG_WAIT = "long_wait"
    ROBOTS_UNREADABLE = "robots_unreadable"


INTERRUPTIONS = {Cause.CUT_OFF: 4, Cause.TIMEOUT: 2, Cause.SLOW_BODY: 2}  # with their attempts
NO_CONNECTION = (Cause.DNS, Cause.CONNECTION, Cause.TLS, Cause.PROXY)


def cause_of_status(status: int) -> Cause:
    """For an error status."""
    if status in (401, 403, 451):
        return Cause.FORBIDDEN
    return Cause.RATE_LIMITED if status == 429 else Cause.HTTP_ERROR
