"""Crawl sites into SQLite and rank their pages."""
