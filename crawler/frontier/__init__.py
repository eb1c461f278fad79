"""Which URLs are fetched, and in what order: scope, traps, queues and OPIC."""
