"""What a URL alone says about whether it acts."""

import re
from itertools import takewhile
from urllib.parse import parse_qsl, unquote

from crawlrank.crawler.extract.actions import words
from crawlrank.crawler.extract.actions.phrases import (
    TITLE,
    Kind,
    as_one_word,
    is_collection,
    names_a_view,
    read_phrase,
    split,
    vocabulary,
)
from crawlrank.crawler.urls import path_of

_SCRIPTS = r"php\d?|aspx?|ashx|jspa?|do|action|cgi|pl|cfm|json"
_EXTENSION = re.compile(rf"(?i)\.(?:({_SCRIPTS})|[a-z]\w{{1,4}})$")
_ID = re.compile(r"(?i)(?!v\d+$)(?:[a-z]{1,12}[-_]?)?\d+|(?=.*\d)(?:[\da-f-]{6,}|[a-z\d]{8,})")
_YEAR = r"/(?:19|20)\d\d"
_DATE = rf"{_YEAR}(?:[/-]\d\d?){{1,2}}"
_PERMALINK = re.compile(rf"{_DATE}/[^/]+-[^/]+/?")
_NUMBERED_TITLE = re.compile(r"\d+-[^\d-]+-\D+")
_DATE_OR_PAGE = re.compile(rf"(?:{_DATE}|^{_YEAR}|{_YEAR}/?$|/page[/-]?\d+)(?=/|$)")
_CODE_STYLE = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]")
_MARK_AS = re.compile(r"(?i)mark[-_]?[a-z]{3,20}ed")

# Names of parameters
_TOKEN = re.compile(
    r"(?i)csrf|xsrf|nonce|sesskey|^(_?token|sectok|sesc)$"
    r"|(authenticity|verification|security|form)_?(token|key)"
)
COMMAND_PARAMETER = re.compile(
    r"(?i)(.*action|(.*[_.\[-])?(act|a|do|op|operation|cmd|command|task|mode|method|func|event))]?"
)
_SUBJECT = re.compile(  # what a visitor looks for or goes on to, whatever it says
    r"(?i)query|search|term|keyword|highlight|tag|label|categor|filter|sort|redirect|return|refer"
    r"|^(q|s|next|back|from|topic|name|word|tab|file)$"
)
_PAGING = re.compile(r"(?i)^(p|pg|v|m|y)$|page|offset|start|limit|size|year|month|day|date|version")


