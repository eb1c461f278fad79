"""The report, and the same views live."""
