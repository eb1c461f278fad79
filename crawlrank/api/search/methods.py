"""The methods that this package gives `Database`."""

from crawlrank.api.handle import Handle


class SearchMethods(Handle):
    """Searching the pages."""
