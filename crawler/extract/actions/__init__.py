"""Telling a link that acts, such as Delete or Log out, from one that leads to a page."""
