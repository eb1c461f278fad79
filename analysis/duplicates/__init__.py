"""Near-duplicate text: shingles, MinHash signatures and groups."""
