import re
from pathlib import Path

import click

import crawlrank
from crawlrank.cli.main import commands
from crawlrank.demo import demo_site

CHECKOUT = Path(__file__).resolve().parent.parent
FILES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
DOCS = "\n".join(file.read_text() for file in FILES)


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


def test_links_between_the_docs_lead_somewhere():
    for file in FILES:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", file.read_text()):
            target = file.parent / path if path else file
            assert target.exists(), (file.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                slugs = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
                assert anchor in slugs, (file.name, path, anchor)


def test_the_examples_run(monkeypatch):
    monkeypatch.setenv("CRAWLRANK_DELAY", "0")
    with demo_site() as seed:
        for example in re.findall(r"(?s)```python\n(.*?)```", DOCS):
            exec(example.replace("https://example.org/", seed), {})
    queries = re.findall(r"(?s)```sql\n(.*?)```", DOCS)
    assert queries and all(crawlrank.open("site.db").sql(query) for query in queries)
