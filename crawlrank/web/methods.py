"""The methods that this package gives `Database`."""

from crawlrank.api.handle import Handle


class WebMethods(Handle):
    """The report, and the same views live."""
