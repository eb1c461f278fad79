"""The bounds of `suggest --pages`. This module is light, for the command line's sake."""

TARGETS, MOST_TARGETS = 12, 500
