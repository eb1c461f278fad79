import pytest

from tests.servers import page, prose


@pytest.mark.parametrize(("added", "original"), [(10, "/a"), (11, None)])
def test_the_exact_similarity_decides_during_a_crawl(serve, crawl, added, original):
    text = prose(1, 94)  # 90 shingles, so ten more words make a similarity of just 0.9
    longer = f"{text} {prose(2, added)}"
    site = serve({"/": page("/a", "/b"), "/a": page(text=text), "/b": page(text=longer)})
    assert crawl(site, per_host=1, rank=False).column("duplicate_of")["/b"] == original
