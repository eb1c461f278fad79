"""Pages that answer 200 and yet have nothing to show: soft 404s, and shells for scripts.

An article about errors uses the same words as an error page, so a phrase alone is not enough. It
must be the whole of a heading, or a sentence about this very page in a text of a few lines.
"""

import re

LONGEST_BYTES = 1500  # of the text; a longer page has something to say
_FEW_LINES = 300  # characters

_LAMENT = r"(?:(?:oops|whoops|sorry|uh oh|we're sorry|error|http|fehler|erreur|errore|erro) )*"
_THING = r"(?:page|file|document|article|product|item|post|content|resource|url)"
_IS_MISSING = (
    r"(?:(?:was |is )?not found|(?:could not|couldn't|cannot|can't|can not) be found"
    r"|(?:does not|doesn't) (?:seem to )?exist|no longer exists|is no longer available)"
)
_ABROAD = (
    r"(?:seite (?:wurde )?)?nicht gefunden|page (?:non trouvée|introuvable)"
    r"|página no encontrada|página não encontrada|pagina non trovata|pagina niet gevonden"
    r"|nie znaleziono strony|sidan hittades inte|страница не найдена"
    r"|ページが見つかりません(?:でした)?|页面不存在|页面未找到|找不到页面|페이지를 찾을 수 없습니다"
)
_HEADING = re.compile(
    rf"{_LAMENT}(?:(?:404|410)(?: error| page)?|(?:404 )?{_LAMENT}"
    rf"(?:(?:(?:the|this|that) )?(?:{_THING} )?{_IS_MISSING}|nothing (?:was )?found"
    rf"|no such {_THING}|{_ABROAD})(?: 404)?)"
)
_SENTENCE = re.compile(
    rf"\b(?:the|this|that) (?:requested )?{_THING}(?: (?:that )?you(?:'re| are| were| have)?"
    rf" (?:looking for|requested|asked for|wanted|tried to \w+|trying to \w+))? {_IS_MISSING}"
    rf"|\bwe (?:could not|couldn't|cannot|can't) (?:seem to )?find (?:the|this|that) {_THING}\b"
)
_HINT = re.compile(f"404|410|found|find|exist|available|no such|{_ABROAD}")  # for speed
_ABOUT_ERRORS = re.compile(r"\b(?:if|when|whenever|means|indicates|returns|raises|throws)\b")
_SEPARATOR = re.compile(r"\s[-\u2013\u2014·•»]\s|[|:]")
_SCRIPTS = re.compile(
    r"(?:loading|please wait)(?: \w+){0,2}"
    r"|(?:.* )?(?:(?:enable|turn on|activate|requires?|needs?|without) javascript"
    r"|javascript (?:is required|is disabled|must be enabled|enabled))\b.*"
)


def says_not_found(title: str, h1: str, text: str) -> bool:
    if not _HINT.search(f"{title}\n{h1}\n{text * (len(text) <= _FEW_LINES)}".lower()):
        return False
    if len(text) <= _FEW_LINES:
        for sentence in map(_words, re.split(r"[.!?\n]", text)):
            if _SENTENCE.search(sentence) and not _ABOUT_ERRORS.search(sentence):
                return True
        h1 = h1 or text.partition("\n")[0].partition(".")[0]
    if any(_HEADING.fullmatch(_words(heading)) for heading in (title, h1)):
        return True
    # A part of a title must say more than a number, which may be an issue's or a room's.
    parts = (_words(part) for part in _SEPARATOR.split(title))
    return any(
        _HEADING.fullmatch(p) and (len(text) <= _FEW_LINES or not p.isdigit()) for p in parts
    )


def awaits_scripts(text: str) -> bool:
    """Whether all that the page says is that it is loading, or needs JavaScript."""
    return len(text) <= _FEW_LINES // 2 and bool(_SCRIPTS.fullmatch(_words(text)))


def _words(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.lower().replace("\u2019", "'")))
