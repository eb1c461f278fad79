"""Text relevance: terms, scoring models, snippets, clusters and measures of quality."""
