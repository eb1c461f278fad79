"""Searching the pages."""
