"""For a few target pages: how like them every other page is, and which pages name them.

This reads the texts, and not the search index, so that it never writes and is quick on a new crawl.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.folding import Mask
from crawlrank.analysis.graph import Ints
from crawlrank.analysis.phrases import Subject, names_in
from crawlrank.analysis.shingles import word_hashes
from crawlrank.analysis.subjects import PAGES_AT_ONCE, Texts, Weighting, most_telling
from crawlrank.api.site.ranked import RankedSite
from crawlrank.storage import suggestions
from crawlrank.storage.bulk import read_by_id

_SAMPLED_PAGES, _SAMPLED_LETTERS = 2000, 16_000_000
_BYTES_AT_ONCE = 2_000_000
_LOCALE_FOLDER = re.compile(r"/([a-z]{2})[-_][A-Z]{2}/")
_ANCHORS = 3
_HEADING_REPEATS = 2
_NAMESAKES = 2  # a heading on more pages, such as "Introduction" or the site's name, names none


class Likeness(NamedTuple):
    """The arrays go with `pages`, which are those in the target's language."""

    target: int
    pages: Ints
    subject: Subject
    similarity: NDArray[np.float32]
    names_it: Mask


def compare(site: RankedSite, targets: list[int], pages: Ints) -> list[Likeness]:
    """Each of the pages must have a text. Across languages, every word would seem rare."""
    everyone = np.union1d(pages, targets).tolist()
    urls = dict(zip(everyone, site.urls(everyone), strict=True))
    tags = dict(read_by_id(site.db, "fetches", "lang", everyone))
    stated = {page: _language(tags.get(page), url) for page, url in urls.items()}
    usual = max(
        counts := Counter(filter(None, stated.values())), key=counts.__getitem__, default=""
    )
    groups = defaultdict(list)
    for page in pages.tolist():
        groups[stated[page] or usual].append(page)
    found: dict[int, Likeness] = {}
    for language, group in groups.items():
        if some := [target for target in targets if (stated[target] or usual) == language]:
            # By URL, so that the result does not depend on the order of fetching.
            sample = sorted(group, key=urls.__getitem__)[:: len(group) // _SAMPLED_PAGES + 1]
            compared = _compare(site, some, np.array(group, np.int32), sample)
            found |= {likeness.target: likeness for likeness in compared}
    return [found[target] for target in targets if target in found]


def _language(tag: str | None, url: str) -> str:
    folder = None if tag else _LOCALE_FOLDER.search(url)
    return folder[1] if folder else (tag or "")[:2].lower()


def _compare(
    site: RankedSite, targets: list[int], pages: Ints, sample: list[int]
) -> list[Likeness]:
    db = site.db
    texts = read_by_id(db, "texts", "text", sample)
    leads = [
        word_hashes(text[: _SAMPLED_LETTERS // len(sample)].encode()).copy() for _, text in texts
    ]
    weighting = Weighting(Texts(leads), is_whole=len(sample) == len(pages))
    headings: Counter[str] = Counter()
    for column in ("title", "h1"):
        written = (heading or "" for _, heading in read_by_id(db, "fetches", column, sample))
        headings |= Counter(part for heading in written for part in names_in(heading))

    described = [_describe(site, target) for target in targets]
    own = [
        [heading for heading in named if headings[heading] <= _NAMESAKES] for named, _ in described
    ]
    words = [
        word_hashes("\n".join([*named * _HEADING_REPEATS, text]).encode())
        for named, (_, text) in zip(own, described, strict=True)
    ]
    vectors = most_telling(weighting.vectors(Texts(words)))
    subjects = [
        Subject.of(
            own[row],
            suggestions.common_anchors(db, target, _ANCHORS),
            words[row],
            vectors[[row]],
        )
        for row, target in enumerate(targets)
    ]
    names = [(row, name) for row, subject in enumerate(subjects) for _, name in subject.names]
    similarity = np.zeros((len(targets), len(pages)), np.float32)
    names_it, columns = np.zeros(similarity.shape, np.bool_), vectors.T.tocsr()
    for span, batch in _batches(site, pages):
        similarity[:, span] = (weighting.vectors(batch) @ columns).toarray().T
        for (row, _), having in zip(names, batch.mentions([n for _, n in names]), strict=True):
            names_it[row, span.start + having] = True
    return list(
        map(Likeness, targets, repeat(pages), subjects, np.minimum(similarity, 1), names_it)
    )


def _describe(site: RankedSite, page: int) -> tuple[list[str], str]:
    """Its headings, and its text. A file such as a PDF is known by its name and anchors."""
    title, h1, text = suggestions.description_of(site.db, page)
    if not (title or h1):
        name = site.url(page).partition("?")[0].rstrip("/").rpartition("/")[2]
        title = unquote(name.rpartition(".")[0] or name).replace("_", " ").replace("-", " ")
    text = text or "\n".join(suggestions.common_anchors(site.db, page, _ANCHORS))
    headings = [part for heading in (h1, title) for part in names_in(heading)]
    return headings, text


def _batches(site: RankedSite, pages: Ints) -> Iterator[tuple[slice, Texts]]:
    first, size, batch = 0, 0, []
    for done, (_, text) in enumerate(suggestions.encoded_texts(site.db, pages), 1):
        batch.append(word_hashes(text))
        size += len(text)
        if size > _BYTES_AT_ONCE or len(batch) == PAGES_AT_ONCE or done == len(pages):
            yield slice(first, done), Texts(batch)
            first, size, batch = done, 0, []
