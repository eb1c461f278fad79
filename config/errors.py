"""Errors whose message is meant for the user."""


class CrawlrankError(Exception):
    """The job could not be done. The command line prints the message and exits with 1."""


class UsageError(CrawlrankError, ValueError):
    """An argument or a setting is wrong. The command line exits with 2."""
