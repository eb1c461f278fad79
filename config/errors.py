"""Errors whose message is meant for the user."""


class CrawlrankError(Exception):
    """The job could not be done. The command line prints the message and exits with 1."""


class UsageError(CrawlrankError, ValueError):
    """An argument or a setting is wrong. The command line exits with 2."""


class Incomplete(CrawlrankError):
    """A crawl stored what it could get, and part of a site is left. The exit code is 3."""