class Address:
    def __init__(self, url: str) -> None:
        path, _, query = path_of(url).partition("?")
        is_permalink = not query and bool(_PERMALINK.fullmatch(path))
        path, _, parameters = _DATE_OR_PAGE.sub("", path).partition(";")
        extension = _EXTENSION.search(path)
        self.is_script = bool(extension and extension[1])
        if extension and not read_phrase(extension[0]).kind:  # but `/item.drop`
            path = path[: extension.start()]
        self.segments = [unquote(segment) for segment in path.split("/") if segment]
        self.query = parse_qsl(f"{parameters}&{query}".replace(";", "&"), keep_blank_values=True)
        self.is_file = bool(extension) and not self.is_script and not self.query
        self._is_download = self.is_file and "htm" not in url[-5:].lower()
        self.is_id = [is_id(segment) for segment in self.segments]
        self.has_query_id = any(
            is_id(value or name) and not _PAGING.search(name) for name, value in self.query
        )
        self.has_id = self.has_query_id or any(self.is_id)
        self._folders = [as_one_word(segment) for segment in self.segments[:-1]]
        subjects = (vocabulary(words.ARTICLE_FOLDERS), vocabulary(words.TAG_FOLDERS))
        public = takewhile(lambda name: name not in vocabulary(words.ADMIN_FOLDERS), self._folders)
        self.is_among_articles = not self.has_query_id and (
            is_permalink or any(folder in listed for folder in public for listed in subjects)
        )

    @property
    def has_token(self) -> bool:
        """A site puts a token against forged requests only where a request changes something."""
        return any(value and _TOKEN.search(name) for name, value in self.query)

    @property
    def is_record(self) -> bool:
        """Whether it names a thing and nothing more, as `/items/7` and `/item.php?id=7` do."""
        names = [name for name, is_id in zip(self.segments, self.is_id, strict=True) if not is_id]
        ends_in_id = self.has_query_id or (self.is_id and self.is_id[-1])
        only_ids = all(is_id(value) for _, value in self.query)
        return bool(ends_in_id and only_ids and names) and all(map(names_a_view, split(names[-1])))

    @property
    def may_be_shared(self) -> bool:
        """Whether a control may only borrow the URL of a page, for a script to do the work."""
        is_list = not (self.query or self.has_id) and all(map(is_collection, self.segments))
        return is_list or self.is_record

    def looks_for(self, word: str) -> bool:
        """As `/search?q=delete` does."""
        subjects = (as_one_word(value) for name, value in self.query if _SUBJECT.search(name))
        return not self.has_id and word in subjects

    @property
    def acts(self) -> bool:
        in_path = any(map(self._segment_acts, range(len(self.segments))))
        return in_path or any(self._parameter_acts(*pair) for pair in self.query)

    def _segment_acts(self, at: int) -> bool:
        segment = self.segments[at].rpartition(":")[2]  # Special:UserLogout, /items/7:cancel
        kind, _, objects, others = read_phrase(segment)
        if at and kind is Kind.NOUN:
            pair = read_phrase(f"{self.segments[at - 1]} {segment}")  # /cart/add
            kind = kind if pair.objects or pair.others else max(kind, pair.kind)
        is_numbered = any(map(str.isdigit, self.segments[at])) and not (
            self.is_among_articles and _NUMBERED_TITLE.fullmatch(segment)
        )
        has_id = self.has_id or (not others and is_numbered)
        if self._is_download and at == len(self.segments) - 2 and not self.is_among_articles:
            has_id = has_id or kind > Kind.NOUN  # /files/delete/report.pdf
        is_tag = at and self._folders[at - 1] in vocabulary(words.TAG_FOLDERS) and not has_id
        if not kind or is_tag:
            return False
        if kind is Kind.NOUN:
            return not others and self._is_applied(at, has_object=bool(objects))
        if kind is Kind.LOG_OUT and not others:
            return not (self.is_among_articles and (self.is_file or len(split(segment)) > 3))
        if self.is_file and (others or not has_id):
            return False
        if len(split(segment)) == 1 and not objects + others:
            return has_id or not self._is_entry(at)
        has_id_after = any(self.is_id[at + 1 :])
        if self.is_among_articles:
            return (has_id_after and others < 2) or (has_id and not others)
        is_code = self.is_script or bool(_CODE_STYLE.search(segment))
        if kind is Kind.LOG_OUT and is_code:  # /j_spring_security_logout
            return others < TITLE
        return others < 2 or (others == 2 and (is_code or has_id_after))

    def _is_applied(self, at: int, *, has_object: bool) -> bool:
        """Whether a word such as Block comes with the one thing that it would be done to."""
        if at < len(self.segments) - 1:  # /users/block/7
            return at > 0 and self.is_id[at + 1 :] == [True] and not self.is_among_articles
        if self.has_query_id or any(self.is_id[:at]):
            return True
        if at < 2 or self.is_among_articles or self.is_file or has_object:
            return False
        return is_collection(self.segments[at - 2]) or not is_collection(self.segments[at - 1])

    def _is_entry(self, at: int) -> bool:
        """Whether a lone verb is a subject, as in `/wiki/Vote` and `/docs/branches/delete`."""
        if not self.is_among_articles or at < len(self.segments) - 1:
            return False
        is_in_manual = not vocabulary(words.MANUAL_FOLDERS).isdisjoint(self._folders)
        return self._folders[-1] in vocabulary(words.ARTICLE_FOLDERS) or (
            is_in_manual and not self.query and is_collection(self.segments[at - 1])
        )

    def _parameter_acts(self, name: str, value: str) -> bool:
        named = read_phrase(name)
        is_verb = named.kind > Kind.NOUN or (named.kind and not named.objects and is_id(value))
        if is_verb and not (named.others or _PAGING.search(name) or value in ("0", "false")):
            return True
        is_command = COMMAND_PARAMETER.fullmatch(name)
        is_route = name == "q" and self.segments in ([], ["index"])  # Drupal's
        if not (is_command or is_route) and _SUBJECT.search(name):
            return False
        has_object = self.has_id or sum(not _PAGING.search(key) for key, _ in self.query[:9]) > 1
        for part in re.split("[/:]", value)[-3:]:  # route=account/logout
            kind, _, _, others = read_phrase(part)
            if kind > Kind.NOUN and others <= (2 if is_command else 0):
                return True
            if is_command and has_object and ((kind and not others) or _MARK_AS.fullmatch(part)):
                return True
        return False


def is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text))
