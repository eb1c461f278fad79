"""The settings that a database remembers."""

import logging
from collections.abc import Mapping
from typing import Any

from crawlrank.config.settings import DECLARATIONS
from crawlrank.config.sources import Resolved, as_flags, resolve
from crawlrank.storage.database import Connection, get_meta, set_meta

log = logging.getLogger(__name__)


def settings_for(db: Connection, chosen: Mapping[str, Any]) -> Resolved:
    return resolve(chosen, get_meta(db, "settings", {}))


def remember(db: Connection, chosen: Mapping[str, Any]) -> None:
    """Store those of the settings that later runs inherit."""
    set_meta(db, settings=settings_for(db, chosen).to_remember)


def announce_inherited(resolved: Resolved, *, ranking_only: bool = False) -> None:
    inherited = {
        name: value
        for name, value in resolved.inherited.items()
        if DECLARATIONS[name].ranking or not ranking_only
    }
    if inherited:
        log.info("settings from the database: %s", as_flags(inherited))
