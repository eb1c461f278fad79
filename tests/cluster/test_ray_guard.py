"""Against a stand-in for the module, which starts nothing and opens no socket."""

import os
import sys
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import pytest

from crawlrank import CrawlrankError
from crawlrank.cluster.runtime import connected

OUTWARD = "192.0.2.7"
COMMAND_LINE = "crawlrank crawl --auth me:open-sesame"


class StandInRay:
    """It uses its private names as Ray 2.61 does."""

    __version__ = "2.99"
    exceptions = SimpleNamespace(RayError=RuntimeError)

    def __init__(self):
        self.jobs, self.printed = [{"JobID": "01", "Entrypoint": "crawlrank"}], []
        self.starts, self.is_running = 0, False
        self.util = SimpleNamespace(get_node_ip_address=self.own_address)
        self._private = SimpleNamespace(
            utils=SimpleNamespace(get_entrypoint_name=lambda: COMMAND_LINE),
            worker=SimpleNamespace(listen_error_messages=self.printed.append),
            ray_constants=SimpleNamespace(ENABLE_RAY_CLUSTER=True),
            state=SimpleNamespace(jobs=lambda: self.jobs),
        )

    def own_address(self):
        return OUTWARD if self._private.ray_constants.ENABLE_RAY_CLUSTER else "127.0.0.1"

    def entrypoint(self):
        return self._private.utils.get_entrypoint_name()

    def init(self, address, **options):
        self.starts, self.is_running = self.starts + 1, True
        is_inherited = os.environ.get("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER") == "0"
        self.node = self.own_address() if is_inherited else OUTWARD
        self.jobs.append({"JobID": "02", "Entrypoint": self.entrypoint()})
        self._private.worker.listen_error_messages("a call was retried")

    def is_initialized(self):
        return self.is_running

    def shutdown(self):
        self.is_running = False

    def nodes(self):
        return [{"NodeManagerAddress": self.node}]

    def get_runtime_context(self):
        return SimpleNamespace(get_job_id=lambda: "02")


@pytest.fixture
def ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", stand_in := StandInRay())
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    return stand_in


def refusal():
    with pytest.raises(CrawlrankError, match=r"Ray 2\.99 safely") as caught, connected("local"):
        pass
    return str(caught.value)


@pytest.mark.parametrize(("address", "node"), [("local", "127.0.0.1"), ("auto", OUTWARD)])
def test_ray_starts_guarded_and_is_then_as_it_was(ray, address, node):
    with connected(address):
        assert ray.is_running and ray.node == node
        assert ray.jobs[-1]["Entrypoint"] == "crawlrank" and not ray.printed
        assert (ray.entrypoint(), ray.own_address()) == (COMMAND_LINE, OUTWARD)
        assert "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER" not in os.environ
    assert not ray.is_running


@pytest.mark.parametrize(
    "name",
    [
        "_private.utils",
        "_private.utils.get_entrypoint_name",
        "_private.worker.listen_error_messages",
        "_private.ray_constants.ENABLE_RAY_CLUSTER",
        "_private.state.jobs",
    ],
)
def test_without_a_private_name_ray_is_not_started(ray, name):
    owner, _, attribute = name.rpartition(".")
    delattr(attrgetter(owner)(ray), attribute)
    assert f"has no ray.{name}" in refusal()
    assert not ray.starts


def test_a_ray_that_would_leave_loopback_is_not_started(ray):
    ray.util.get_node_ip_address = lambda: OUTWARD
    assert OUTWARD in refusal()
    assert not ray.starts


def test_a_ray_that_has_left_loopback_is_shut_down(ray):
    ray.own_address = lambda: OUTWARD
    assert OUTWARD in refusal()
    assert ray.starts and not ray.is_running


def test_a_ray_that_has_recorded_the_command_line_is_shut_down(ray):
    ray.entrypoint = lambda: COMMAND_LINE
    message = refusal()
    assert "command line" in message and "sesame" not in message
    assert ray.starts and not ray.is_running


def test_ray_not_installed(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    result = cli("crawl", "new.db", "http://127.0.0.1:9/", "--ray", "local")
    assert result.code == 1 and "needs Ray" in result.err
    assert not list(Path().iterdir())
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
