import csv
import gzip
import io
import json
import random
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from warcio import StatusAndHeaders, WARCWriter

import crawlrank
from crawlrank import CrawlrankError, UsageError
from tests.servers import page, prose, random_site

WEIGHTED = [("1", "2", 1.5), ("2", "3", 2.0), ("3", "1", 1.0), ("3", "3", 0.25)]


def load(content, name="links.csv", db="graph.db", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    crawlrank.load(db, links=name, **options)
    return crawlrank.open(db)


def links(db, columns="source, target, weight", table="links"):
    return sorted(tuple(row.values()) for row in db.sql(f"SELECT {columns} FROM {table}"))


@pytest.mark.parametrize(
    "content",
    [
        "1,2,1.5\n2,3,2\n3,1,1\n3,3,.25",
        "source\ttarget\tweight\n1\t2\t1\n2\t3\t2\n3\t1\n3\t3\t0.25\n1\t2\t0.5\n2\t1\t0\n",
        "# Directed graph\n# FromNodeId  ToNodeId\n1  2 1.5\n2\t3 2\n 3 1 1\n3 3 2.5e-1\n",
        "\ufeffLinks;;\r\n;;\r\nFrom;To;Weight\r\n1;2;1,5\r\n2;3;2\r\n;;\r\n3;1;1\r\n3;3;0,25\r\n",
        'sep=|\nWeight|Target ID|Source ID\n1.5|"2"|1\n2|3|2\n1|1|3\n0.25|3|3',
        "Links between my images\nleft, right, cosine\n1, 2, 1.5\n2, 3, 2\n3, 1, 1\n3, 3, 0.25\n",
        "1 2 {'weight': 1.5}\n2 3 {'weight': 2, 'a': 1}\n3 1 {}\n3 3 {'weight': 0.25}\n",
        "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 2 1.5\n2 3 2\n3 1 1\n3 3 .25\n",
        ",0,1,2\n0,1,2,1.5\n1,2,3,2.0\n2,3,1,1.0\n3,3,3,0.25\n",
        "from,to,Edge Weight,type\n1,2,1.5,x\n2,3,2,y\nfrom,to,Edge Weight,type\n3,1,1,\n3,3,.25,",
        gzip.compress(b"1 2 1.5\r2 3 2\r3 1 1\r3 3 0.25\r"),
    ],
)
def test_edge_lists_as_people_have_them(content):
    assert links(load(content)) == WEIGHTED


def test_an_imported_url_can_be_named_by_its_path():
    crawlrank.load("graph.db", links=[("http://a.test/x", "http://a.test/y")])
    assert crawlrank.open("graph.db").topic_add("t", "/y") == 1


def test_labels_may_be_anything():
    db = load('cat 1.jpg,"dog, small.jpg"\n=x,cat 1.jpg\n=x,cat 1.jpg\n', undirected=True)
    assert len(links(db)) == 4
    assert ("dog, small.jpg", "cat 1.jpg", 1.0) in links(db)
    db.rank()
    assert db.top(1)[0]["url"] == "cat 1.jpg"


@pytest.mark.parametrize(
    "rows",
    [
        ["a,b", "b,c", "parent,child", "child,a"],
        ["root,1", "1,2", "2,3", "3,4"],
        ["#python,#rust", "#rust,go", "go,#python"],
        ["img1,img2", "img3,img4", "img5,img6"],
        ['"Weird Al" Yankovic\tb', "b\tc"],
    ],
)
def test_no_link_is_taken_for_a_header_or_a_comment(rows):
    expected = sorted(tuple(row.replace("\t", ",").split(",")) for row in rows)
    assert links(load("\n".join(rows)), "source, target") == expected


def test_rows_from_python():
    frames = pd.DataFrame({"target": [2.0], "source": [1]}), pd.DataFrame({"x": [1], "y": [2]})
    for number, rows in enumerate([*frames, [{"target": 2, "source": 1}], [(1, 2)]]):
        crawlrank.load(f"{number}.db", links=rows)
        assert links(crawlrank.open(f"{number}.db")) == [("1", "2", 1.0)]
    for rows in ([("a", None)], {"ab": ["cd"]}, ["ab"], nx.path_graph(2)):
        with pytest.raises(CrawlrankError):
            crawlrank.load("bad.db", links=rows)


def test_an_import_cannot_hide_pages_from_a_crawl(serve, crawl):
    db = crawl(serve({"/": page("/a")}), max_pages=1)
    with pytest.raises(CrawlrankError, match="never fetch"):
        crawlrank.load("site.db", links=[(db.origin + "/", db.origin + "/a")])
    assert db.column("state")["/a"] == "queued"


def test_screaming_frog():
    db = load(
        '"All Inlinks"\n'
        '"Type","Source","Destination","Alt Text","Anchor","Follow","Target","Status Code"\n'
        '"Hyperlink","http://a/","http://a/b","","B, the page","true","_blank","200"\n'
        '"Hyperlink","http://a/","http://a/b","","B","false"\n'
        '"Hyperlink","http://a/b","http://a/c","Logo","","FALSE"\n'
        '"Image","http://a/","http://a/i.png","","","true"\n'
    )
    assert links(db, "source, target, anchor, nofollow") == [
        ("http://a/", "http://a/b", "B, the page", 0),
        ("http://a/b", "http://a/c", "Logo", 1),
    ]
    assert links(db, "DISTINCT host", "pages") == [("a",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\nb,c\nc\n", "line 3: a link needs"),
        ("a,b,1\nb,c,-1\n", "line 2: a weight must be"),
        ("a,b,1\nb,c,NaN\n", "line 2: a weight must be"),
        ("a,b,0\n", "every weight is 0"),
        ("a;b;1,234\n", "line 1: is the ','"),
        ("a,b\nb,c\nc,d,e\n", "line 3: a weight must be"),
        ("source,target\nb,c\nc,d,e\n", "line 3: 3 columns"),
        ("source,target,year\na,b,2001\n", "line 1: is 'year' a weight"),
        ("user,follows\nann,bob\nbob,ann\n", "line 1: is this a header"),
        ("a;b;1.234\nb;c;0,5\n", "line 2: is the ','"),
        ("a,b,c,d\n", "line 1: there are 4 columns"),
        ("img_a,img_b\n" + "x,y\n" * 10, "line 1: is this a header"),
        ('a,b\nb,"c\n' + "c,d\n" * 3, "line 2: a quotation mark"),
        ("a,é".encode("latin-1"), "not UTF-8"),
        (gzip.compress(b"a,b\n" * 1000)[:-9], "gzip data is damaged"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(content, message):
    before = links(load("x,y"))
    for db in ("graph.db", "new.db"):
        with pytest.raises(CrawlrankError, match=message):
            load(content, db=db)
    assert links(crawlrank.open("graph.db")) == before
    assert not Path("new.db").exists()


def test_columns_settle_what_is_ambiguous():
    content = "source,target,year\na,b,2001\n"
    assert links(load(content, db="1.db", columns="1,2")) == [("a", "b", 1.0)]
    assert links(load(content, db="2.db", columns="Target,source,year")) == [("b", "a", 2001.0)]


def test_an_imported_graph_keeps_weights_and_self_links():
    for rows in (WEIGHTED, pd.DataFrame(WEIGHTED)):  # importing again changes nothing
        crawlrank.load("graph.db", links=rows)
    db = crawlrank.open("graph.db")
    db.rank()
    assert links(db, table="ranked_links") == WEIGHTED
    graph = db.to_networkx()
    expected = nx.pagerank(graph, tol=1e-15, max_iter=1000)
    assert dict(graph.nodes(data="pagerank")) == pytest.approx(expected, abs=1e-9)


def test_ldbc(public_data):
    crawlrank.load("graph.db", links=public_data / "graphs/ldbc/edges.tsv")
    db = crawlrank.open("graph.db")
    db.rank()
    rows = (public_data / "graphs/ldbc/pagerank.tsv").read_text().splitlines()[1:]
    expected = {node: float(score) for node, score in map(str.split, rows)}
    assert dict(links(db, "url, pagerank", "scores")) == pytest.approx(expected, abs=1e-9)


def test_related(cli):
    db = load("a,b\nb,c\nc,a\nc,d\nd,e\ne,a\n")
    db.rank(damping=0.7)
    graph = db.to_networkx()
    teleport = {"a": 0, "b": 0.5, "c": 0.5, "d": 1, "e": 1}
    scores = nx.pagerank(graph, 0.7, teleport, tol=1e-15, max_iter=1000)
    lifts = {node: scores[node] / graph.nodes[node]["pagerank"] for node in graph}
    rows = json.loads(
        cli("related", "graph.db", "--relevant", "d", "e", "--irrelevant", "a", "--json").out
    )
    assert {row["url"]: row["score"] for row in rows} == pytest.approx(scores, abs=1e-9)
    assert [row["lift"] for row in rows] == pytest.approx(sorted(lifts.values(), reverse=True))
    assert db.related("d", unmarked=0, sort="score", n=1)[0]["url"] == "d"
    with pytest.raises(UsageError, match="both"):
        db.related("a", "a")
    with pytest.raises(CrawlrankError, match="no page 'z'"):
        db.related("z")


def test_topic_files():
    db = load("a,b\nb,c\n")
    Path("topics.csv").write_text("Topics\nURL;Topic\na;One\nb;one\ngone;One\nc*;Two\n")
    assert db.topic_import("topics.csv") == {"One": 2, "Two": 1}
    Path("topics.csv").write_text("Three,a\nFour,gone\n")
    with pytest.raises(CrawlrankError, match="'Four' matches no page"):
        db.topic_import("topics.csv")
    assert len(db.topic_list()) == 2


def test_pages_and_the_corpus():
    records = [("a", prose(1)), ("b", "old"), ("b", prose(2) + "\u2028"), ("copy", prose(1))]
    lines = [json.dumps({"URL": url, "title": url, "text": text}) for url, text in records]
    Path("pages.gz").write_bytes(gzip.compress("\n\n".join(lines).encode()))
    counts = crawlrank.load("graph.db", links=[("b", "copy")], pages="pages.gz")
    assert counts["pages"] == {"rows read": 4, "pages": 3, "repeats merged": 1}
    db = crawlrank.open("graph.db")
    db.rank()
    assert db.export("corpus.jsonl") == 2
    corpus = list(map(json.loads, Path("corpus.jsonl").read_text().splitlines()))
    assert [(row["url"], row["text"]) for row in corpus] == [records[0], records[2]]
    assert corpus[0]["pagerank"] > corpus[1]["pagerank"]
    Path("bad.jsonl").write_text('{"url": "new", "text": "x"}\n{"text": "y"}')
    with pytest.raises(CrawlrankError, match="line 2: a page needs a 'url'"):
        crawlrank.load("graph.db", pages="bad.jsonl")
    assert len(links(db, "url", "pages")) == 3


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


def test_the_latest_capture_wins_and_a_cut_archive_is_refused():
    with Path("old.warc").open("wb") as file:
        writer = WARCWriter(file, gzip=False)
        for year in (2021, 2023, 2022):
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


def test_exports(serve, crawl, cli):
    db = crawl(serve({"/": page("/a", title="=1+1 <b>\x0b\x01"), "/a": page("/")}))
    db.topic_add("a", match="/a")
    db.rank()
    for name, read in (("g.graphml", nx.read_graphml), ("g.gexf.gz", nx.read_gexf)):
        assert cli("export", "site.db", name).code == 0
        graph = read(name)
        assert (len(graph.edges), graph.nodes[db.origin + "/"]["pagerank"]) == (
            2,
            pytest.approx(0.5),
        )
        assert graph.nodes[db.origin + "/a"]["topic_a"] > 0.5
    db.export("pages.csv")
    assert any(
        row["title"].startswith("'=1+1")
        for row in csv.DictReader(Path("pages.csv").read_text().splitlines())
    )
    for table in ("pages", "links", None):
        assert db.export("out.parquet", table=table) == len(pd.read_parquet("out.parquet")) == 2
    assert cli("export", "site.db", "out.xlsx").code == 2
    assert cli("export", "site.db", "absent/out.csv").code == 1


def test_graph_files_hold_what_ranked_links_shows():
    labels = ["a & <b>", 'say "hi"', "it's", "tab\there", "é"]
    chance = random.Random(1)
    rows = [(*chance.choices(labels, k=2), chance.random()) for _ in range(15)]
    crawlrank.load("graph.db", links=rows)
    db = crawlrank.open("graph.db")
    db.topic_add('x "&', "it's")
    db.rank()
    assert db.export("g.graphml") == db.export("g.gexf") == len(labels)
    scores = {row.pop("url"): row for row in db.sql("SELECT * FROM scores")}
    for graph in (nx.read_graphml("g.graphml"), nx.read_gexf("g.gexf"), db.to_networkx()):
        assert sorted(graph.edges(data="weight")) == links(db, table="ranked_links")
        assert all(scores[url].items() <= graph.nodes[url].items() for url in labels)
        assert sum(score for _, score in graph.nodes(data='topic_x "&')) == pytest.approx(1)


def test_a_long_file_is_read_across_blocks_and_written_in_slices(monkeypatch):
    monkeypatch.setattr("crawlrank.storage.formats.delimited.ROWS_PER_BLOCK", 7)
    monkeypatch.setattr("crawlrank.storage.formats.delimited._CHARACTERS_PER_READ", 50)
    monkeypatch.setattr("crawlrank.storage.formats.imports._ROWS_PER_WRITE", 30)
    chance, text, expected = random.Random(2), "from,to,weight,anchor\r\n", {}
    for _ in range(1500):
        pair, weight = (str(chance.randrange(9)), str(chance.randrange(60))), chance.randrange(1, 4)
        anchor = chance.choices(["", "a", "bb", "two\r\nlines"], [9, 9, 9, 1])[0]
        text += f'{pair[0]},{pair[1]},{weight},"{anchor}"\r\n'
        text += chance.choices(
            ["", "\r\n", "# so\r\n", "from,to,weight,anchor\r\n"], [90, 1, 1, 1]
        )[0]
        total, best = expected.get(pair, (0, ""))
        expected[pair] = total + weight, max(best, anchor, key=len)
    db = load(text)
    assert links(db, "source, target, weight, anchor") == sorted(k + v for k, v in expected.items())
    db.rank()
    assert sorted(db.to_networkx().edges(data="weight")) == links(db)
    assert db.sql("SELECT stat FROM sqlite_stat1 WHERE idx = 'inlinks'")
    for row, cause in (("1,2,x,", "a weight"), (",2,1,", "a link needs"), ('1,"2', "a quotation")):
        with pytest.raises(CrawlrankError, match=f"line {len(text.splitlines()) + 1}: {cause}"):
            load(f"{text}{row}\r\n1,2,3,\r\n")
