"""What the docs name exists, and what users can reach is named in its own place in the docs."""

import inspect
import re
from pathlib import Path

import click
import pytest

import crawlrank
from crawlrank.cli.main import commands
from crawlrank.config.causes import Cause
from crawlrank.config.settings import DECLARATIONS, DEFAULTS, PLACEMENT, flag
from crawlrank.demo import demo_site
from crawlrank.jobs.audit.kinds import KINDS
from crawlrank.storage.formats.exports import TABLES

CHECKOUT = Path(__file__).resolve().parent.parent
FILES = {file.stem: file for file in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]}
PAGES = {name: file.read_text() for name, file in FILES.items()}
DOCS = "\n".join(PAGES.values())
SOURCE = ("analysis", "config", "crawler", "crawlrank", "storage")


def blocks(language, text=DOCS):
    return re.findall(rf"(?s)```{language}\n(.*?)```", text)


def spans(text):
    return re.findall(r"`([^`]+)`", re.sub(r"(?s)```.*?```", "", text))


def flags(text):
    """Whole words only, and none from a quoted argument."""
    return set(re.findall(r"(?<![^\s\[`])--?[a-z][\w-]*", re.sub(r"'.*?'", "", text)))


def rows(page, heading):
    """The cells of the page's tables whose first column has this heading."""
    tables = re.findall(rf"(?m)^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", PAGES[page])
    lines = "".join(tables).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def named(page, heading):
    return [span for row in rows(page, heading) for span in spans(row[0])]


