"""The token that keeps the machine's other users out of the live pages.

A browser sends a cookie of 127.0.0.1 to every port, whoever listens there. So it is given none,
and every link and form carries the token instead.
"""

import hmac
import re
import secrets

from aiohttp import web

PARAMETER = "token"
# Text from pages has its quotes escaped, so these match only the templates' own markup.
_OWN_LINK = re.compile(r'(?<= href=")/(?!/)[^"#]*')
_FORM = re.compile(r'<form [^>]*action="/[^>]*>')


class Access:
    def __init__(self, port: int) -> None:
        self._token = secrets.token_hex(24)
        self._cookie = f"crawlrank-{port}"
        self.query = f"{PARAMETER}={self._token}"

    def admits(self, request: web.Request) -> bool:
        offered = (request.query.get(PARAMETER, ""), request.cookies.get(self._cookie, ""))
        return any(text.isascii() and hmac.compare_digest(text, self._token) for text in offered)

    def response(self, request: web.Request, status: int, html: str) -> web.Response:
        """The page, with all that the next request needs."""
        field = f'<input type="hidden" name="{PARAMETER}" value="{self._token}">'
        html = _OWN_LINK.sub(self._with_token, _FORM.sub(lambda form: form[0] + field, html))
        response = web.Response(status=status, text=html, content_type="text/html")
        if not request.headers.get("User-Agent", "").startswith("Mozilla/"):  # a script's session
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="Strict")
        return response

    def _with_token(self, link: re.Match[str]) -> str:
        return f"{link[0]}{'&amp;' if '?' in link[0] else '?'}{self.query}"
