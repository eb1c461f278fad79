"""What the jobs compute and store: scores, topics, lost paths and the search index."""
