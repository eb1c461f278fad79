"""A site owner's questions."""
