"""Making a Document. Every source of pages does it here."""

from typing import Any

from crawlrank.analysis.duplicates.minhash import sketch
from crawlrank.storage.document import Document, Metadata, values_of


def make_document(metadata: Metadata, text: bytes, **links: Any) -> Document:
    """`links` are the fields that only a source with markup has. All else follows from the text."""
    return Document(*values_of(metadata), text=text, signature=sketch(text), **links)
