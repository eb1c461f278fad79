"""`rank --ray`: each shard ranks its own part of the graph, in step with the others."""
