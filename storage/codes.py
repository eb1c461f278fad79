"""The numbers stored in `frontier`, `fetches` and `edges`. The schema gives their wording."""

from enum import IntEnum

NO_DEPTH = 2**31 - 1
TOTAL_CASH = 1 << 60  # OPIC's, in a whole crawl


class State(IntEnum):
    NEW = 0  # in memory only, until the rules have been applied
    QUEUED = 1
    FETCHED = 2
    FAILED = 3
    IMPORTED = 4
    # Off-site link targets, which --check-external asks for their status alone.
    TO_CHECK = 5
    CHECKED = 6
    CHECK_FAILED = 7
    ELSEWHERE = 8  # only in a shard: another shard's page, which the rules let through
    # Skipped by the rules when the URL is found.
    OUT_OF_SCOPE = 10
    EXCLUDED = 11
    NOFOLLOW = 12
    TOO_DEEP = 13
    TOO_LONG = 14
    TOO_MANY_REDIRECTS = 15
    # Skipped when its turn comes.
    TRAP = 16
    ALIAS = 17
    SKIPPED_ELSEWHERE = 18  # only in a shard: another shard's page, which the rules do not
    # As TRAP and ALIAS, and given another turn by every run.
    ROBOTS = 20
    PRIVATE = 21
    HOST_BUDGET = 22
    UNSEEN = 23  # linked to from an imported archive, which does not hold it
    ACTION = 24


FOREIGN = (State.ELSEWHERE, State.SKIPPED_ELSEWHERE)
# In SQL, over `frontier` and `fetches`.
IMPORTED_OR_2XX = (
    f"(state = {State.IMPORTED:d} OR (state = {State.FETCHED:d} AND status / 100 = 2))"
)


class Flag:
    """Bits of `frontier.flags`."""

    IN_SITEMAP = 1
    SEED = 2
    LINKED = 4  # a crawled page names it
    FOLLOWED = 8  # ... and not only with nofollow
    VOUCHED = 16  # ... and that page had new content, so this is no trap
    DUE = 32  # waiting to be fetched again
    STRUCK = 64  # a worker died while parsing it
    ACTS = 128  # a link to it is marked as one that changes something


class Trait:
    """Bits of `fetches.traits`."""

    SCRIPT = 1
    PICTURES = 2  # in the content
    NOFOLLOW = 4  # for the whole page, by a meta tag or a header
    UNKNOWN = 8  # in memory only, for NULL


class LinkFlag:
    """Bits of `edges.flags`. Each holds for a row if it holds for any of its links."""

    FOLLOWED = 1
    IN_CONTENT = 2
    IMPORTED = 4
