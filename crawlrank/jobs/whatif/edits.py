"""The changes that `whatif` is asked about in its arguments."""

from collections.abc import Collection, Iterable, Sequence

from crawlrank.config.errors import UsageError
from crawlrank.storage.formats.edits import Edit


def given_edits(
    add: Iterable[Sequence[str]] | None, remove: Iterable[Sequence[str]] | None, drop: Iterable[str]
) -> list[Edit]:
    edits = []
    for action, given in (("remove", remove), ("add", add)):
        if given is None:
            continue
        pairs = (
            list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        )
        is_one_pair = len(pairs) == 2 and all(isinstance(name, str) for name in pairs)
        for pair in [pairs] if is_one_pair else pairs:
            if isinstance(pair, str) or not isinstance(pair, Collection) or len(pair) != 2:
                raise UsageError(f"a link to {action} is a pair of FROM and TO, not {pair!r}")
            edits.append(Edit(action, tuple(map(str, pair))))
    return edits + [Edit("drop", (url,)) for url in drop]
