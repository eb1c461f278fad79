"""How soon a host may be asked again. Plain functions of the time passed in."""

import math
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

# The network can bring two requests closer together than they were sent.
_MARGIN = 1.02
_FIRST_SLOWDOWN, _LONGEST_SLOWDOWN, _RECOVERY = 0.1, 10.0, 0.8
_SMOOTHING = 0.25


@dataclass(slots=True)
class Pace:
    """Shared by a host's origins: by http and https, and with and without `www.`."""

    delay: float
    limit: int
    in_flight: int = 0
    unsent: int = 0  # handed to a worker, which has not yet said when it went out
    last_sent: float = -math.inf
    not_before: float = -math.inf
    slowdown: float = 0.0
    slowed_at: float = -math.inf
    latency: float = 0.0
    usual_latency: float = math.inf
    pages: int = 0

    @property
    def interval(self) -> float:
        return max(self.delay, self.slowdown)

    @property
    def next_time(self) -> float:
        return max(self.last_sent + self.interval * _MARGIN, self.not_before)

    @property
    def has_room(self) -> bool:
        return self.in_flight < self.limit and not self.unsent

    def overloaded(self, asked_at: float, now: float) -> None:
        """The server answered 429 or 503. Requests that were already out say nothing new."""
        if asked_at > self.slowed_at:
            self.slowdown = min(max(2 * self.interval, _FIRST_SLOWDOWN), _LONGEST_SLOWDOWN)
            self.slowed_at = now
            self.last_sent = max(self.last_sent, asked_at)

    def answered(self, latency: float) -> None:
        """Recover, unless answers have become much slower than they were."""
        first = self.usual_latency == math.inf
        self.latency = latency if first else self.latency + _SMOOTHING * (latency - self.latency)
        # The usual latency creeps up, so that a section that is simply slow becomes normal.
        self.usual_latency = min(self.latency, self.usual_latency * 1.02 + 0.001)
        self.slowdown *= _RECOVERY
        if min(latency, self.latency) > 2 * self.usual_latency + 0.2:
            self.slowdown = max(self.slowdown, min(1.5 * self.latency, _LONGEST_SLOWDOWN))
        elif self.slowdown < 0.005:
            self.slowdown = 0.0


def seconds_to_wait(retry_after: str | None, wall_time: float) -> float | None:
    """Retry-After, in either of its forms."""
    try:
        seconds = float(retry_after or "")
    except ValueError:
        try:
            date = parsedate_to_datetime(retry_after or "")
        except (ValueError, OverflowError):
            return None
        seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - wall_time
    # A week at most, so that one wrong header cannot shut a host out for good.
    return None if math.isnan(seconds) else min(max(seconds, 0.0), 7 * 86400)
