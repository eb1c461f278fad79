"""Memory that a worker shares with its owner, and that tells what a dead worker was doing."""

import mmap
import pickle
import socket
import tempfile

from crawlrank.crawler.messages import Visit
from crawlrank.crawler.workers.forkserver import FORKSERVER
from crawlrank.crawler.workers.parse_limits import KILLED

_PID, _TICKET, _VISIT_SIZE = range(3)
_HEADER, _SIZE = 24, 64 * 1024


class WorkerStatus:
    def __init__(self, descriptor: int) -> None:
        self._bytes = mmap.mmap(descriptor, 0)
        self._numbers = memoryview(self._bytes).cast("q")

    @property
    def pid(self) -> int:
        """0 until the worker has started."""
        return self._numbers[_PID]

    @pid.setter
    def pid(self, pid: int) -> None:
        self._numbers[_PID] = pid

    def begin_parsing(self, ticket: int, if_killed: Visit | None = None) -> None:
        packed = pickle.dumps(if_killed) if if_killed else b""
        if 0 < len(packed) <= _SIZE - _HEADER:
            self._bytes[_HEADER : _HEADER + len(packed)] = packed
            self._numbers[_VISIT_SIZE] = len(packed)
        self._numbers[_TICKET] = ticket

    def end_parsing(self) -> None:
        self._numbers[_TICKET] = self._numbers[_VISIT_SIZE] = 0

    def last_visit(self) -> Visit | None:
        """The answer for the page that the worker died of, if it died of one."""
        if not (ticket := self._numbers[_TICKET]):
            return None
        packed = self._bytes[_HEADER : _HEADER + self._numbers[_VISIT_SIZE]]
        visit: Visit = pickle.loads(packed) if packed else KILLED
        return visit._replace(ticket=ticket)


def start_worker() -> tuple[socket.socket, WorkerStatus]:
    ours, theirs = socket.socketpair()
    with theirs, tempfile.TemporaryFile(buffering=0) as file:
        file.write(bytes(_SIZE))
        FORKSERVER.spawn(theirs.fileno(), file.fileno())
        return ours, WorkerStatus(file.fileno())
