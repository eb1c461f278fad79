"""How well pages answer a query: scoring models, snippets, clusters and measures of quality."""
