"""Link graphs in, scores out: PageRank, HITS, folding, click depth and gains."""
