from pathlib import Path

import pytest

import crawlrank
from crawlrank.cluster.rank.actor import ShardRanker
from crawlrank.cluster.runtime import Unreachable
from tests.cluster.shard_files import gathered
from tests.cluster.web import assert_same_crawl

pytestmark = pytest.mark.usefixtures("threads_for_actors")


@pytest.mark.parametrize(
    "settings",
    [
        {"similarity": 0.7, "site_votes": "off", "damping": 0.95},
        {"include_unfetched": True, "keep_duplicates": True},
    ],
)
def test_topics_and_settings_rank_as_on_one_machine(web, settings):
    Path("topics.csv").write_text(f"topic,url\nfile,{web.seeds[2]}\nfile,*/p9\nfile,http://no/\n")
    counts = []
    for db in map(crawlrank.open, ("one.db", "many.db")):
        db.topic_add("twos", web.seeds[1].removeprefix("http://"), match="/p2")
        db.topic_add("one host", match=f"{web.seeds[3]}*")
        db.topic_import("topics.csv")
        counts.append((db.topic_list(), db.rank(**settings).links))
    assert counts[0] == counts[1]
    assert_same_crawl(gathered(), "one.db")
    assert db.top(5, topic="twos") == crawlrank.open("all.db").top(5, topic="twos")
    assert not db.rank(**settings).ranked


def test_a_ranking_starts_again_when_a_part_is_lost(web, monkeypatch):
    deliver, faults = ShardRanker.deliver, [Unreachable("it died")]

    def deliver_with_a_fault(shard, step, *arguments):
        if step > 100 and faults:
            raise faults.pop()
        deliver(shard, step, *arguments)

    monkeypatch.setattr(ShardRanker, "deliver", deliver_with_a_fault)
    assert crawlrank.open("many.db").rank(force=True).ranked and not faults
    assert_same_crawl(gathered(), "one.db")
