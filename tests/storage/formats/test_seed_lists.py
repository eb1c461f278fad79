import pytest

from crawlrank.crawler.urls import parse_typed
from crawlrank.storage.formats.seed_lists import read_seeds


@pytest.mark.parametrize(
    "content",
    [
        "https://a.test/x,y\nb.test\n",
        "\ufeff# my sites\r\n\r\n https://a.test/x,y \r\nb.test  # the shop\r\n",
        'Sites to crawl\nURL\n"https://a.test/x,y"\nb.test',
        "Export;\nName;Address\nA;https://a.test/x,y\n;\nB;b.test\n",
        'Sites\nurl,note\n"https://a.test/x,y",first\nb.test,\n',
    ],
)
def test_seed_files(tmp_path, content):
    (tmp_path / "seeds").write_text(content)
    assert read_seeds(tmp_path / "seeds", parse_typed) == ["https://a.test/x,y", "b.test"]


def test_other_columns_are_not_part_of_a_seed(tmp_path):
    (tmp_path / "seeds").write_text("Address,Status\nhttps://a.test/,200\nhttps://b.test/x,301\n")
    assert read_seeds(tmp_path / "seeds", parse_typed) == ["https://a.test/", "https://b.test/x"]
