"""The one record of a page, whether it was fetched, archived or imported.

A field of `Metadata` is declared here alone. The writer, the view `pages`, a refresh, `diff`,
`export`, `import --pages` and `gather` all go by these declarations.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import Flag
from operator import attrgetter
from typing import Any, TypeVar, get_args, get_type_hints

from xxhash import xxh3_64

T = TypeVar("T")


class Use(Flag):
    INTERNAL = 0
    PUBLIC = 1  # a column of `pages`, and a change to it is a change of the page
    EXPORTED = 2  # in a corpus
    IMPORTED = 4  # read by `import --pages`


def _column(default: T, use: Use = Use.PUBLIC | Use.EXPORTED | Use.IMPORTED) -> T:
    return field(default=default, metadata={"use": use})


@dataclass(slots=True)
class Metadata:
    """Each field is a column of `fetches`. Add a new one at the end, with a migration."""

    title: str | None = _column(None)
    description: str | None = _column(None, Use.PUBLIC | Use.IMPORTED)
    h1: str | None = _column(None, Use.PUBLIC)
    lang: str | None = _column(None)
    login_form: int = _column(0, Use.INTERNAL)
    traits: int | None = _column(None, Use.INTERNAL)  # bits of `Trait`; None if it was not HTML


def columns(use: Use = Use.INTERNAL) -> list[str]:
    """The names of the fields with this use; by default, of all."""
    return [column.name for column in fields(Metadata) if use in column.metadata["use"]]


COLUMNS = columns()
values_of = attrgetter(*COLUMNS)
TYPES = {name: (get_args(hint) or [hint])[0] for name, hint in get_type_hints(Metadata).items()}
# Files of format 4 have no others, and their views and digests must stay as they are.
LATER_COLUMNS = COLUMNS[COLUMNS.index("traits") + 1 :]
LATER_PUBLIC = [name for name in LATER_COLUMNS if name in columns(Use.PUBLIC)]

# The other tables that hold a document, each with its columns of page ids: its own comes first.
TABLES = {
    "texts": ("id",),
    "signatures": ("id",),
    "edges": ("source", "target"),
    "bad_hrefs": ("source",),
    "page_hreflangs": ("source", "target"),
}


@dataclass(slots=True, kw_only=True)
class Document(Metadata):
    """Made by `crawler.extract.documents.make_document`, and stored by `Batch.add`."""

    text: bytes  # UTF-8
    signature: bytes | None = None
    # The links are parallel lists, packed for speed.
    targets: bytes = b""  # one URL a line
    anchors: str = ""  # one a line
    link_flags: bytes = b""
    bad_hrefs: Sequence[tuple[str, str]] = ()
    hreflangs: Sequence[tuple[str, str]] = ()
    # These only steer the crawl, and are not stored.
    link_marks: bytes = b""  # what the markup says about whether each link acts
    images: int = 0  # a hash of the addresses of those in the content; 0 without any
    reloads: bool = False  # by a meta refresh or a Refresh header, at any delay

    def metadata(self) -> Metadata:
        return Metadata(*values_of(self))

    def digest(self, canonical: str | None, noindex: bool) -> int:
        """Of all that counts as the page's content."""
        digest = xxh3_64(self.targets)
        for part in (self.text, self.anchors.encode(), self.link_flags):
            digest.update(part)
        described: tuple[Any, ...] = (self.title, self.description, self.h1, self.lang)
        described += (self.hreflangs, self.bad_hrefs, canonical, noindex)
        later = ((name, getattr(self, name)) for name in LATER_PUBLIC)
        digest.update(ascii((*described, *(row for row in later if row[1] is not None))).encode())
        return digest.intdigest() >> 1  # SQLite's integers are signed
