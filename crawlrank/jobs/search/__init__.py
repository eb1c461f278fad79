"""`index`, `search`, `hits` and `eval`."""
