"""How many connections a process may hold, and telling when it has run out."""

import errno
import os
import resource
import socket
from contextlib import suppress

_RESERVED = 48  # for the event loop, name lookups and the WARC file
_SHORTAGES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS)


def allow_many_connections() -> int:
    """Raise the limit on open files as far as it goes. Returns the sockets that fit in it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 65536 if hard == resource.RLIM_INFINITY else hard
    if soft != resource.RLIM_INFINITY:
        with suppress(ValueError, OSError):  # macOS may refuse; the usual limit then holds
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
        wanted = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return max(wanted - _RESERVED, 3)


def is_shortage(error: BaseException) -> bool:
    """Whether this machine is to blame for an error, for want of descriptors."""
    if isinstance(error, socket.gaierror):  # a resolver that cannot open a file finds no name
        try:
            socket.socket().close()
        except OSError as probe:
            error = probe
    # By the text, because the errors of several addresses arrive merged into one.
    return isinstance(error, OSError) and (
        error.errno in _SHORTAGES or any(os.strerror(code) in str(error) for code in _SHORTAGES)
    )
