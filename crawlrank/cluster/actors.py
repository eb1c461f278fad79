"""The little that the rest of this package needs from Ray."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, Protocol, TypeVar

from crawlrank.config.errors import CrawlrankError

T = TypeVar("T")


class Unreachable(CrawlrankError):
    """An actor has died, or cannot be reached."""


class Actor(Protocol):
    """A `Shard` in another process. It can be passed to other actors."""

    def call(self, method: str, *arguments: Any) -> Future[Any]: ...

    def kill(self) -> None: ...


class Runtime(Protocol):
    """Nodes go by their addresses."""

    def cores_by_node(self) -> dict[str, int]:
        """Of the nodes that are alive."""

    def run_on(self, node: str, function: Callable[..., T], *arguments: Any) -> Future[T]: ...

    def spread(self, count: int) -> list[str]:
        """A node for each of this many shards."""

    def start_actor(
        self, node: str, kind: type, arguments: Sequence[Any], *, threads: int, restarts: bool
    ) -> Actor:
        """With `restarts`, calls wait for it to come back, and may then arrive twice."""
