"""A crawl in shards, each an ordinary crawler with a file of its own. Only `runtime` loads Ray."""
