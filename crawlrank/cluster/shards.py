"""The driver's hold on a crawl's shards: creating or finding their files, and calling them."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from crawlrank.cluster import runtime as ray_runtime
from crawlrank.cluster.partition import Part
from crawlrank.cluster.runtime import Actor, Runtime, Unreachable
from crawlrank.cluster.shard import Shard, create_file, existing
from crawlrank.config.errors import CrawlrankError, UsageError
from crawlrank.config.settings import VERSION
from crawlrank.storage.database import Connection
from crawlrank.storage.queries.head import cluster_of
from crawlrank.storage.shards.catalog import Location, read_locations, record_shards
from crawlrank.storage.shards.outbox import read_numbers

log = logging.getLogger(__name__)

T = TypeVar("T")

_CORES_PER_SHARD = 4  # about as many workers as one coordinator keeps busy
_SPARE_THREADS = 6  # beside one for each shard that is delivering messages
_CHECK_SECONDS, _CLOSE_SECONDS = 0.5, 5


class Shards:
    """Errors name the shard. Waiting ends with an error when a node that it depends on is down."""

    def __init__(self, runtime: Runtime, crawl: str, locations: Mapping[int, Location], count: int):
        self.locations, self.count = locations, count
        self.actors: dict[int, Actor] = {}
        self.stop = threading.Event()  # ends any waiting with a KeyboardInterrupt
        self._runtime, self._crawl = runtime, crawl
        self._jobs: tuple[str, ...] = ()
        self._actor, self._restarts = Shard, False

    @contextmanager
    def running(
        self, *jobs: str, actor: type[Shard] = Shard, restarts: bool = False
    ) -> Iterator[None]:
        """An actor for each shard, which holds the locks for these jobs."""
        self._jobs, self._actor, self._restarts = jobs, actor, restarts
        try:
            self.replace_actors()
            yield
        finally:
            self._end_actors()

    def replace_actors(self) -> None:
        self._end_actors()
        for number, (node, file) in self.locations.items():
            arguments = file, self._crawl, Part(number, self.count), self._jobs
            self.actors[number] = self._runtime.start_actor(
                node,
                self._actor,
                arguments,
                threads=self.count + _SPARE_THREADS,
                restarts=self._restarts,
            )

    def require_consistent(self) -> None:
        """An older copy of one file would silently lack links that the others have handed over."""
        earlier, later = self.ask(read_numbers), self.ask(read_numbers)  # a crawl may be running
        for sender, receiver in product(range(self.count), repeat=2):
            is_ahead = earlier[receiver].received[sender] > later[sender].sent[receiver]
            if is_ahead or later[receiver].received[sender] < earlier[sender].delivered[receiver]:
                raise CrawlrankError(
                    f"{self.name(sender if is_ahead else receiver)} is older than the others: "
                    "restore all the shards from one backup, or run `crawlrank gather --partial`"
                )

    def ask(self, question: Callable[..., T], *arguments: Any) -> list[T]:
        """`question(db, *arguments)` on each shard's file."""
        return self.each("ask", question, *arguments)

    def each(self, method: str, *arguments: Any) -> list[Any]:
        return self.results({n: actor.call(method, *arguments) for n, actor in self.actors.items()})

    def results(self, calls: Mapping[int, Future[T]]) -> list[T]:
        while wait(calls.values(), _CHECK_SECONDS, FIRST_EXCEPTION).not_done:
            if self.stop.is_set():
                raise KeyboardInterrupt
            down = self.down()
            for number, call in calls.items():
                if call.done():
                    self.result(number, call)
                elif number in down:
                    raise Unreachable(f"{self.name(number)}: the node is down")
        return [self.result(number, call) for number, call in calls.items()]

    def result(self, number: int, call: Future[T]) -> T:
        try:
            return call.result()
        except (CrawlrankError, OSError) as error:
            kind = Unreachable if isinstance(error, Unreachable) else CrawlrankError
            raise kind(f"{self.name(number)}: {error}") from None

    def down(self) -> set[int]:
        alive = self._runtime.cores_by_node()
        return {number for number, (node, _) in self.locations.items() if node not in alive}

    def name(self, number: int) -> str:
        return f"shard {number} on {self.locations[number].node}"

    def _end_actors(self) -> None:
        actors, self.actors = self.actors, {}
        wait([actor.call("close") for actor in actors.values()], _CLOSE_SECONDS)
        for actor in actors.values():
            actor.kill()


