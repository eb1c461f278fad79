"""The commands that answer a site owner's questions."""

import click

COMMANDS: list[click.Command] = []