def walk(group, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from walk(command, f"{name} ")
        else:
            yield prefix + name, [p for p in command.params if isinstance(p, click.Option)]


def spellings(options):
    return {spelling for option in options for spelling in option.opts + option.secondary_opts}


OPTIONS = dict(walk(commands))
SHELL = re.findall(r"(?m)(?:^|&& )crawlrank ([^#&\n]*)", "".join(blocks("sh")))
SYNOPSES = [span for span in spans(DOCS) if re.match(r"[a-z ]+ DB( |$)", span)]


def uses(command, lines):
    return [line for line in lines if line.startswith(f"{command} ")]


def test_the_commands():
    assert {span.partition(" DB")[0] for span in named("usage", "command")} == set(OPTIONS)
    lines = {line.removeprefix("crawlrank ") for line in SHELL + SYNOPSES}
    assert lines == {line for command in OPTIONS for line in uses(command, lines)}


@pytest.mark.parametrize("command", OPTIONS)
def test_the_options_of_a_command(command):
    shared = named("settings", "setting") + named("usage", "flag")
    documented = flags(" ".join(uses(command, SYNOPSES) + shared))
    assert not [o.opts for o in OPTIONS[command] if not spellings([o]) & documented]
    assert flags(" ".join(uses(command, spans(DOCS) + SHELL))) <= spellings(OPTIONS[command])


def test_flags_in_the_text_exist_with_their_defaults():
    options = [option for each in OPTIONS.values() for option in each]
    alone = flags(" ".join(span for span in spans(DOCS) if span.startswith("--")))
    others = {"--help", "--no-", "--verbose"}  # click's; a prefix; a query in search.md
    assert (alone | flags(" ".join(named("usage", "flag")))) - others <= spellings(options)
    for name, default in re.findall(r"`(--[\w-]+)`\s\(([\d.,]+)\)", DOCS):
        assert float(default.replace(",", "")) in [o.default for o in options if name in o.opts]


def test_the_settings():
    seen = []
    for cell, default, mark, _ in rows("settings", "setting"):
        for given in flags(cell):
            seen.append(name := given.removeprefix("--no-").lstrip("-").replace("-", "_"))
            declared, actual = DECLARATIONS[name], getattr(DEFAULTS, name)
            if default in ("", "automatic", "the cores"):
                assert actual is True if given != flag(name) else actual in (None, ()), name
            else:
                assert declared.parse(default.strip("`")) == actual, name
            remembered = declared.remembered or name in ("shards", *PLACEMENT)
            assert mark == ("●" if remembered else "○" if declared.stricter else ""), name
    assert sorted(seen) == sorted(DECLARATIONS)


def test_the_public_views_and_their_columns():
    crawlrank.load("graph.db", links=[("a", "b")])
    db = crawlrank.open("graph.db")
    documented = {name.strip("`"): columns.strip("`") for name, _, columns in rows("sql", "name")}
    actual = {name: db.sql(f"SELECT * FROM {name}").columns for name in (*TABLES, "runs")}
    assert documented == {name: ", ".join(columns) for name, columns in actual.items()}


def test_the_audit_kinds_and_the_causes():
    assert set(named("audit", "kind")) == set(KINDS)
    assert set(named("sql", "`cause`")) == set(Cause) - {Cause.WORKER_LOST}  # never stored


@pytest.mark.parametrize(
    ("heading", "owner"), [("call", crawlrank), ("method", crawlrank.Database)]
)
def test_the_python_api(heading, owner):
    calls = dict(re.findall(r"(\w+)\((.*)\)", "\n".join(named("python", heading))))
    public = {name for name, _ in inspect.getmembers(owner, inspect.isroutine) if name[0] != "_"}
    assert set(calls) == public
    for name, arguments in calls.items():
        parameters = inspect.signature(getattr(owner, name)).parameters
        assert set(re.findall(r"(\w+)=", arguments)) <= set(parameters), name
        unnamed = set(parameters) - set(re.findall(r"\w+", arguments)) - {"self", "n"}
        assert "…" in arguments or not unnamed, name
    prefix = "crawlrank" if owner is crawlrank else "db"
    assert set(re.findall(rf"\b{prefix}\.(\w+)\(", DOCS)) <= public


@pytest.mark.parametrize("page", PAGES)
def test_paths_and_make_targets_exist(page):
    """A path may leave out the folders above it."""
    folders = (*SOURCE, ".ci", "benchmarks", "docs", "tests")
    files = [*CHECKOUT.iterdir(), *(f for top in folders for f in (CHECKOUT / top).rglob("*"))]
    paths = tuple(f"/{file.relative_to(CHECKOUT)}{'/' * file.is_dir()}" for file in files)
    shape = rf"(\w+/)+|[\w/]+\.(py|sql|md)|({'|'.join(folders)})/[a-z][\w/.]*"
    wanted = [span for span in spans(PAGES[page]) if re.fullmatch(shape, span)]
    wanted += [f"benchmarks/{name}.py" for name in re.findall(r"bench ARGS='?(\w+)", PAGES[page])]
    assert not [name for name in wanted if not any(p.endswith(f"/{name}") for p in paths)]
    code = "\n".join(spans(PAGES[page]) + blocks("sh", PAGES[page]))
    targets = re.findall(r"(?m)^([\w-]+):", (CHECKOUT / "Makefile").read_text())
    assert set(re.findall(r"(?m)^make ([\w-]+)", code)) <= set(targets)


def test_the_architecture_names_the_two_top_levels_of_packages():
    inner = {file.parent for top in SOURCE for file in CHECKOUT.glob(f"{top}/*/__init__.py")}
    packages = {*SOURCE, *(folder.name for folder in inner)}
    assert packages <= set(re.findall(r"(\w+)/", PAGES["architecture"]))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", PAGES[page]):
        target = FILES[page].parent / path if path else FILES[page]
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            slugs = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
            assert anchor in slugs, (path, anchor)


def test_the_examples_run(monkeypatch):
    monkeypatch.setenv("CRAWLRANK_DELAY", "0")
    with demo_site() as seed:
        for example in blocks("python"):
            exec(example.replace("https://example.org/", seed), {})
    queries = blocks("sql")
    assert queries and all(crawlrank.open("site.db").sql(query) for query in queries)
