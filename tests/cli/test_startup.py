import subprocess
import sys

import pytest

import crawlrank


@pytest.mark.parametrize("command", ["top", "status", "duplicates", "rank", "sql"])
def test_a_light_command_imports_no_heavy_library(command):
    crawlrank.load("site.db", links=[("a", "b")])
    crawlrank.open("site.db").rank()
    arguments = [command, "site.db", *["SELECT 1"] * (command == "sql")]
    program = f"""if True:
        import sys
        from crawlrank.cli.main import run
        assert run({arguments}) == 0
        heavy = {{"ada_url", "aiohttp", "datasketch", "jinja2", "numba", "numpy", "scipy"}}
        assert not (loaded := heavy & sys.modules.keys()), loaded"""
    subprocess.run([sys.executable, "-c", program], check=True)
