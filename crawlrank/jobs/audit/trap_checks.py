"""Traps, and the pages that a crawl fetched inside them before it gave up."""

import re

import numpy as np

from crawlrank.analysis.arrays import Mask
from crawlrank.config.wording import counted
from crawlrank.jobs.audit.findings import Finder, Findings
from crawlrank.storage.codes import Flag
from crawlrank.storage.queries import audits
from crawlrank.storage.queries.status import read_traps

# What the wildcards in the name of a family of URLs stand for.
_WILDCARDS = {"/*/**": "/.+", "/**": "/.*", "?*": r"\?.*", "*": r"[^/?]*\d[^/?]*"}
_WILDCARD = re.compile(f"({'|'.join(map(re.escape, _WILDCARDS))})")


def check_traps(find: Finder) -> tuple[Findings, Mask]:
    """One finding for each trap, and the pages in them, whose other faults are not news."""
    site = find.site
    traps = read_traps(site.db, 0)
    families = np.full(site.size, -1, np.int32)
    for number, trap in enumerate(traps):
        parts = _WILDCARD.split(trap["family"])
        pattern = re.compile("".join(_WILDCARDS.get(part) or re.escape(part) for part in parts))
        named = audits.urls_starting(site.db, parts[0])
        families[[page for page, url in named if pattern.fullmatch(url)]] = number
    # A page with new content vouches for its links, so one with an unvouched link had none.
    unvouched = (families >= 0) & (site.pages.flags & Flag.VOUCHED == 0)
    trapped = unvouched | ((families >= 0) & site.mask(find.links_into(unvouched)[1]))

    targets, sources, impacts = find.links_into(trapped)
    entering = np.flatnonzero(~trapped[sources])
    entering = entering[np.argsort(impacts[entering], kind="stable")]
    entrances = np.zeros(len(traps), np.int32)
    entrances[families[targets[entering]]] = sources[entering]  # the best is written last
    held = trapped & site.is_node
    # Where its pages are all folded into one outside, it has no rank but what its links take.
    totals = np.maximum(
        np.bincount(families[held], site.pageranks[held], len(traps)),
        np.bincount(families[targets[entering]], impacts[entering], len(traps)),
    ).astype(np.float64)
    fetched = np.bincount(families[trapped & site.succeeded], minlength=len(traps))

    def describe(number: int, _source: int) -> str:
        pages, skipped = counted(int(fetched[number]), "page"), traps[number]["skipped"]
        return f"nothing new in {pages}; {counted(skipped, 'more URL')} skipped"

    numbers, names = np.arange(len(traps), dtype=np.int32), [trap["family"] for trap in traps]
    return Findings("trap", numbers, entrances, totals, describe, names), trapped
