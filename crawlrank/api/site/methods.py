"""The methods that this package gives `Database`."""

from crawlrank.api.handle import Handle


class SiteMethods(Handle):
    """A site owner's questions."""
