"""Templates to HTML. A page holds its one style sheet and one script, and may load nothing."""

import base64
import hashlib
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.filters import do_urlencode
from markupsafe import Markup, escape

from crawlrank.config.settings import VERSION
from crawlrank.config.wording import counted
from crawlrank.web import text

_TEMPLATES, _STATIC = map(Path(__file__).with_name, ("templates", "static"))
_STYLE_SHEETS = ("page.css", "tables.css", "pictures.css", "live.css", "print.css")
_STYLE, _SCRIPT = (
    Markup("".join((_STATIC / name).read_text(encoding="utf-8") for name in names))
    for names in (_STYLE_SHEETS, ["page.js"])
)


def content_policy(*, live: bool) -> str:
    style, script = (
        base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
        for source in (_STYLE, _SCRIPT)
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        f"img-src data:; base-uri 'none'; form-action '{'self' if live else 'none'}'"
    )


def render(template: str, *, live: bool, **values: Any) -> str:
    """`values` must hold `site`, which every page shows."""
    return _environment(live).get_template(template).render(values)


def _cleaned(value: object) -> object:
    is_raw = isinstance(value, str) and not isinstance(value, Markup)
    return text.shown(str(value)) if is_raw else "" if value is None else value


@cache
def _environment(live: bool) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_cleaned,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "live": live,
        "policy": Markup(content_policy(live=live)),
        "style": _STYLE,
        "script": _SCRIPT,
        "version": VERSION,
    }
    environment.filters |= {
        "counted": counted,
        "detail": text.readable_detail,
        "live_url": text.live_url,
        "number": lambda value: "" if value is None else f"{value:,.0f}",
        "percent": text.percent,
        "readable_url": text.readable_url,
        "shortened": text.shortened,
        "to": partial(round, ndigits=2),
        # For links between the live pages, which would not work with a secret masked.
        "urlencode": lambda values: escape(do_urlencode(values)),
    }
    return environment
