"""The bounds of `suggest --pages`. This module is light, for the command line's sake."""

NEEDY_PAGES, MOST_NEEDY_PAGES = 12, 500
