"""What a request for a live page asks, and the addresses of pages like it."""

from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlencode

from markupsafe import escape

from crawlrank.config.errors import UsageError
from crawlrank.storage.formats.cells import printable


@dataclass(frozen=True)
class Pager:
    previous: str | None
    next: str | None


@dataclass(frozen=True)
class Query:
    path: str
    pairs: list[tuple[str, str]]

    def text(self, name: str, default: str = "") -> str:
        return dict(self.pairs).get(name) or default

    def choice(self, name: str, choices: Collection[str], default: str) -> str:
        if (value := self.text(name, default)) != default and value not in choices:
            raise UsageError(f"{name} must be one of {', '.join(choices)}")
        return value

    def count(self, name: str) -> int:
        value = self.text(name, "0")
        if not (value.isascii() and value.isdigit() and len(value) < 10):
            raise UsageError(f"{name} must be a whole number, not {printable(value)!r}")
        return int(value)

    def address(self, **changes: object) -> str:
        """This page with other values. Unless an offset is given, it starts from the top."""
        changes = {"offset": 0, **changes}
        kept = [(name, value) for name, value in self.pairs if name not in changes]
        pairs = [*kept, *(pair for pair in changes.items() if pair[1])]
        return escape(f"{self.path}?{urlencode(pairs)}")  # as markup, so that nothing is masked

    def pager(self, size: int, has_more: bool) -> Pager:
        offset = self.count("offset")
        return Pager(
            self.address(offset=max(0, offset - size)) if offset else None,
            self.address(offset=offset + size) if has_more else None,
        )
