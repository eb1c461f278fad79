"""Starting Ray without the defaults that are unsafe here, or not at all.

Left alone, Ray writes down the command line with any password in it, prints every call that it
retries on standard output, and opens a local cluster to the machine's network. It has options for
none of these, so private names are replaced while it starts. Since an upgrade may drop such a name
or stop using it, each must exist, and the command line and addresses that Ray took are checked.
"""

import logging
import os
from collections.abc import Iterable
from contextlib import ExitStack
from operator import attrgetter
from typing import Any
from unittest.mock import patch

from crawlrank.config.errors import CrawlrankError

_ENTRYPOINT = "crawlrank"
_LOOPBACK = ("127.0.0.1", "::1")


def init_guarded(ray: Any, address: str) -> None:
    """`ray.init`. If a check fails, Ray is not left running."""
    is_local = address == "local"
    list_jobs = _private(ray, "state.jobs")
    with ExitStack() as patches:

        def replace(module: str, name: str, value: object) -> None:
            _private(ray, f"{module}.{name}")
            patches.enter_context(patch.object(_private(ray, module), name, value))

        replace("utils", "get_entrypoint_name", lambda: _ENTRYPOINT)
        replace("worker", "listen_error_messages", lambda *_: None)
        if is_local:
            # Ray's default on macOS. Its processes read the variable as they import it, which
            # this one has done already.
            patches.enter_context(patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
            replace("ray_constants", "ENABLE_RAY_CLUSTER", False)
            _require_loopback(ray, [ray.util.get_node_ip_address()])
        options = {"include_dashboard": False} if is_local else {}
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    try:
        if is_local:
            _require_loopback(ray, [node["NodeManagerAddress"] for node in ray.nodes()])
        own = ray.get_runtime_context().get_job_id()
        recorded = [job.get("Entrypoint") for job in list_jobs() if job.get("JobID") == own]
        if recorded != [_ENTRYPOINT]:
            raise _refusal(ray, "it may have recorded the command line, with any password in it")
    except BaseException:
        ray.shutdown()
        raise


def _private(ray: Any, name: str) -> Any:
    try:
        return attrgetter(f"_private.{name}")(ray)
    except AttributeError:
        raise _refusal(ray, f"it has no ray._private.{name}") from None


def _require_loopback(ray: Any, addresses: Iterable[str]) -> None:
    for address in addresses:
        if address not in _LOOPBACK:
            raise _refusal(ray, f"its local cluster takes the address {address}, not loopback")


def _refusal(ray: Any, cause: str) -> CrawlrankError:
    return CrawlrankError(
        f"cannot use Ray {ray.__version__} safely: {cause}. "
        'Upgrade crawlrank, or pip install "ray==2.61.*"'
    )
