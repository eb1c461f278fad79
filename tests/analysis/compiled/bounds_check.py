"""Proof that `make test-bounds` does check. Only that target collects this file.

Each array is the start of a longer one, so that these tests fail, and do not crash, without checks.
"""

import numpy as np
import pytest

from crawlrank.analysis.compiled.jit import kernel, loop
from crawlrank.crawler.extract.html import scanner


@kernel()
def in_a_kernel(array, index):
    array[index] = 1


@loop
def in_a_loop(array, index):
    array[np.uint64(index)] = 1


@loop
def through_a_loop(array, index):
    in_a_loop(array, index)


@kernel(inline="always")
def _read(array, index):
    return array[index]


@kernel()
def through_inlining(array, index):
    return _read(array, index)


@pytest.mark.parametrize("access", [in_a_kernel, in_a_loop, through_a_loop, through_inlining])
def test_one_past_the_end_raises(access):
    array = np.zeros(8, np.int64)[:4]
    access(array, 3)
    with pytest.raises(IndexError):
        access(array, 4)


@pytest.mark.parametrize("name", ["stack", "links"])
def test_the_scanner_does_not_come_unchecked_from_the_cache(name):
    reader = scanner.Scanner("crawlrank", None)
    reader._buffers = reader._buffers._replace(**{name: getattr(reader._buffers, name)[:1]})
    with pytest.raises(IndexError):
        reader.scan("<html><body><a href=a>a</a><a href=b>b</a>")
