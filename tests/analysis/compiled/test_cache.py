import os
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = {
    "__init__.py": "",
    "limits.py": "BASE = 1",
    "derived.py": "from scratch import (\n    limits as l,\n)\nSTEP = l.BASE * 10",
    "unrelated.py": "",
    "kernels.py": """
from crawlrank.analysis.compiled.jit import kernel
from scratch.derived import STEP

@kernel()
def item(values, index):
    return values[index] + STEP
""",
}
PROGRAM = """
import numba, numpy
before = numba.config.CACHE_DIR
from scratch import kernels, unrelated
assert numba.config.CACHE_DIR == before
try:
    print(kernels.item(numpy.zeros(9, int)[:2], 5))
except IndexError:
    print("checked")
"""


@pytest.fixture(autouse=True)
def _scratch_package(monkeypatch):
    Path("scratch").mkdir()
    for name, source in PACKAGE.items():
        Path("scratch", name).write_text(source)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.delenv("NUMBA_BOUNDSCHECK", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("user").absolute()))


def run(program=PROGRAM, **variables):
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).strip()


def machine_code(folder="."):
    return {file: file.stat().st_ino for file in Path(folder).rglob("*.nbc")}


def test_an_edit_two_imports_away_replaces_the_machine_code_and_an_unrelated_one_does_not():
    assert run() == "10"
    first = machine_code()
    Path("scratch/unrelated.py").write_text("OTHER = 2")
    assert (run(), machine_code()) == ("10", first)
    Path("scratch/limits.py").write_text("BASE = 2")
    assert run() == "20"
    assert len(machine_code()) == len(first) == 1


def test_checked_code_is_kept_beside_the_unchecked():
    assert (run(), run(NUMBA_BOUNDSCHECK="1")) == ("10", "checked")
    both = machine_code()
    assert (run(), machine_code()) == ("10", both)


def test_the_variable_chooses_the_place():
    run(NUMBA_CACHE_DIR="chosen")
    assert machine_code() == machine_code("chosen") != {}


def test_a_read_only_install_uses_the_users_folder_or_none():
    Path("scratch/__pycache__").touch()  # permissions would not stop root
    assert run() == "10"
    assert machine_code() == machine_code("user") != {}
    assert run(XDG_CACHE_HOME=os.devnull) == "10"


def test_a_kernel_without_source_runs_uncached():
    assert run(PACKAGE["kernels.py"] + "print(item((1, 2), 1))") == "12"
    assert not machine_code()


def test_compiling_is_announced_once():
    program = """
import logging
logging.basicConfig(level="INFO", format="%(message)s")
from crawlrank.crawler.frontier.visited import VisitedSet
VisitedSet()
"""
    assert run(program, NUMBA_CACHE_DIR="new") == "compiling for this machine; later runs skip this"
    assert run(program, NUMBA_CACHE_DIR="new") == ""
