"""The Allow and Disallow rules of robots.txt, matched by RFC 9309.

A rule is a row of literals with a `*` between each two. Taking the first place of each literal is
always right, so nothing backtracks. Rules are filed under their literals, and a path is held only
against those whose literals it has, so its cost hardly depends on the size of the file.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_END = "\x80"  # stands for `$`; paths and literals are otherwise ASCII
_AFTER_ALL = "\x81"
_DELIMITERS = b"/?&=;+#%"  # escaping one of these changes what a URL means
_ESCAPE_OR_WIDE = re.compile(r"%[0-9A-Fa-f]{2}|[^\x00-\x7f]+")
_FEW_RULES = 8  # are tried one by one
_FEW_LITERALS = 200  # are looked for one by one


class _Rule(NamedTuple):
    priority: int  # twice its length, and one more if it allows
    literals: tuple[str, ...]


class _Group:
    """Rules whose first `shared` literals are the same."""

    __slots__ = ("branches", "endings", "priority", "rules", "shared")

    def __init__(self, rules: list[_Rule], shared: int) -> None:
        self.rules, self.shared = rules, shared  # highest priority first
        self.priority = rules[0].priority
        self.branches: dict[str, _Group] = {}
        self.endings: tuple[str, ...] = ()  # the last literals in its branches, if they are few

    def divide(self) -> None:
        by_literal = defaultdict(list)
        for rule in self.rules:
            if len(rule.literals) > self.shared:
                by_literal[rule.literals[self.shared]].append(rule)
        self.rules = [rule for rule in self.rules if len(rule.literals) == self.shared]
        self.branches = {key: _Group(rules, self.shared + 1) for key, rules in by_literal.items()}
        endings = {rule.literals[-1] for rules in by_literal.values() for rule in rules}
        self.endings = tuple(endings) if len(endings) <= _FEW_LITERALS else ()


class _Prefixes:
    """Finds by one bisection which of many strings a text starts with."""

    def __init__(self, strings: Iterable[str]) -> None:
        # The texts that start with a string lie between two bounds, and such ranges nest.
        self._bounds = sorted(string + end for string in strings for end in ("", _AFTER_ALL))
        self._longest: list[str | None] = [None]
        self._shorter: dict[str, str | None] = {}
        for bound in self._bounds:
            if bound.endswith(_AFTER_ALL):
                self._longest.append(self._shorter[bound[:-1]])
            else:
                self._shorter[bound] = self._longest[-1]
                self._longest.append(bound)

    def of(self, text: str) -> Iterator[str]:
        """Longest first."""
        prefix = self._longest[bisect_right(self._bounds, text)]
        while prefix is not None:
            yield prefix
            prefix = self._shorter[prefix]


class PathRules:
    def __init__(self, rules: Iterable[tuple[str, bool]]) -> None:
        """Each rule is a pattern, and whether it allows."""
        priorities: dict[tuple[str, ...], int] = {}
        for priority, literals in (_rule(*rule) for rule in rules):
            priorities[literals] = max(priority, priorities.get(literals, 0))
        root = _Group(sorted(map(_Rule, priorities.values(), priorities), reverse=True), 0)
        undivided = [root]
        while undivided:
            (group := undivided.pop()).divide()
            undivided += (part for part in group.branches.values() if len(part.rules) > _FEW_RULES)
        self._groups, self._starts = root.branches, _Prefixes(root.branches)
        self._literals = {literal for literals in priorities for literal in literals[1:]}
        self._literal_starts = _Prefixes(self._literals)

    def allows(self, path: str) -> bool:
        """`path` includes the query."""
        path = _normalised(path)
        priority = max(map(self._best_priority, {path, _with_query_escaped(path)}))
        return priority % 2 == 1 or path == "/robots.txt"

    def _best_priority(self, path: str) -> int:
        path, best = path + _END, 1
        waiting = [(self._groups[start], len(start)) for start in self._starts.of(path)]
        last = self._last_places(path) if waiting else {}
        while waiting:
            group, position = waiting.pop()
            if group.priority <= best:
                continue
            for priority, literals in group.rules:
                if priority > best and _follow(literals[group.shared :], path, position, last):
                    best = priority
            if group.endings and last.keys().isdisjoint(group.endings):
                continue
            for literal in group.branches.keys() & last.keys():
                if last[literal] >= position:
                    end = path.find(literal, position) + len(literal)
                    waiting.append((group.branches[literal], end))
        return best

    def _last_places(self, path: str) -> dict[str, int]:
        """Where each literal that is in the path last starts."""
        if len(self._literals) <= _FEW_LITERALS:
            return {literal: path.rfind(literal) for literal in self._literals if literal in path}
        places: dict[str, int] = {}
        for place in reversed(range(len(path))):
            for literal in self._literal_starts.of(path[place:]):
                if literal in places:  # and so are all shorter ones
                    break
                places[literal] = place
        return places


def _follow(literals: tuple[str, ...], path: str, position: int, last: dict[str, int]) -> bool:
    """Whether the literals come in this order, from `position` on."""
    if not all(map(last.__contains__, literals)):
        return False
    for literal in literals:
        if last[literal] < position:
            return False
        position = path.find(literal, position) + len(literal)
    return True


def _rule(pattern: str, allows: bool) -> _Rule:
    literals = [_normalised(literal) for literal in pattern.removesuffix("$").split("*")]
    literals[-1] += _END * pattern.endswith("$")
    length = sum(map(len, literals)) + len(literals) - 1
    first, *others = _with_query_escaped(_AFTER_ALL.join(literals)).split(_AFTER_ALL)
    return _Rule(2 * length + allows, (first, *filter(None, others)))


def _normalised(text: str) -> str:
    """One spelling for each octet: escaped unless it is ASCII, and delimiters as they came."""
    return text if text.isascii() and "%" not in text else _ESCAPE_OR_WIDE.sub(_respelt, text)


def _respelt(found: re.Match[str]) -> str:
    if not found[0].startswith("%"):
        return "%" + found[0].encode(errors="surrogateescape").hex("%").upper()
    octet = int(found[0][1:], 16)
    return found[0].upper() if octet > 0x7F or octet in _DELIMITERS else chr(octet)


def _with_query_escaped(path: str) -> str:
    """In a query, `/` and `%2F` are the same (section 2.2.2)."""
    before, mark, query = path.partition("?")
    return before + mark + query.replace("/", "%2F")
