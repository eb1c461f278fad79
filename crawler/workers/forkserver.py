"""The process that workers are forked from.

It loads the parser and the compiled kernels once, so a worker starts at once and shares their
memory. It inherits no threads and needs no `__main__` guard: it is a fresh interpreter, or a copy
of the command line that is made before anything else runs. It has a session of its own, out of
reach of Ctrl-C, and kills that whole session when its owner goes.
"""

import gc
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crawlrank.analysis.compiled.startup import hide_optional_packages

# A program that crawls again this soon is spared the start-up.
_LINGER_SECONDS = 20


class Forkserver:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._control: socket.socket | None = None
        self._users = 0
        self._expiry: threading.Timer | None = None

    def start_as_copy(self) -> None:
        """Spares an interpreter's start. Only for a process that has no threads or open files."""
        ours, theirs = socket.socketpair()
        with theirs:
            if os.fork() == 0:
                with _then_exit():
                    ours.close()
                    os.setsid()
                    os.dup2(theirs.fileno(), 0)
                    theirs.close()
                    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                    serve()
        self._control = ours

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with self._lock:
            self._users += 1
            if self._expiry:
                self._expiry.cancel()
            self._running()
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                self._expiry = threading.Timer(_LINGER_SECONDS, self._stop_if_unused)
                self._expiry.daemon = True
                self._expiry.start()

    def spawn(self, *descriptors: int) -> None:
        """Start a worker on these descriptors. Failure shows as their being closed."""
        with self._lock, suppress(ConnectionError):
            socket.send_fds(self._running(), [b"+"], descriptors)

    def _running(self) -> socket.socket:
        if self._control and _is_open(self._control):
            return self._control
        self._stop()
        self._control, theirs = socket.socketpair()
        home = str(Path(str(sys.modules["crawlrank"].__file__)).parents[1])
        program = f"import sys; sys.path.append({home!r}); import {__name__} as n; n.serve()"
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )
        return self._control

    def _stop_if_unused(self) -> None:
        with self._lock:
            if not self._users:
                self._stop()

    def _stop(self) -> None:
        if self._control:
            self._control.close()
        if self._process:
            self._process.wait()
        self._control = self._process = None


FORKSERVER = Forkserver()
os.register_at_fork(after_in_child=FORKSERVER.__init__)  # type: ignore[misc]


def serve() -> None:
    gc.disable()  # importing makes no garbage worth looking for
    hide_optional_packages()
    # As it is imported, aiohttp reads all certificates twice, for contexts that no request uses.
    # A worker that fetches takes its owner's variables.
    os.environ.update(OPENBLAS_NUM_THREADS="1", SSL_CERT_FILE=os.devnull)
    from crawlrank.crawler.workers import worker  # the slow import that this process exists for

    worker.prepare()
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=0)
    with suppress(ConnectionError):
        while descriptors := socket.recv_fds(control, 1, 2)[1]:
            if os.fork() == 0:
                with _then_exit():
                    control.close()
                    os.open(os.devnull, os.O_RDONLY)  # takes the place of standard input
                    worker.run(*descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
    os.killpg(0, signal.SIGKILL)


@contextmanager
def _then_exit() -> Iterator[None]:
    """A forked process must never return into its parent's code."""
    try:
        yield
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _is_open(control: socket.socket) -> bool:
    """The forkserver never writes, so anything to read is its end."""
    poll = select.poll()
    poll.register(control, select.POLLIN)
    return not poll.poll(0)
