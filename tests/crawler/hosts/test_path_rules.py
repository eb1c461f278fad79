import random
import re

import pytest

from crawlrank.crawler.hosts.robots import parse_robots
from tests.bounded import run_bounded


def robots(*lines):
    body = "\n".join(["User-agent: *", *lines]).encode(errors="surrogateescape")
    return parse_robots(body, "http://h/", "crawlrank")


@pytest.mark.parametrize(
    ("rules", "path", "allowed"),
    [
        ("Disallow: /*?|Allow: /shop", "/shop?a", True),
        ("Disallow: /a?b=c&d|Allow: /*c&d=ee", "/a?b=c&d=ee", True),
        ("Allow: /a?|Disallow: /*bc", "/a?bc", False),
        ("Disallow: /page|Allow: /page", "/page", True),
        ("Disallow: /%70age|Allow: /page", "/page", True),
        ("Allow: /page|Disallow: /page$", "/page", False),
        ("Disallow: /a?", "/a", True),
        ("Disallow: /a?$", "/a?", False),
        ("Disallow: /*?", "/why%3F", True),
        ("Disallow: /a/b", "/a%2Fb", True),
        ("Disallow: /a%2fb", "/a%2Fb", False),
        ("Disallow: /ツ", "/%e3%83%84", False),
        ("Disallow: /caf\udce9", "/caf%E9", False),
        ("Disallow: /~joe", "/%7Ejoe", False),
        ("Disallow: /a%2541", "/aA", True),
        ("Disallow: /a?u=https://b.c", "/a?u=https%3A%2F%2Fb.c", False),
        ("Disallow: /a?u=https%3A%2F%2Fb.c", "/a?u=https://b.c", False),
        ("Disallow: /*/login", "/a?next=/login", False),
        ("Disallow: /*/login", "/a?next=%2Flogin", True),
        ("Disallow: /a-%2A.html", "/a-*.html", False),
        ("Disallow: /a-%2A.html", "/a-b.html", True),
        ("Disallow: /a-%24", "/a-$b", False),
        ("Disallow: /a$b", "/a$b", False),
        ("Disallow: /a$", "/a$", True),
        ("Disallow: /A", "/a", True),
        ("Disallow: /", "/robots.txt", True),
    ],
)
def test_the_longest_rule_decides(rules, path, allowed):
    assert robots(*rules.split("|")).allows("http://h" + path) == allowed


def test_a_file_may_have_no_rules_for_us():
    assert robots("Disallow:", "User-agent: other", "Disallow: /").rules is None


@pytest.mark.parametrize("seed", range(40))
def test_against_trying_every_rule(seed):
    chance = random.Random(seed)

    def text(letters, longest):
        return "".join(chance.choices(letters, k=chance.randrange(longest)))

    def expression(rule):
        literals = map(re.escape, rule.removesuffix("$").split("*"))
        return re.compile(".*".join(literals) + "$" * rule.endswith("$"))

    rules = [
        (chance.choice("//*") + text("abc/?=$**", 12) + chance.choice(["", "a", "$"]), n % 3 == 0)
        for n in range(chance.choice([3, 30, 900]))
    ]
    parsed = robots(*(f"{'Allow' if allows else 'Disallow'}: {rule}" for rule, allows in rules))
    tried = [(expression(rule), len(rule), allows) for rule, allows in rules]
    for _ in range(100):
        path = "/" + text("abc/?=$", 16)
        matching = [(length, allows) for pattern, length, allows in tried if pattern.match(path)]
        escaped = re.sub("b", lambda _: chance.choice(["b", "%62"]), path)
        assert parsed.allows("http://h" + escaped) == max(matching, default=(0, True))[1], path


def test_the_largest_files_stay_within_bounds():
    code = """
        from crawlrank.crawler.hosts.robots import parse_robots

        for rules, paths in (
            ((f"/*/{n}/*.php$" for n in range(20_000)), [f"/a/{n}/b.htm" for n in range(10_000)]),
            ((f"/{'*a' * 20}*b{n}" for n in range(9000)), ["/" + "a" * 8000] * 10),
            ((f"/*{'a' * n}*b" for n in range(1000)), ["/" + "a" * 8000] * 10),
            (["/" + "*a" * 250_000], ["/" + "a" * 8000] * 10),
        ):
            body = "User-agent: *" + "".join(f"\\nDisallow: {rule}" for rule in rules)
            robots = parse_robots(body.encode(), "http://h/", "crawlrank")
            assert all(robots.allows("http://h" + path) for path in paths)
    """
    run_bounded(code, megabytes=200, seconds=30)
