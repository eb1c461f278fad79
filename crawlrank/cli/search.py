"""The commands that search."""

import click

COMMANDS: list[click.Command] = []
