import subprocess
import sys

from tests.servers import page


def test_a_copy_that_dies_is_replaced_by_a_fresh_interpreter(serve):
    program = """
import sys, psutil, crawlrank
from crawlrank.crawler.workers.forkserver import FORKSERVER
FORKSERVER.start_as_copy()
(copy,) = psutil.Process().children()
copy.kill()
copy.wait()
assert crawlrank.crawl("site.db", sys.argv[1], rank=False).pages == 1
"""
    site = serve({"/": page(text="Home")})
    subprocess.run([sys.executable, "-c", program, site.url], check=True, timeout=300)
