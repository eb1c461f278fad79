"""Pages that answer 200 and yet have nothing to show: soft 404s, and shells for scripts.

An article about errors uses the same words as an error page, so a phrase alone is not enough. It
must be the whole of a heading, or a sentence about this very page in a text of a few lines.
"""

import re

LONGEST_BYTES = 1500  # of the text; a longer page has something to say
_FEW_LINES = 300  # characters

_APOLOGY = r"(?:(?:oops|whoops|sorry|uh oh|we're sorry|error|http|fehler|erreur|errore|erro) )*"
_THING = r"(?:page|file|document|article|product|item|post|content|resource|url)"
_IS_MISSING = (
    r"(?:(?:was |is )?not found|(?:could not|couldn't|cannot|can't|can not) be found"
    r"|(?:does not|doesn't) (?:seem to )?exist|no longer exists|is no longer available)"
)
# Only of a page, since a product that is not available has a real one.
_IS_UNAVAILABLE = r"(?:isn't available|is not available|is unavailable)(?: any ?more)?"
_IN_OTHER_LANGUAGES = (
    r"(?:seite (?:wurde )?)?nicht gefunden|page (?:non trouvée|introuvable)"
    r"|página no encontrada|página não encontrada|pagina non trovata|pagina niet gevonden"
    r"|nie znaleziono strony|sidan hittades inte|страница не найдена"
    r"|ページが見つかりません(?:でした)?|页面不存在|页面未找到|找不到页面|페이지를 찾을 수 없습니다"
)
_HEADING = re.compile(
    rf"{_APOLOGY}(?:(?:404|410)(?: error| page)?|(?:404 )?{_APOLOGY}"
    rf"(?:(?:(?:the|this|that) )?(?:{_THING} )?{_IS_MISSING}|nothing (?:was )?found"
    rf"|(?:this )?page {_IS_UNAVAILABLE}|no such {_THING}|{_IN_OTHER_LANGUAGES})(?: 404)?)"
)
_SENTENCE = re.compile(
    rf"\b(?:the|this|that) (?:requested )?{_THING}(?: (?:that )?you(?:'re| are| were| have)?"
    rf" (?:looking for|requested|asked for|wanted|tried to \w+|trying to \w+))? {_IS_MISSING}"
    rf"|\bwe (?:could not|couldn't|cannot|can't) (?:seem to )?find (?:the|this|that) {_THING}\b"
    rf"|\b(?:the|this|that) (?:requested )?page {_IS_UNAVAILABLE}$"
)
# Each phrase above has one of these, which rule out most pages far sooner than a pattern does.
_HINTS = (
    *("404", "410", "found", "find", "exist", "available", "no such", "gefunden", "trouv", "trova"),
    *("encontrada", "gevonden", "znaleziono", "hittades", "найдена", "見つ", "页面", "찾을"),
)
_ABOUT_ERRORS = re.compile(r"\b(?:if|when|whenever|means|indicates|returns|raises|throws)\b")
_SEPARATOR = re.compile(r"\s[-\u2013\u2014·•»]\s|[|:]")
_SCRIPTS = re.compile(
    r"(?:loading|please wait)(?: \w+){0,2}"
    r"|(?:.* )?(?:(?:enable|turn on|activate|requires?|needs?|without) javascript"
    r"|javascript (?:is required|is disabled|must be enabled|enabled))\b.*"
)


def says_not_found(title: str, h1: str, text: str | None) -> bool:
    """`text` is None if it is longer than LONGEST_BYTES."""
    lines = text if text is not None and len(text) <= _FEW_LINES else None
    written = f"{title}\n{h1}\n{lines or ''}".lower()
    if not any(map(written.__contains__, _HINTS)):
        return False
    for sentence in map(_words, re.split(r"[.!?\n]", lines or "")):
        if _SENTENCE.search(sentence) and not _ABOUT_ERRORS.search(sentence):
            return True
    headings = [_words(title), _words(h1 or re.split(r"[.\n]", lines or "")[0])]
    # A number in a title may be an issue's or a room's.
    parts = map(_words, _SEPARATOR.split(title))
    headings += [part for part in parts if lines is not None or not part.isdigit()]
    # A long page with "404 Not Found" in its title explains the status, unless both its title and
    # its heading say no more than that.
    is_bare = headings[0] == headings[1] and " " in headings[0]
    is_believed = text is not None or is_bare
    return any(_HEADING.fullmatch(h) and (is_believed or "page" in h) for h in headings)


def awaits_scripts(text: str) -> bool:
    """Whether all that the page says is that it is loading, or needs JavaScript."""
    if len(text) > _FEW_LINES // 2:
        return False
    lowered = text.lower()
    is_hinted = "loading" in lowered or "wait" in lowered or "javascript" in lowered
    return is_hinted and bool(_SCRIPTS.fullmatch(_words(text)))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower().replace("\u2019", "'")))
