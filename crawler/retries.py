"""What a failure means for its URL and for its host."""

import logging
import time
from typing import NamedTuple

from crawlrank.crawler.hosts import Hosts
from crawlrank.crawler.jobs import Job
from crawlrank.crawler.messages import Trouble, Visit
from crawlrank.crawler.politeness import seconds_to_wait

log = logging.getLogger(__name__)

_WAIT_WORTH_TELLING = 10
_ATTEMPTS_BY_STATUS = {408: 4, 429: 4, 500: 3, 502: 4, 503: 4, 504: 3}
_ATTEMPTS_BY_TROUBLE = {Trouble.CUT_OFF: 4, Trouble.NO_ANSWER: 2, Trouble.KILLED_WORKER: 2}
_FIRST_BACKOFF = 0.4
_CONNECTION_ATTEMPTS = 3

# A host counts as down when it has done nothing but fail both this often and for this long.
_DOWN_AFTER_FAILURES, _DOWN_AFTER_SECONDS = 8, 20.0


class Verdict(NamedTuple):
    retry_in: float | None = None
    host_is_down: bool = False
    ask_next_run: bool = False  # although the outcome stands


ACCEPT = Verdict()


def weigh(hosts: Hosts, job: Job, visit: Visit, now: float) -> Verdict:
    """Adapt the host's pace to a visit, and decide whether its outcome stands."""
    host = job.host
    if visit.trouble is Trouble.WORKER_LOST:
        return Verdict(retry_in=0.0)
    if visit.trouble is Trouble.NO_TRUST:
        return Verdict(host_is_down=True)
    by_status = _ATTEMPTS_BY_STATUS.get(visit.status or 0, 0)
    attempts = _ATTEMPTS_BY_TROUBLE.get(visit.trouble, 0) if visit.trouble else by_status
    if not attempts and visit.trouble is not Trouble.NO_CONNECTION:
        host.failures = 0
        if not visit.trouble:
            host.pace.answered(visit.latency)
        return ACCEPT

    job.attempts += 1
    backoff = _FIRST_BACKOFF * 2 ** (job.attempts - 1)
    if visit.trouble is Trouble.NO_CONNECTION:
        hosts.hold(host, backoff)
        return Verdict(backoff, host_is_down=job.attempts >= _CONNECTION_ATTEMPTS)
    if (wait := seconds_to_wait(visit.retry_after, time.time())) is not None:
        if wait >= _WAIT_WORTH_TELLING and host.pace.not_before < now:
            log.info("%s asks for a pause of %.0f s", host.origin, wait)
        hosts.hold(host, wait)
    # One page that always answers 503 says little about its host.
    if visit.status == 429 or (visit.status == 503 and job.attempts == 1):
        host.pace.overloaded(job.asked_at, now)

    if visit.trouble is not Trouble.KILLED_WORKER:
        host.failing_since = host.failing_since if host.failures else now
        host.failures += 1
    is_outage = host.failures >= _DOWN_AFTER_FAILURES
    if is_outage and may_pass(visit) and now - host.failing_since > _DOWN_AFTER_SECONDS:
        return Verdict(host_is_down=True)
    if job.attempts < attempts or hosts.wait_is_too_long(host):
        return Verdict(retry_in=backoff)
    return Verdict(ask_next_run=may_pass(visit) or (is_outage and not visit.trouble))


def may_pass(visit: Visit) -> bool:
    """Whether a failure says more about the moment than about the page, as a lone 500 does not."""
    if visit.trouble:
        return visit.trouble in (Trouble.CUT_OFF, Trouble.NO_ANSWER)
    return visit.status != 500 and visit.status in _ATTEMPTS_BY_STATUS


def cause_of(visit: Visit) -> str:
    return visit.reason or f"HTTP {visit.status}"
