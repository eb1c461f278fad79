"""The public signatures and their docstrings. The work is done in the layers below."""
