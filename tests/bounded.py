"""Running code in a process of its own, under a cap on memory and processor time."""

import os
import resource
import subprocess
import sys
from textwrap import dedent


def run_bounded(code, *, megabytes, seconds=60, **options):
    """Returns its standard output."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    done = subprocess.run(
        [sys.executable, "-c", dedent(code)],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=cap,
        text=True,
        check=False,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout
