"""Arrays and text in, numbers out."""
