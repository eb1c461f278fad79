"""What a failure means for its URL and for its host."""

import logging
import time
from typing import NamedTuple

from crawlrank.config.causes import INTERRUPTIONS, NO_CONNECTION, Cause
from crawlrank.config.statuses import ATTEMPTS_BY_STATUS
from crawlrank.crawler.hosts.job import Job
from crawlrank.crawler.hosts.politeness import seconds_to_wait
from crawlrank.crawler.hosts.schedule import Hosts
from crawlrank.crawler.messages import Visit

log = logging.getLogger(__name__)

_WAIT_WORTH_TELLING = 10
_UNREADABLE = dict.fromkeys([Cause.MALFORMED, Cause.BAD_ENCODING, Cause.PARSE_LIMIT], 2)
_ATTEMPTS_BY_CAUSE = INTERRUPTIONS | _UNREADABLE
_HOST_OUT_OF_REACH = (Cause.CERTIFICATE, Cause.PROXY_REFUSED, Cause.PRIVATE_ADDRESS)
_FIRST_BACKOFF = 0.4
_CONNECTION_ATTEMPTS = 3

# A host counts as down when it has done nothing but fail both this often and for this long.
_DOWN_AFTER_FAILURES, _DOWN_AFTER_SECONDS = 8, 20.0


class Verdict(NamedTuple):
    retry_in: float | None = None
    host_is_down: bool = False
    ask_next_run: bool = False  # although the outcome stands


def judge_attempt(hosts: Hosts, job: Job, visit: Visit, now: float) -> Verdict:
    """Adapt the host's pace to a visit, and decide whether its outcome stands."""
    host = job.host
    if visit.cause is Cause.WORKER_LOST:
        return Verdict(retry_in=0.0)
    if visit.cause in _HOST_OUT_OF_REACH:
        return Verdict(host_is_down=True)
    by_status = ATTEMPTS_BY_STATUS.get(visit.status or 0, 0)
    attempts = _ATTEMPTS_BY_CAUSE.get(visit.cause, 0) if visit.cause else by_status
    if not attempts and visit.cause not in NO_CONNECTION:
        host.failures = 0
        if not visit.has_failed:
            host.pace.answered(visit.latency)
        return Verdict()

    job.attempts += 1
    backoff = _FIRST_BACKOFF * 2 ** (job.attempts - 1)
    if (wait := seconds_to_wait(visit.retry_after, time.time())) is not None:
        if wait >= _WAIT_WORTH_TELLING and host.pace.not_before < now:
            log.info("%s asks for a pause of %.0f s", host.origin, wait)
        hosts.hold(host, wait)
    # One page that always answers 503 says little about its host.
    if visit.status == 429 or (visit.status == 503 and job.attempts == 1):
        host.pace.overloaded(job.asked_at, now)

    if is_the_hosts_doing := visit.cause is not Cause.PARSE_LIMIT:
        host.failing_since = host.failing_since if host.failures else now
        host.failures += 1
    if visit.cause in NO_CONNECTION:
        hosts.hold(host, backoff)
        # A host that answers others meanwhile, as with one bad server of several, is not down yet.
        is_down = min(job.attempts, host.failures) >= _CONNECTION_ATTEMPTS
        return Verdict(backoff, host_is_down=is_down or job.attempts >= 2 * _CONNECTION_ATTEMPTS)
    is_outage = host.failures >= _DOWN_AFTER_FAILURES
    if is_outage and visit.is_transient and now - host.failing_since > _DOWN_AFTER_SECONDS:
        return Verdict(host_is_down=True)
    if job.attempts < attempts or hosts.wait_is_too_long(host):
        return Verdict(retry_in=backoff)
    return Verdict(ask_next_run=visit.is_transient or (is_outage and is_the_hosts_doing))
