"""`whatif`: the ranking that a site would have after some edits."""
