"""Ray: the connection, placement, actors and their restarts."""

import os
import re
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

from crawlrank.cluster.ray_guard import init_guarded
from crawlrank.config.errors import CrawlrankError, UsageError

T = TypeVar("T")

_CONNECT_SECONDS, _PLACE_SECONDS = 10, 60
_MINIMUM = 0.0001  # the least of a resource that Ray hands out

# A local cluster's processes die with the thread that started them, so that one must last.
_RAY_THREAD = ThreadPoolExecutor(1, "ray")
_LOCK = threading.Lock()
_users: list[str] = []  # of the connection that we made, each by the address it asked for


class Unreachable(CrawlrankError):
    """An actor has died, or cannot be reached."""


@dataclass(frozen=True)
class Actor:
    """A `Shard` in another process. It can be passed to other actors."""

    handle: Any

    def call(self, method: str, *arguments: Any) -> Future[Any]:
        return _outcome(getattr(self.handle, method).remote(*arguments))

    def kill(self) -> None:
        import ray

        ray.kill(self.handle)


class Runtime:
    """The little that this package needs from Ray. Nodes go by their addresses."""

    def __init__(self, ray: Any) -> None:
        self._ray = ray

    def cores_by_node(self) -> dict[str, int]:
        """Of the nodes that are alive."""
        cores = Counter[str]()
        try:
            nodes = self._ray.nodes()
        except (self._ray.exceptions.RayError, OSError):
            raise Unreachable("the head node of the Ray cluster does not answer") from None
        for node in nodes:
            if node["Alive"]:
                cores[node["NodeManagerAddress"]] += int(node["Resources"].get("CPU", 0))
        return cores

    def run_on(self, node: str, function: Callable[..., T], *arguments: Any) -> Future[T]:
        task = self._ray.remote(function).options(**_pinned_to(node))
        return _outcome(task.remote(*arguments))

    def spread(self, count: int) -> list[str]:
        """A node for each of this many shards."""
        util = self._ray.util
        group = util.placement_group([{"CPU": _MINIMUM}] * count, strategy="SPREAD")
        try:
            if not any(self.cores_by_node().values()) or not group.wait(_PLACE_SECONDS):
                raise CrawlrankError("no node of the Ray cluster has a CPU to spare")
            placed = util.placement_group_table(group)["bundles_to_node_id"]
        finally:
            util.remove_placement_group(group)
        addresses = {node["NodeID"]: node["NodeManagerAddress"] for node in self._ray.nodes()}
        return [addresses[placed[number]] for number in range(count)]

    def start_actor(
        self, node: str, kind: type, arguments: Sequence[Any], *, threads: int, restarts: bool
    ) -> Actor:
        """With `restarts`, calls wait for it to come back, and may then arrive twice."""
        limit = -1 if restarts else 0
        options = {"max_concurrency": threads, "max_restarts": limit, "max_task_retries": limit}
        actor = self._ray.remote(kind).options(**options, **_pinned_to(node))
        return Actor(actor.remote(*arguments))


@contextmanager
def connected(address: str) -> Iterator[Runtime]:
    """If the program is connected to Ray already, that connection is used, and stays."""
    with _LOCK:
        ray = _import_ray()
        if _users and address != _users[0]:
            raise CrawlrankError(f"this program is still using Ray at {_users[0]}")
        is_ours = bool(_users) or not ray.is_initialized()
        _users.extend([address] * is_ours)
    try:
        _RAY_THREAD.submit(_connect, ray, address).result()
        yield Runtime(ray)
    finally:
        with _LOCK:
            del _users[: int(is_ours)]
            if is_ours and not _users:
                _RAY_THREAD.submit(ray.shutdown).result()


def _import_ray() -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise CrawlrankError('this needs Ray: pip install "ray>=2.61,<3"') from None
    return ray


def _connect(ray: Any, address: str) -> None:
    if ray.is_initialized():
        return
    if address not in ("local", "auto"):
        _require_listener(address)
    try:
        init_guarded(ray, address)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        cause = " ".join(str(error).split())
        raise CrawlrankError(f"cannot use Ray at {address}: {cause}") from None


def _require_listener(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path or "@" in address:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise UsageError("--ray must be HOST:PORT of the head node, auto or local") from None
    except OSError as error:
        cause = (error.strerror or "no answer").lower()
        raise CrawlrankError(f"cannot reach Ray at {address}: {cause}") from None


def _pinned_to(node: str) -> dict[str, Any]:
    """By address, because a node that comes back has a new id."""
    return {"num_cpus": 0, "resources": {f"node:{node}": _MINIMUM}}


def _for_the_user(error: BaseException) -> BaseException | None:
    if isinstance(error, CrawlrankError | OSError):
        return error
    if missing := re.search(r"No module named '\w+", str(error)):
        return CrawlrankError(f"{missing[0]}': every node needs crawlrank installed")
    return None


def _outcome(reference: Any) -> Future[Any]:
    """The result, with our own errors as they were raised."""
    from ray.exceptions import RayError, RayTaskError

    outcome: Future[Any] = Future()

    def resolve(done: Future[Any], _keep_alive: Any = reference) -> None:
        error = done.exception()
        if error is None:
            outcome.set_result(done.result())
        elif isinstance(error, RayTaskError):
            outcome.set_exception(_for_the_user(error.cause) or error)
        else:
            cause = str(error).strip().partition("\n")[0]
            outcome.set_exception(Unreachable(cause) if isinstance(error, RayError) else error)

    reference.future().add_done_callback(resolve)
    return outcome
