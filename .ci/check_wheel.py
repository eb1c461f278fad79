"""The wheel must hold exactly the source files, and crawl when it is all that there is."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
LAYERS = ("analysis", "config", "crawler", "storage")


def source_files():
    for folder in ("crawlrank", *LAYERS):
        for parent, folders, files in os.walk(CHECKOUT / folder):  # does not follow the symlinks
            folders[:] = [name for name in folders if name != "__pycache__"]
            inside = Path(parent).relative_to(CHECKOUT)
            yield from (
                str(inside / n if folder == "crawlrank" else "crawlrank" / inside / n)
                for n in files
            )


with tempfile.TemporaryDirectory() as scratch:
    tree, unpacked = Path(scratch, "tree"), Path(scratch, "unpacked")
    # A copy, so that nothing left by an earlier build can stand in for a missing file.
    leftovers = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__", "*.db")
    shutil.copytree(CHECKOUT, tree, symlinks=True, ignore=leftovers)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", scratch, tree]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
        held = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(unpacked)
    if differing := held ^ set(source_files()):
        sys.exit(f"the wheel and the tree differ in: {', '.join(sorted(differing))}")
    subprocess.run([sys.executable, "-m", "crawlrank.demo", "demo.db"], cwd=unpacked, check=True)
print(f"the wheel holds all {len(held)} source files, and crawls")
