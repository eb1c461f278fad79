import gzip
import random
from pathlib import Path

import pytest

import crawlrank
from crawlrank import CrawlrankError
from tests.edge_lists import WEIGHTED, links, load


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
        ("a,b,n/a\nb,c,1\nc,a,2\n", "line 1: a weight must be"),
        ("a,b,cosine\nb,c,1\nc,a,2\n", "line 1: .*header.*--columns 'a,b,cosine'"),
        (",2\n2,3\n3,1\n", "line 1: a link needs"),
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
