"""`suggest`: links worth adding."""
