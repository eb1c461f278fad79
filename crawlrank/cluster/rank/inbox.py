"""Where the values that other shards send for a step of a common job wait to be taken."""

import threading
from collections import defaultdict
from typing import Any

from crawlrank.cluster.runtime import Unreachable


class Inbox:
    def __init__(self) -> None:
        self._steps: defaultdict[int, dict[int, Any]] = defaultdict(dict)
        self._changed = threading.Condition()
        self._is_closed = False

    def put(self, step: int, sender: int, value: Any) -> None:
        with self._changed:
            self._steps[step][sender] = value
            self._changed.notify_all()

    def take(self, step: int, senders: int, seconds: float) -> list[Any] | None:
        """Every sender's value, or None if some have not come in time."""
        with self._changed:
            values = self._steps[step]
            if not self._changed.wait_for(
                lambda: self._is_closed or len(values) == senders, seconds
            ):
                return None
            if self._is_closed:
                raise Unreachable("the job was cancelled")
            del self._steps[step]
            return [values[sender] for sender in range(senders)]

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
