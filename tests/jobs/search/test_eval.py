import random
from pathlib import Path

import ir_measures
import pytest

import crawlrank
from tests.servers import prose

QUERIES = '1\t"green tea"\n2\tblack, strong; coffee\n'
QRELS = "1 0 a 1\n2 0 c 2\n2 0 b 0\n"


def evaluate(db, queries, qrels, **options):
    Path("queries").write_text(queries)
    Path("qrels").write_text(qrels)
    return {row["measure"]: row["value"] for row in db.eval("queries", "qrels", **options)}


@pytest.fixture
def drinks(corpus):
    return corpus({"a": "green tea", "b": "tea, green or black", "c": "strong coffee"})


def test_the_textbook_precision_recall_and_f(corpus):
    db = corpus({f"p{n}": "tea" if n < 80 else "other" for n in range(220)})
    qrels = "".join(f"1 0 p{n} 1\n" for n in range(20, 220))
    values = evaluate(db, "1\ttea\n", qrels, k=80, beta=0.5**0.5)
    for names in (["P@80", "R@80", "F@80"], ["SetP", "SetR", "SetF"]):
        assert [values[name] for name in names] == pytest.approx([0.75, 0.30, 0.50])


def test_the_measures_are_those_of_ir_measures(corpus):
    chance, words = random.Random(0), prose(0, 15).split()
    db = corpus({f"p{n}": " ".join(chance.choices(words, k=2)) for n in range(150)})  # many ties
    queries = "".join(f"q{n}\t{word}\n" for n, word in enumerate([*words, "absent"]))
    qrels = "".join(
        f"q{query} 0 p{n} {chance.choice([-1, 0, 1, 2, 3]) * (query != 3)}\n"
        for query in range(16)
        for n in chance.sample(range(160), 70)
    )
    ours = evaluate(db, queries, qrels, run="run", k=5, beta=2)
    names = {n: n for n in ("P@5", "R@5", "AP", "nDCG@10", "RR", "SetP", "SetR")}
    for name, theirs in (names | {"SetF": "SetF(beta=4.0)"}).items():
        files = ir_measures.read_trec_qrels("qrels"), ir_measures.read_trec_run("run")
        expected = ir_measures.parse_measure(theirs).calc_aggregate(*files)
        assert ours[name] == pytest.approx(expected, abs=1e-9) and expected > 0


def test_files_as_people_save_them(drinks):
    clean = evaluate(drinks, QUERIES, QRELS)
    assert (clean["AP"], clean["SetP"]) == (1, 0.75)
    for queries, qrels in [
        (
            "\ufeffMy queries\n\nID\tText\r\n" + QUERIES,
            "Judged in May\n" + QRELS.replace(" ", "\t"),
        ),
        ('id,text\n1,"""green tea"""\n2,"black, strong; coffee"\n,\n', QRELS.replace(" ", ";")),
        (
            'Text,ID,Note\n"""green tea""",1,x\n"black, strong; coffee",2,y\n',
            "qid url rel\n1 a 1\nqid url rel\n2 c 2\n2 b 0\n",
        ),
        (f"```\nValues\t\nid\tquery\n{QUERIES}```\n", QRELS),
        (QUERIES.replace("\t", "  "), "Score,Query-ID,Corpus-ID\n1,1,a\n2.0,2,c\n0,2,b\n"),
    ]:
        assert evaluate(drinks, queries, qrels) == clean


@pytest.mark.parametrize(
    ("queries", "qrels", "options", "cause"),
    [
        (QUERIES + "1\tagain\n", QRELS, {}, "line 3: the id '1' is used twice"),
        ("id,text\n1,tea\n2,\n", QRELS, {}, "line 3: a query is"),
        (QUERIES, "qid,url,rel\n1,a,1\nTotal,,1\n", {}, "line 3: a judgement is"),
        ("\n", QRELS, {}, "holds no queries"),
        (QUERIES, QRELS + "2 0 a high\n", {}, "line 4: a judgement is"),
        (QUERIES, "Q1 0 a 1\n", {}, "'1' against 'Q1'"),
        (QUERIES, "1 0 elsewhere 1\n", {}, "no page that qrels judges"),
        (QUERIES, QRELS, {"run": "corpus.db"}, "would overwrite"),
    ],
)
def test_mistakes_are_named(drinks, queries, qrels, options, cause):
    with pytest.raises(crawlrank.CrawlrankError, match=cause):
        evaluate(drinks, queries, qrels, **options)
