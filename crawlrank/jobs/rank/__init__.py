"""`rank`: from the stored crawl to a graph, and from that to published scores."""
