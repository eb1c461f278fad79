"""The files of a crawl on a cluster: their catalog, their outboxes, and merging them."""
