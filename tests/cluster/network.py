"""A network of its own for anything that starts Ray, and two Ray nodes in it.

`python -m tests.cluster.network COMMAND...` runs the command in new network, process and mount
namespaces. No packet can leave them, and no process outlives the command.
"""

import ctypes
import importlib.util
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

HEAD, SECOND = "10.77.0.1", "10.77.0.2"
ADDRESS = f"{HEAD}:6379"

_MARK = "ISOLATED_FOR_RAY"
_UNSHARE = ["unshare", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
_AS_ROOT = ["--map-root-user"] * (os.geteuid() != 0)
_PATH = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
_RAY_START = [sys.executable, "-u", "-m", "ray.scripts.scripts", "start", "--block", "--num-cpus=1"]
_RAY_START += ["--object-store-memory=300000000", "--disable-usage-stats"]
_DIE_WITH_PARENT = 1


def host_address(number):
    """Both nodes can reach a server on any of these."""
    return f"10.77.{1 + number // 250}.{1 + number % 250}"


def is_isolated():
    return os.environ.get(_MARK) == _network()


def what_is_missing():
    if not importlib.util.find_spec("ray"):
        return "Ray is not installed"
    if not all(shutil.which(tool, path=_PATH) for tool in ("unshare", "ip")):
        return "`unshare` or `ip` is not installed"
    trial = [*_UNSHARE, *_AS_ROOT, "ip", "link", "add", "type", "veth"]
    if subprocess.run(trial, capture_output=True, env={"PATH": _PATH}).returncode:
        return "network namespaces cannot be made here"
    return None


def run_isolated(command):
    """Returns its exit code."""
    inside = [sys.executable, "-m", "tests.cluster.network", "--inside", *command]
    return subprocess.run([*_UNSHARE, *_AS_ROOT, *inside], preexec_fn=_die_with_parent).returncode


def _network():
    return str(Path("/proc/self/ns/net").readlink())


def _die_with_parent():
    ctypes.CDLL(None).prctl(_DIE_WITH_PARENT, signal.SIGKILL)


def _ip(*commands):
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def _serve_as_init(command):
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as folder:
        os.environ.update(PATH=_PATH, RAY_TMPDIR=folder, RAY_USAGE_STATS_ENABLED="0")
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
        os.environ.update(RAY_worker_niceness="0")  # or anything else on the machine starves them
        os.environ[_MARK] = _network()
        _ip(
            "link set lo up", f"address add {HEAD}/32 dev lo", "route add local 10.77.1.0/24 dev lo"
        )
        child = subprocess.Popen(command).pid
        while (ended := os.wait())[0] != child:  # orphans come to process 1
            pass
        return os.waitstatus_to_exitcode(ended[1])


class SecondNode:
    """A machine with an address, processes and a disk of its own, which it sees at `folder`."""

    def __init__(self, folder, disk):
        self.folder, self.disk = folder, disk
        self._logs = tempfile.mkdtemp(dir=disk.parent)
        self._process = None

    def start(self):
        script = f"""
            echo; read _
            ip link set lo up; ip address add {SECOND}/24 dev there; ip link set there up
            ip route add 10.77.0.0/16 via {HEAD}
            mount --bind "$1" "$2"; mount --bind "$3" "$RAY_TMPDIR"; shift 3; exec "$@"
        """
        command = [*_UNSHARE, "sh", "-ec", script, "sh", self.disk, self.folder, self._logs]
        command += [*_RAY_START, f"--address={ADDRESS}", f"--node-ip-address={SECOND}"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._process.stdout.readline()
        _ip(
            f"link add name here type veth peer name there netns {self._process.pid}",
            f"address add {HEAD}/24 dev here",
            "link set here up",
        )
        self._process.stdin.write(b"\n")
        self._process.stdin.flush()
        _wait_for_start(self._process)

    def kill(self):
        """As by a power cut: the cable goes first, so that nobody is told."""
        if self._process and self._process.poll() is None:
            _ip("link delete here")
            self._process.kill()
            self._process.communicate()


def _wait_for_start(process):
    said = b""
    while b"Ray runtime started" not in said:
        line = process.stdout.readline()
        assert line, f"Ray did not start:\n{said.decode()}"
        said += line


@contextmanager
def head_node():
    assert is_isolated()
    options = ["--head", "--port=6379", f"--node-ip-address={HEAD}", "--include-dashboard=false"]
    with subprocess.Popen([*_RAY_START, *options], stdout=subprocess.PIPE) as head:
        try:
            _wait_for_start(head)
            yield
        finally:
            head.terminate()


@contextmanager
def two_nodes(place):
    """Yields the second node. Each node has its own disk at `place/shards`."""
    second = SecondNode(place / "shards", place / "second-disk")
    second.folder.mkdir()
    second.disk.mkdir()
    with head_node():
        try:
            second.start()
            yield second
        finally:
            second.kill()


def processes(program):
    """The live ones with this in their first word."""
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if program in (process.info["cmdline"] or [""])[0]]


def actors():
    return processes("ray::Shard")


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return value


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        sys.exit(_serve_as_init(sys.argv[2:]))
    if missing := what_is_missing():
        sys.exit(f"cannot run: {missing}")
    sys.exit(run_isolated(sys.argv[1:]))
