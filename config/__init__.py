"""Typed settings and the errors that every layer raises."""
