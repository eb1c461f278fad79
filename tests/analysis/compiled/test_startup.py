import subprocess
import sys


def test_optional_packages_are_hidden_from_numba_alone():
    program = """
import sys
from crawlrank.analysis.compiled.startup import hide_optional_packages
hide_optional_packages()
from crawlrank.crawler.frontier.visited import VisitedSet
VisitedSet()
assert not {"cffi", "scipy", "yaml"} & set(sys.modules)
import scipy.linalg
"""
    subprocess.run([sys.executable, "-c", program], check=True)
