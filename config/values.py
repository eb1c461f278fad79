"""Parsers for the values of settings. Each takes a Python value or text as people type it."""

import math
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

Parser = Callable[[Any], Any]

_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_BYTES = {"b": 1, "k": 10**3, "kb": 10**3, "m": 10**6, "mb": 10**6, "g": 10**9, "gb": 10**9}
_BYTES |= {"kib": 2**10, "mib": 2**20, "gib": 2**30}
_HEADER = re.compile(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+)[ \t]*:[ \t]*([^\x00-\x08\n-\x1f\x7f]*)")
_PROXY = re.compile(
    r"(?i)https?://([^/?#\[\]\s]*@)?(\[[0-9a-f:.]+\]|[\w.-]+)(:(?P<port>[0-9]{1,5}))?/?"
)
NO_PROXY = "none"


def number(low: float, high: float = math.inf, *, whole: bool = False) -> Parser:
    kind = "a whole number" if whole else "a number"
    span = f"of at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"

    def parse(value: Any) -> float:
        try:
            amount = float(str(value))
        except ValueError:
            amount = math.nan
        if not (low <= amount <= high and math.isfinite(amount)) or (whole and amount % 1):
            raise ValueError(f"must be {kind} {span}, not {value!r}")
        return int(amount) if whole else amount

    return parse


def _with_units(value: Any, units: Mapping[str, float], example: str) -> float:
    written = str(value).lower().replace(" ", "")
    if re.fullmatch(r"\d*\.?\d+(e[-+]?\d\d?)?", written):
        return float(written)
    parts = re.findall(r"(\d*\.?\d+)([a-z]+)", written)
    if (
        not parts
        or "".join(map("".join, parts)) != written
        or any(u not in units for _, u in parts)
    ):
        raise ValueError(f"must be {example}, not {value!r}")
    return sum(float(amount) * units[unit] for amount, unit in parts)


def seconds(value: Any) -> float:
    return _with_units(value, _SECONDS, "a time such as 0.5, 90s, 10m or 1h30m")


def positive_seconds(value: Any) -> float:
    if (amount := seconds(value)) == 0:
        raise ValueError("must be more than 0")
    return amount


def size(value: Any) -> int:
    amount = int(_with_units(value, _BYTES, "a size such as 500000, 200KB or 15MB"))
    if not 1 <= amount <= 500 * 10**6:
        raise ValueError(f"must be from 1 byte to 500MB, not {value!r}")
    return amount


def switch(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off", ""):
        raise ValueError(f"must be true or false, not {value!r}")
    return word in ("1", "true", "yes", "on")


def choice(*words: str) -> Parser:
    def parse(value: Any) -> str:
        if (word := str(value).strip().lower()) not in words:
            raise ValueError(f"must be one of {', '.join(words)}, not {value!r}")
        return word

    return parse


def text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"must be text, not {type(value).__name__}")
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", written := str(value).strip()):
        raise ValueError("must be one line of valid text")
    return written


def texts(value: Any) -> tuple[str, ...]:
    """A list, or text with one item a line. Empty items are dropped, so '' clears a list."""
    items = value if isinstance(value, list | tuple | set) else str(value).splitlines()
    return tuple(dict.fromkeys(filter(None, map(text, items))))


def headers(value: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(value, Mapping):
        value = [f"{name}: {content}" for name, content in value.items()]
    matches = [_HEADER.fullmatch(line) for line in texts(value)]
    if not all(matches):
        raise ValueError("must look like 'Name: value'")  # the value may be a secret: no echo
    return tuple((match[1], match[2]) for match in matches if match)


def login(value: Any) -> str:
    if ":" not in (pair := text(value)):
        raise ValueError("must look like USER:PASSWORD")
    return pair


def proxy_url(value: Any) -> str:
    url = text(value)
    url = url if "://" in url else f"http://{url}"
    found = _PROXY.fullmatch(url)
    if not found or int(found["port"] or 0) > 65535:  # it may hold a password: no echo
        raise ValueError("must look like http://[USER:PASSWORD@]HOST:PORT")
    return url


def proxy(value: Any) -> str | None:
    """None leaves the choice to `http_proxy` and the like."""
    if value is None or not text(value):
        return None
    return NO_PROXY if text(value).lower() == NO_PROXY else proxy_url(value)


def optional(parse: Parser) -> Parser:
    return lambda value: None if str(value).strip().lower() in ("none", "") else parse(value)
