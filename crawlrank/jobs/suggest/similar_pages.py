"""For a few target pages: how like them every other page is, and which pages name them.

This reads the texts, and not the search index, so that it never writes and is quick on a new crawl.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from crawlrank.analysis.arrays import Ints, Mask
from crawlrank.analysis.text.phrases import Profile, names_in
from crawlrank.analysis.text.prose import opening
from crawlrank.analysis.text.similarity import Comparer, Texts, Weighting
from crawlrank.analysis.text.terms import stated_language
from crawlrank.config.settings import cores
from crawlrank.crawler.urls import without_query
from crawlrank.jobs.site.ranked import RankedSite
from crawlrank.storage.bulk import read_by_id
from crawlrank.storage.queries import suggestions

_SAMPLED_PAGES, _SAMPLED_LETTERS = 1000, 12_000_000
_BYTES_AT_ONCE = 2_000_000
_MOST_THREADS = 4
_ANCHORS = 3
_HEADING_REPEATS = 2
_MOST_USES = 2  # a heading on more pages, such as "Introduction" or the site's name, names none


class Comparison(NamedTuple):
    """The arrays go with `pages`, which are those in the target's language."""

    target: int
    profile: Profile
    pages: Ints
    similarity: NDArray[np.float32]
    names_it: Mask


def compare(site: RankedSite, targets: list[int], pages: Ints) -> list[Comparison]:
    """Each of the pages must have a text. Across languages, every word would seem rare."""
    everyone = sorted({*pages.tolist(), *targets})
    urls = dict(zip(everyone, site.urls(everyone), strict=True))
    tags = dict(read_by_id(site.db, "fetches", "lang", everyone))
    stated = {page: stated_language(tags.get(page), url) for page, url in urls.items()}
    counts = Counter(filter(None, stated.values()))
    usual = max(sorted(counts), key=counts.__getitem__, default="")
    groups = defaultdict(list)
    for page in pages.tolist():
        groups[stated[page] or usual].append(page)

    found: dict[int, Comparison] = {}
    for language, group in groups.items():
        if some := [target for target in targets if (stated[target] or usual) == language]:
            # By URL, so that the result does not depend on the order of fetching.
            sample = sorted(group, key=urls.__getitem__)[:: len(group) // _SAMPLED_PAGES + 1]
            weighting, headings = _frequencies(site, sample, is_whole=len(sample) == len(group))
            profiles = [_profile(site, target, weighting, headings) for target in some]
            members = np.array(group, np.int32)
            scanned = _scan(site, members, profiles, weighting)
            for target, profile, *arrays in zip(some, profiles, *scanned, strict=True):
                found[target] = Comparison(target, profile, members, *arrays)
    return [found[target] for target in targets if target in found]


def _frequencies(
    site: RankedSite, sample: list[int], *, is_whole: bool
) -> tuple[Weighting, Counter[str]]:
    """How common each word is, and each heading."""
    texts = read_by_id(site.db, "texts", "text", sample)
    leads = [text[: _SAMPLED_LETTERS // len(sample)].encode() for _, text in texts]
    headings: Counter[str] = Counter()
    for column in ("title", "h1"):
        written = read_by_id(site.db, "fetches", column, sample)
        headings |= Counter(name for _, heading in written for name in names_in(heading or ""))
    return Weighting(Texts(leads), is_whole=is_whole), headings


def _profile(site: RankedSite, page: int, weighting: Weighting, headings: Counter[str]) -> Profile:
    """A file such as a PDF is known by its name and by the anchors that lead to it."""
    title, h1, text = suggestions.description_of(site.db, page)
    anchors = suggestions.common_anchors(site.db, page, _ANCHORS)
    if not (title or h1):
        name = without_query(site.url(page)).rstrip("/").rpartition("/")[2]
        title = unquote(name.rpartition(".")[0] or name).replace("_", " ").replace("-", " ")
    own = [name for name in (*names_in(h1), *names_in(title)) if headings[name] <= _MOST_USES]
    wording = "\n".join([*own * _HEADING_REPEATS, text or "\n".join(anchors)]).encode()
    return Profile.of(own, anchors, text, weighting.vector(opening(wording)))


def _scan(
    site: RankedSite, pages: Ints, profiles: list[Profile], weighting: Weighting
) -> tuple[NDArray[np.float32], Mask]:
    """A row for each profile: the pages' similarities, and whether they name it."""
    rows = [row for row, profile in enumerate(profiles) for _ in profile.names]
    names = [name for profile in profiles for _, name in profile.names]
    comparer = Comparer(weighting, [profile.vector for profile in profiles], names)
    similarity = np.zeros((len(profiles), len(pages)), np.float32)
    names_it = np.zeros(similarity.shape, np.bool_)

    def scan(first: int, encoded: list[bytes]) -> None:
        batch, span = Texts(encoded), slice(first, first + len(encoded))
        similarity[:, span] = comparer.similarities(batch)
        for row, having in zip(rows, comparer.mentions(batch), strict=True):
            names_it[row, first + having] = True

    with ThreadPoolExecutor(threads := min(cores(), _MOST_THREADS)) as pool:
        waiting: deque[Future[None]] = deque()
        for first, encoded in _batches(site, pages):
            waiting.append(pool.submit(scan, first, encoded))
            if len(waiting) > threads:  # or all the texts would wait in memory
                waiting.popleft().result()
        for scanned in waiting:
            scanned.result()
    return similarity, names_it


def _batches(site: RankedSite, pages: Ints) -> Iterator[tuple[int, list[bytes]]]:
    first, size, batch = 0, 0, []
    for done, (_, text) in enumerate(suggestions.encoded_texts(site.db, pages), 1):
        batch.append(opening(text))
        size += len(batch[-1])
        if size > _BYTES_AT_ONCE or done == len(pages):
            yield first, batch
            first, size, batch = done, 0, []
