"""Seeded sites as static files, made once and kept: an ordinary one and two awkward ones.

The folder of each holds `site/`, and `facts.json` with a query and some paths to ask about.
"""

import json
import shutil
import uuid

import numpy as np

from benchmarks.inputs.sites import WORK

_VOCABULARY, _PAGES_PER_FOLDER, _SUBFOLDERS, _SECTIONS = 100_000, 50, 8, 12
_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_ARCHIVED_SITE = "https://archived.example"


def made(shape, size):
    """The folder of the site that the function `shape` writes."""
    folder = WORK / f"static-{shape.__name__}-{size}"
    if not (folder / "facts.json").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        _write(folder, "facts.json", json.dumps(shape(folder, size)))
    return folder


def word(number):
    high, low = divmod(number, len(_SYLLABLES))
    return (word(high - 1) if high else "") + _SYLLABLES[low]


class _Writer:
    """Words by Zipf's law, a fifth of them from a vocabulary that depends on the subject."""

    def __init__(self):
        self._words = np.array([word(number) for number in range(_VOCABULARY)], object)

    def prose(self, chance, length, subject=0):
        ranks = (_VOCABULARY ** chance.random(length)).astype(int) - 1
        ranks[::5] = (ranks[::5] + 7919 * subject) % _VOCABULARY
        return " ".join(self._words[ranks])


def _write(folder, path, text):
    file = folder / (path.lstrip("/") + "index.html" * path.endswith("/"))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def _anchors(links):
    return "".join(f'<li><a href="{path}">{text}</a></li>' for path, text in links)


def _html(title, text, links=(), menu=(), footer=()):
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><nav><ul>{_anchors(menu)}</ul></nav><main><h1>{title}</h1><p>{text}</p>"
        f"<ul>{_anchors(links)}</ul></main><footer><ul>{_anchors(footer)}</ul></footer></body></html>"
    )


class _Ordinary:
    """A tree of folders. The first page of each lists its other pages and its subfolders."""

    def __init__(self, size):
        self._size, self._writer = size, _Writer()
        self._popular = np.random.default_rng(size).permutation(size)
        self.paths = [self._path(page) for page in range(size)]
        self._titles = [
            self._writer.prose(np.random.default_rng([page, 0]), 5, page // _PAGES_PER_FOLDER)
            for page in range(size)
        ]
        self._menu = self._links(range(0, 8 * _PAGES_PER_FOLDER, _PAGES_PER_FOLDER))
        self._footer = self._links(range(1, 5))

    def _path(self, page):
        folder, place = divmod(page, _PAGES_PER_FOLDER)
        stem = f"/{word(900 + folder % _SECTIONS)}/{word(1000 + folder)}/" if folder else "/"
        return stem + f"{word(page)}.html" * bool(place)

    def _links(self, pages):
        return [(self.paths[page], self._titles[page]) for page in pages if page < self._size]

    def page(self, page, edition=1):
        """Its title, text and HTML, and the paths that it links to."""
        folder, place = divmod(page, _PAGES_PER_FOLDER)
        is_copy = place > 1 and page % 31 == 0  # of the page before it, but for one word
        chance, first = np.random.default_rng([page - is_copy, edition]), page - place
        title = self._titles[page - is_copy]
        text = (
            self._writer.prose(chance, int(chance.lognormal(5.6, 0.5)), folder) + " too" * is_copy
        )
        popular = self._popular[(self._size ** chance.random(chance.integers(9))).astype(int) - 1]
        links = self._links([first, *popular, *first + chance.integers(_PAGES_PER_FOLDER, size=3)])
        if not place:
            below = range(_SUBFOLDERS * folder + 1, _SUBFOLDERS * (folder + 1) + 1)
            links += self._links(range(page + 1, page + _PAGES_PER_FOLDER))
            links += self._links(other * _PAGES_PER_FOLDER for other in below)
        if chance.random() < 0.02:
            links.append((f"/gone/{word(chance.integers(self._size // 100))}.html", "moved away"))
        if chance.random() < 0.02 and folder:  # nginx redirects a folder that lacks its slash
            links.append((self.paths[first].rstrip("/"), "up"))
        html = _html(title, text, links, self._menu, self._footer)
        return title, text, html, [path for path, _ in (*self._menu, *links, *self._footer)]


def ordinary(folder, size):
    """Beside the site: two editions of 1% of its pages, files to import, and judged queries."""
    site = _Ordinary(size)
    with (
        (folder / "links.tsv").open("w") as links,
        (folder / "pages.jsonl").open("w") as pages,
        (folder / "pages.warc").open("wb") as archive,
    ):
        for page, path in enumerate(site.paths):
            title, text, html, targets = site.page(page)
            url = _ARCHIVED_SITE + path
            _write(folder / "site", path, html)
            links.write("".join(f"{url}\t{_ARCHIVED_SITE}{target}\n" for target in targets))
            pages.write(json.dumps({"url": url, "title": title, "text": text}) + "\n")
            archive.write(_warc_record(url, html))
    for page in range(7, size, 100):
        for edition in (1, 2):
            _write(folder / f"edition-{edition}", site.paths[page], site.page(page, edition)[2])
    wanted = [(site.paths[page], site.page(page)[0]) for page in range(11, size, size // 20)]
    return {"query": f"{word(20)} {word(700)}", "paths": site.paths[510:513], "wanted": wanted}


def _warc_record(url, html):
    response = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n{html}"
    return (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\n"
        f"WARC-Record-ID: <{uuid.uuid5(uuid.NAMESPACE_URL, url).urn}>\r\n"
        "WARC-Date: 2025-01-01T00:00:00Z\r\nContent-Type: application/http; msgtype=response\r\n"
        f"Content-Length: {len(response)}\r\n\r\n{response}\r\n\r\n"
    ).encode()


def copies(folder, size):
    """One page under many names, which lists of 100 link to."""
    text, paths = _Writer().prose(np.random.default_rng(1), 300), _flat_paths(size)
    lists = {f"/{word(at)}/": paths[at : at + 100] for at in range(0, size, 100)}
    for path in paths:
        _write(folder / "site", path, _html("The same", text, menu=[("/", "home")]))
    for path, listed in {"/": lists, **lists}.items():
        _write(folder / "site", path, _html(path, "", [(other, other) for other in listed]))
    return {"query": text.split()[0], "paths": paths[:3]}


def many_links(folder, size):
    """A home page that links to every other page."""
    writer, chance, paths = _Writer(), np.random.default_rng(2), _flat_paths(size)
    links = [(path, writer.prose(chance, 3)) for path in paths]
    for path, title in links:
        _write(folder / "site", path, _html(title, writer.prose(chance, 50), menu=[("/", "home")]))
    _write(folder / "site", "/", _html("Everything", "", links))
    return {"query": f"{word(20)} {word(700)}", "paths": paths[:3]}


def _flat_paths(size):
    return [f"/{word(page)}.html" for page in range(size)]
