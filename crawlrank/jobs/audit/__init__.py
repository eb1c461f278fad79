"""`audit`: the checks, and their findings by the PageRank at stake."""
