import re
from pathlib import Path

import click

import crawlrank
from crawlrank.cli.main import commands
from crawlrank.demo import demo_site

CHECKOUT = Path(__file__).resolve().parent.parent
DOCS = "\n".join(file.read_text() for file in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")])


def walk(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from walk(command, f"{name} ")
        else:
            yield prefix + name, command


def test_every_command_and_option_is_documented():
    for name, command in walk(commands):
        assert f"`{name} DB" in DOCS
        for option in command.params:
            flags = option.opts + option.secondary_opts
            assert isinstance(option, click.Argument) or any(flag in DOCS for flag in flags), flags


def test_the_examples_run(monkeypatch):
    monkeypatch.setenv("CRAWLRANK_DELAY", "0")
    with demo_site() as seed:
        for example in re.findall(r"(?s)```python\n(.*?)```", DOCS):
            exec(example.replace("https://example.org/", seed), {})
    queries = re.findall(r"(?s)```sql\n(.*?)```", DOCS)
    assert queries and all(crawlrank.open("site.db").sql(query) for query in queries)
