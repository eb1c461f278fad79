import pytest

from crawlrank.crawler.engine.walls.suspects import FEW, Group, Suspect, Watch
from crawlrank.crawler.extract.answers import Answer
from crawlrank.crawler.messages import Visit
from crawlrank.storage.document import Document


@pytest.mark.parametrize(("finding", "is_doubted"), [(1, True), (3, False)])
def test_like_pages_that_led_on_are_no_wall_though_the_last_check_saw_only_one(finding, is_doubted):
    answer = Answer("http://h/a", Visit(status=200, document=Document(text=b"Help")))
    members = [Suspect(None, answer, 0.0, found=range(n < finding)) for n in range(FEW + 1)]
    group = Group(Watch(None), answer, cleared=members, total=len(members))
    assert group.may_hide_a_part(members[-1:]) is is_doubted
