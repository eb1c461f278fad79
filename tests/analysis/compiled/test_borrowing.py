import re

import numba
import numpy as np

from crawlrank.analysis.compiled.borrowing import borrow
from crawlrank.crawler.frontier import queues


def test_borrowed_arrays_are_the_same_memory_in_any_layout():
    @numba.njit
    def fill(table, column):
        table, column = borrow((table, column))
        table[1, 2] = 1
        column[1] = 2

    table = np.zeros((2, 3), np.int32)
    fill(table, table[:, 0])
    assert table.tolist() == [[0, 0, 0], [2, 0, 1]]


def test_the_frontier_counts_no_references(monkeypatch):
    for name in ("_meld", "pop"):  # cached code cannot be inspected
        fresh = numba.njit(forceinline=True)(getattr(queues, name).py_func)
        monkeypatch.setattr(queues, name, fresh)
    queues.pop(np.zeros(2, queues.ROW), np.zeros(1, np.int32), 0)
    (code,) = queues.pop.inspect_llvm().values()
    assert "define" in code
    assert not re.search(r"call .*@NRT_incref", code)
