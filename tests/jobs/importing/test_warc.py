import io
from pathlib import Path

import pytest
from warcio import StatusAndHeaders, WARCWriter

import crawlrank
from crawlrank import CrawlrankError
from tests.edge_lists import links
from tests.servers import page, random_site


def test_a_saved_warc_gives_the_same_pages_links_and_scores(serve, crawl):
    crawled = crawl(serve(random_site(1, 80)), save_warc="raw.warc.gz", keep_duplicates=True)
    crawlrank.load("graph.db", warc="raw.warc.gz")
    db = crawlrank.open("graph.db")
    db.rank(keep_duplicates=True)
    for table, columns in [
        ("pages", "url, status, title, text, redirect_to, canonical"),
        ("links", "*"),
        ("scores", "url, round(pagerank, 7)"),
    ]:
        assert links(db, columns, table) == links(crawled, columns, table)


def archive(name, *years):
    """A capture of one URL in each year, with the year as its title and its link."""
    with Path(name).open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for year in years:
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            body = page(f"/{year}", title=year).encode()
            dated = {"WARC-Date": f"{year}-01-01T00:00:00Z"}
            writer.write_record(
                writer.create_warc_record(
                    "http://a/",
                    "response",
                    io.BytesIO(body),
                    len(body),
                    warc_headers_dict=dated,
                    http_headers=headers,
                )
            )


def test_the_latest_capture_wins_and_a_cut_archive_is_refused():
    archive("old.warc", 2021, 2023, 2022)
    assert crawlrank.load("graph.db", warc="old.warc")["warc"]["older captures merged"] == 2
    db = crawlrank.open("graph.db")
    assert links(db, "url, title", "pages") == [("http://a/", "2023"), ("http://a/2023", None)]
    for content, message in [
        (Path("old.warc").read_bytes()[:-50], "record 3"),
        (b"a,b\n", "not a WARC"),
    ]:
        Path("bad.warc").write_bytes(content)
        with pytest.raises(CrawlrankError, match=message):
            crawlrank.load("new.db", warc="bad.warc")


def test_public_archives(public_data):
    for file in sorted((public_data / "formats/warc").glob("example*")):
        crawlrank.load(f"{file.name}.db", warc=file)
        [(title,)] = links(crawlrank.open(f"{file.name}.db"), "title", "pages WHERE status = 200")
        assert title in ("Example Domain", "Internet Assigned Numbers Authority")


@pytest.mark.parametrize("years", [(2021, 2023), (2023, 2021)])
def test_the_latest_capture_also_wins_against_what_is_stored(years):
    for year in years:
        archive("one.warc", year)
        crawlrank.load("graph.db", warc="one.warc")
    db = crawlrank.open("graph.db")
    assert links(db, "title", "pages WHERE status") == [("2023",)]
    assert links(db, "target") == [("http://a/2023",)]
