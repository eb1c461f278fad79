"""Where settings come from: arguments, then variables, crawlrank.toml, the database, defaults."""

import difflib
import os
import shlex
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crawlrank.config.errors import UsageError
from crawlrank.config.settings import DECLARATIONS, DEFAULTS, Settings, flag
from crawlrank.config.values import switch

_PREFIX = "CRAWLRANK_"
_FILE = Path("crawlrank.toml")


@dataclass(frozen=True)
class Resolved:
    settings: Settings
    inherited: dict[str, Any]  # taken from the database
    to_remember: dict[str, Any]


def chosen_settings(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Everything the user has set for this run, checked."""
    variables = {
        name.removeprefix(_PREFIX): value
        for name, value in os.environ.items()
        if name.startswith(_PREFIX)
    }
    return (
        _parse(_read_file(), f" in {_FILE}")
        | _parse(variables, f" in a {_PREFIX}* variable")
        | _parse(arguments, "")
    )


def resolve(chosen: Mapping[str, Any], remembered: Mapping[str, Any]) -> Resolved:
    stored = _parse(remembered, " in the database")
    settings = Settings(**{**stored, **chosen})
    to_remember = dict(stored)
    for name, value in chosen.items():
        declaration, default = DECLARATIONS[name], getattr(DEFAULTS, name)
        if value == default:
            to_remember.pop(name, None)
        elif declaration.remembered or (
            declaration.stricter and declaration.stricter(value, default)
        ):
            to_remember[name] = value
    inherited = {name: value for name, value in stored.items() if name not in chosen}
    return Resolved(settings, inherited, to_remember)


def as_flags(settings: Mapping[str, Any]) -> str:
    words: list[str] = []
    for name, value in settings.items():
        for item in value if isinstance(value, tuple) else (value,):
            switched = [flag(name if item else f"no_{name}")]
            words += switched if isinstance(item, bool) else [flag(name), str(item)]
    return shlex.join(words)


def _read_file() -> dict[str, Any]:
    try:
        return tomllib.loads(_FILE.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {_FILE}: {error}") from None


def _parse(source: Mapping[str, Any], place: str) -> dict[str, Any]:
    parsed = {}
    for written, value in source.items():
        name = written.strip().lower().replace("-", "_")
        positive = name.removeprefix("no_")
        negated = positive != name and isinstance(getattr(DEFAULTS, positive, None), bool)
        if name not in DECLARATIONS and not negated:
            close = difflib.get_close_matches(name, DECLARATIONS, n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise UsageError(f"unknown setting {written!r}{place}{hint}")
        try:
            parsed[positive] = not switch(value) if negated else DECLARATIONS[name].parse(value)
        except ValueError as error:
            raise UsageError(f"{flag(name)}{place} {error}") from None
    return parsed