def address_for(db: Connection, chosen: Mapping[str, Any]) -> str:
    return str(chosen.get("ray") or (cluster_of(db) or {})["address"])


@contextmanager
def open_shards(
    path: Path, db: Connection, chosen: Mapping[str, Any], *, may_lack: bool = False
) -> Iterator[Shards]:
    """With `may_lack`, shards whose files are missing are left out."""
    cluster, recorded = cluster_of(db), read_locations(db)
    assert cluster
    if chosen.get("shards") not in (None, len(recorded)):
        raise UsageError(
            f"--shards is fixed when a crawl is created, and {path} has {len(recorded)}"
        )
    address = address_for(db, chosen)
    with ray_runtime.connected(address) as runtime:
        found = dict(_find(runtime, recorded, _folders(path, chosen)))
        for number in sorted(set(range(len(recorded))) - found.keys()):
            node, file = recorded[number]
            state = (
                f"{node} has no {file}" if node in runtime.cores_by_node() else f"{node} is down"
            )
            if not (may_lack and found):
                raise CrawlrankError(
                    f"shard {number} is missing: {state}, and no other node has it"
                )
            log.warning("leaving out shard %d: %s", number, state)
        _require_own_files(path, found.values())
        locations = [found.get(number, last) for number, last in enumerate(recorded)]
        if (locations, address) != (recorded, cluster["address"]):
            record_shards(db, cluster["id"], address, locations)
        yield Shards(runtime, cluster["id"], found, len(recorded))


def create_shards(
    runtime: Runtime, path: Path, chosen: Mapping[str, Any]
) -> tuple[str, list[Location]]:
    """A new crawl's id, and its empty files."""
    cores = runtime.cores_by_node().values()
    count = chosen.get("shards") or sum(-(-n // _CORES_PER_SHARD) for n in cores) or 1
    crawl, folder = secrets.token_hex(4), _folders(path, chosen)[0]
    files = [str(folder / f"{crawl}-{number}.db") for number in range(count)]
    locations = list(map(Location, runtime.spread(count), files))
    calls = {
        number: runtime.run_on(node, create_file, file, crawl, Part(number, count))
        for number, (node, file) in enumerate(locations)
    }
    try:
        Shards(runtime, crawl, dict(enumerate(locations)), count).results(calls)
    except CrawlrankError as error:
        raise CrawlrankError(f"{error} (see --shard-dir)") from None
    return crawl, locations


def relay_log(logged: Iterable[tuple[int, str]]) -> None:
    for level, line in logged:
        log.log(level, "%s", line)


def _require_own_files(path: Path, found: Iterable[Location]) -> None:
    """A copy of a database still names the shards of the original."""
    for _, file in found:
        owner = Path(str(Path(file).parent).removesuffix("-shards"))
        if owner.is_file() and not owner.samefile(path):
            raise CrawlrankError(f"{file} belongs to {owner}: copy the shards to {path}-shards too")


def _folders(path: Path, chosen: Mapping[str, Any]) -> list[Path]:
    named = [Path(chosen["shard_dir"]).absolute()] if chosen.get("shard_dir") else []
    return [*named, Path(f"{path.resolve()}-shards")]


def _find(
    runtime: Runtime, recorded: Sequence[Location], folders: Sequence[Path]
) -> Iterator[tuple[int, Location]]:
    """A file may have moved with its database, and a disk may be back under another address."""
    names = [[*(str(f / Path(file).name) for f in folders), file] for _, file in recorded]
    wanted = [file for files in names for file in files]
    calls = {
        node: runtime.run_on(node, existing, wanted, VERSION) for node in runtime.cores_by_node()
    }
    held: dict[str, set[str]] = {}
    for node, call in calls.items():
        while node in runtime.cores_by_node() and not wait([call], _CHECK_SECONDS).done:
            pass
        try:
            held[node] = call.result(0)
        except (Unreachable, TimeoutError):
            continue
        except CrawlrankError as error:
            raise CrawlrankError(f"the node {node}: {error}") from None
    for number, files in enumerate(names):
        nodes = sorted(held, key=lambda node: node != recorded[number].node)
        places = (Location(node, file) for node in nodes for file in files if file in held[node])
        if place := next(places, None):
            yield number, place
