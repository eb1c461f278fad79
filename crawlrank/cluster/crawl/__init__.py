"""`crawl --ray`: a driver, and in each shard an ordinary crawler that passes URLs to the others."""
