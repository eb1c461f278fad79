"""URLs in their stored form: the WHATWG serialisation without fragment or userinfo."""

import fnmatch
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from urllib.parse import unquote

from ada_url import join_url

from crawlrank.config.errors import UsageError
from crawlrank.config.settings import Settings

_USERINFO = re.compile(r"(?<=://)([^/]*)@")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)

# For patterns of random ids: a run that has both letters and digits. Its length follows.
MIXED_RUN = r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]"

SESSION_NAMES = "jsessionid phpsessid aspsessionid* cfid cftoken oscsid zenid"
_TRACKING = (
    "utm_* gclid gclsrc gad_source gbraid wbraid dclid fbclid msclkid yclid twclid ttclid igshid "
    "srsltid mc_cid mc_eid mkt_tok _ga _gl _hsenc _hsmi __hstc __hssc __hsfp " + SESSION_NAMES
)
# These names also number real pages, so only a long random value counts.
_SESSION = re.compile(r"(?:sess(?:ion)?_?id=[a-z0-9]{16,}|sid=[0-9a-f]{32})\Z", re.IGNORECASE)
_PATH_SESSION = re.compile(r";(jsessionid|phpsessid)=[^/;]*|/\(S\(\w+\)\)(?=/)", re.IGNORECASE)


def resolve(base: str, href: str) -> str | None:
    """The URL that an href names, or None if that is not http(s). Raises ValueError if invalid."""
    url = join_url(base, href).partition("#")[0]
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url:
        return _USERINFO.sub("", origin_of(url)) + path_of(url)
    return url


def try_resolve(base: str, href: str) -> str | None:
    try:
        return resolve(base, href)
    except ValueError:
        return None


def parse_typed(typed: str) -> tuple[str, str | None]:
    """A URL as a person gave it, and its `user:password` if it had one. No scheme means https."""
    text = typed.strip()
    if not _SCHEME.match(text) or re.match(r"[^/]*@", text):
        text = "https://" + text.removeprefix("//")
    try:
        whole = join_url("about:blank", text)
        url = None if typed.startswith((".", "/")) and typed[:2] != "//" else resolve(whole, "")
    except ValueError:
        url = None
    if url is None:
        shown = re.sub(r"(?s)^(\w+://)?.*@", r"\1", typed)
        hint = "; give a password with --auth" * ("@" in typed)
        raise UsageError(f"{shown!r} is not a valid http or https URL{hint}")
    userinfo = _USERINFO.search(origin_of(whole))
    return url, userinfo and unquote(userinfo[1] if ":" in userinfo[1] else userinfo[1] + ":")


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def path_of(url: str) -> str:
    """With the query."""
    return url[url.index("/", 8) :]


def without_query(url: str) -> str:
    return url.partition("?")[0]


def folder_of(url: str) -> str:
    """The folder that holds it: `/docs/` for `/docs/a` and for `/docs/a/`."""
    path = without_query(url)
    return path[: path.rfind("/", path.index("/", 8), -1) + 1] or path


def folders_above(url: str) -> list[str]:
    """From its own folder up to the root."""
    folders = [folder_of(url)]
    while (parent := folder_of(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def host_of(origin: str) -> str:
    """The host name, with its port unless that is the scheme's default."""
    return origin.partition("://")[2]


def name_and_port(origin: str) -> tuple[str, int]:
    name, colon, port = host_of(origin).rpartition(":")
    if colon and port.isdigit():
        return name.strip("[]"), int(port)
    return host_of(origin).strip("[]"), 443 if origin.startswith("https") else 80


def site_of(origin: str) -> str:
    """A host and port, whether by http or https and with or without `www.`."""
    return host_of(origin).removeprefix("www.")


def domain_of(origin: str) -> str:
    """The registrable domain, or the site where there is none, as for an IP address."""
    name, _ = name_and_port(origin)
    is_address = ":" in name or name.rpartition(".")[2].isdigit()
    return (None if is_address else _suffixes().privatesuffix(name)) or name


@cache
def _suffixes():  # type: ignore[no-untyped-def]
    from publicsuffixlist import PublicSuffixList  # slow to load, and few crawls need it

    return PublicSuffixList()


class ParameterFilter:
    """Removes tracking, session and unwanted parameters, and leaves every other byte alone."""

    def __init__(self, drop: Iterable[str], keep: Iterable[str]) -> None:
        self._drop = _name_pattern(drop)
        self._usual = _name_pattern(_TRACKING.split())
        self.keeps = _name_pattern(keep).match

    def __call__(self, url: str) -> str:
        if "?" not in url and ";" not in url and "(S(" not in url:
            return url
        path, mark, query = url.partition("?")
        path = _PATH_SESSION.sub(
            lambda found: found[0] if self.keeps(found[1] or "S") else "", path
        )
        pairs = query.split("&")
        kept = [pair for pair in pairs if not self._is_unwanted(pair)]
        return path + mark + "&".join(kept) if kept else path

    def _is_unwanted(self, pair: str) -> bool:
        name = unquote(pair.partition("=")[0])
        if self._drop.match(name):
            return True
        return bool(self._usual.match(name) or _SESSION.match(pair)) and not self.keeps(name)


_cached_filter = lru_cache(maxsize=1024)(ParameterFilter)


def parameter_filter(settings: Settings, session_params: tuple[str, ...] = ()) -> ParameterFilter:
    return _cached_filter(settings.drop_param + session_params, settings.keep_param)


def _name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    patterns = (fnmatch.translate(name.replace("[", "[[]")) for name in names)
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
