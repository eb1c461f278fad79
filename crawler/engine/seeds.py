"""Whether a seed has led to a site, or only to a login, a failure or a notice."""

import re
from urllib.parse import unquote

from crawlrank.config import limits
from crawlrank.config.causes import Cause
from crawlrank.config.statuses import PERMANENT
from crawlrank.crawler.extract.answers import SHORT, THIN
from crawlrank.crawler.frontier.frontier import Frontier
from crawlrank.crawler.messages import Visit
from crawlrank.crawler.urls import origin_of, site_of
from crawlrank.storage.codes import Flag, State
from crawlrank.storage.crawl.batch import Fetch
from crawlrank.storage.crawl.checkpoint import Checkpoint

_LOGIN_URL = re.compile(r"(?i)/(wp-)?(log-?[io]n|sign[_-]?in)(\.\w+|/)?($|\?)|://(login|signin)\.")
# Providers of single sign-on ask for the password only on a later page.
_PROVIDER = re.compile(
    r"(?i)://(accounts?|auth|idp|sso)[.-]|/(oauth2?|authorize|saml2?|openid-connect|sso)[/?]"
    r"|[?&](SAMLRequest|client_id|redirect_uri|wtrealm|openid\.mode)="
)
_RETURN = r"(return|redirect|next|continue|back|goto|dest)\w*"


def is_login_url(url: str) -> bool:
    return bool(_LOGIN_URL.search(url))


def leads_to_sign_in(source: str, target: str, status: int | None) -> bool:
    """Whether a redirect goes to another site that means to send the visitor back."""
    site = site_of(origin_of(source))
    if site == site_of(origin_of(target)):
        return False
    address = rf"(?!utm_|ref|from=|source=|via=)[^=&]*=[^&]*//(www\.)?{re.escape(site)}"
    way_back = re.search(rf"(?i)[?&]({address}|{_RETURN}=/)", unquote(unquote(target)))
    is_detour = status not in PERMANENT and bool(way_back or _PROVIDER.search(target))
    return is_detour or is_login_url(target)


def reject_login(url: str, visit: Visit, flags: int, *, is_home: bool) -> Visit:
    """The visit to where a seed redirects, as a failure if that is a login page.

    A chain of redirects loses the flag VOUCHED where it leads to a sign-in. It is followed even
    so, since some providers only set a cookie and send the visitor back.
    """
    page = visit.document
    if not page or visit.redirect_to:
        return visit
    # A site's own front page may well have a login box beside its content.
    longest = THIN if is_home or url == origin_of(url) + "/" else 2 * SHORT
    is_form = page.login_form and (is_login_url(url) or len(page.text) < longest)
    if is_form or not (is_home or flags & Flag.VOUCHED):
        return Visit(visit.ticket, visit.status, Cause.LOGIN, "a login page")
    return visit


def ends_in_failure(fetch: Fetch, store: Checkpoint) -> bool:
    """After its redirects, as far as they are known."""
    *hops, last = store.redirect_chain(fetch)
    return len(hops) == limits.REDIRECTS or not (last.redirect_to or last.succeeded)


def may_be_notice(fetch: Fetch, store: Checkpoint, frontier: Frontier) -> bool:
    """Whether it is a thin page that has led nowhere."""
    if fetch.digest is None or len(store.text(fetch.id)) >= THIN:
        return False
    targets = store.followed_targets(fetch.id)
    return bool((frontier.state[targets[targets != fetch.id]] > State.FAILED).all())
