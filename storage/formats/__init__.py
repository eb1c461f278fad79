"""Other programs' files, in and out: tables, edge lists, graphs and TREC."""
