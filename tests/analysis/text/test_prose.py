import random

import pytest

from crawlrank.analysis.text.prose import prose_of


@pytest.mark.parametrize(
    ("text", "prose"),
    [
        ("", "\n"),
        ("x", "x\n"),
        ("Title\nThis is prose.\nf(x) = y;\nSo is this.", "This is prose.\nSo is this.\n"),
        ("日" * 20_000, "日" * 16_666 + "\n"),
    ],
    ids=["empty", "one byte", "mixed", "cut within a character"],
)
def test_prose(text, prose):
    assert prose_of(text) == prose


def test_only_whole_lines_are_kept_and_in_order():
    chance = random.Random(0)
    for _ in range(2000):
        text = "".join(
            chance.choices(["a b", " ", ".", "\n", "=", "。", "日"], k=chance.randrange(30))
        )
        lines = iter(text.strip().split("\n"))
        assert all(line in lines for line in prose_of(text).splitlines())
