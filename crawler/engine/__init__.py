"""The coordinator: the loop that hands out requests and records their answers."""
