"""The commands that show a crawl in a browser."""

import click

COMMANDS: list[click.Command] = []
