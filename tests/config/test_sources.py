import pytest

from crawlrank import UsageError
from crawlrank.config.sources import chosen_settings, resolve


def test_precedence(tmp_path, monkeypatch):
    (tmp_path / "crawlrank.toml").write_text("\ufeffmax-depth = 2\nscope = 'Path'\ndamping = 0.6")
    monkeypatch.setenv("CRAWLRANK_MAX_DEPTH", "3")
    monkeypatch.setenv("CRAWLRANK_DAMPING", "0.7")
    remembered = {"scope": "domain", "similarity": 0.8}
    resolved = resolve(chosen_settings({"damping": 0.9, "no_rank": True}), remembered)
    s = resolved.settings
    assert (s.damping, s.max_depth, s.scope, s.similarity, s.rank) == (0.9, 3, "path", 0.8, False)
    assert resolved.inherited == {"similarity": 0.8}


def test_only_definitions_and_stricter_politeness_are_remembered():
    given = {"exclude": "/a", "delay": "2s", "per_host": 32, "max_pages": 5, "auth": "a:b"}
    given |= {"allow_private": True, "ignore_robots": True, "proxy": "localhost:3128"}
    remembered = resolve(chosen_settings(given), {}).to_remember
    assert remembered == {"exclude": ("/a",), "delay": 2}
    assert resolve({"delay": 0}, remembered).to_remember == remembered
    assert resolve({"delay": 0.25, "exclude": ()}, remembered).to_remember == {}


@pytest.mark.parametrize(
    ("name", "written", "value"),
    [("max_time", "1h30m", 5400), ("delay", "50ms", 0.05), ("max_bytes", "1.5 MB", 1_500_000)],
)
def test_units(name, written, value):
    assert chosen_settings({name: written}) == {name: value}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dealy": 1}, "did you mean 'delay'"),
        ({"delay": -1}, "--delay must be a time"),
        ({"similarity": "nan"}, "from 0.5 to 1"),
        ({"max_pages": 1.5}, "whole number"),
        ({"header": "secret"}, "'Name: value'$"),
        ({"user_agent": "a\r\nX: y"}, "one line"),
    ],
)
def test_bad_values(settings, message):
    with pytest.raises(UsageError, match=message):
        chosen_settings(settings)
