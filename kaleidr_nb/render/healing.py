"""Hides the syntax that a stream has begun and not yet finished."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..protocol.markers import MARKER, unfinished_marker, without_unfinished_marker
from .addresses import BARE_ADDRESS, SENTENCE_MARKS
from .emphasis import opens_and_closes

_HEALED_CHARS = 1000
_UNFINISHED_LINK = re.compile(
    r"!?(?<!\[)\[([^\[\]]*)(?:(?<![\d\]])\]|\]\((?:[^()\n]|\([^()\n]*\)?)*)?\Z"
    r"|<(?:https?|tel|mailto):[^\s>]*\Z|</?(?:br? ?/? ?)?\Z",
    re.I,
)
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@_~]")
# Group "mark" is a mark of emphasis or code. The other branches step over text in which there is none.
_EMPHASIS = re.compile(
    r"(?=[`\\\[\]*_~hwmtHWMT])"  # which passes over other characters quickly
    rf"(?:`[^`]*`|\\.|{MARKER.pattern}|\]\([^()\s]*\)|(?P<address>(?i:{BARE_ADDRESS.pattern}))"
    r"|(?P<mark>\*+|_+|~~|~\Z|`))"
)
# Until they are closed, 2*3, (a)*b and x**2 are taken as sums.
_OPERATOR = re.compile(r"(?<=[A-Za-z\d)\u0370-\u03ff])(?:[*_~](?![*_~])(?:[ -Z\\-~\u0370-\u03ff]|\Z)|\*\*\d)")
_UNDECIDED_LINES = re.compile(r"(?:(?<=\n)|\A)(?: {0,3}(?:[-=*+_#>`~]{1,2}|#{3,6}|\d{1,9}[.)]?) *)\Z")
_UNFORMED_TABLE = re.compile(r"(?:\n|\A)\|[^\n]*(?:\n[-|: ]*)?\Z")


def without_undecided_line(text: str) -> str:
    """A last line of "-" would turn the paragraph above into a heading for a moment."""
    found = _UNDECIDED_LINES.search(text, max(len(text) - 20, 0))
    return text[: found.start()] if found else text


def healed(inline: str) -> str:
    """The end of a paragraph with its half link as text and its emphasis closed."""
    head, window = inline[:-_HEALED_CHARS], inline[-_HEALED_CHARS:]
    window = _UNFORMED_TABLE.sub("", window)
    ends_in_code = (head + window).count("`") % 2
    return _close_emphasis(head + (window if ends_in_code else _without_half_link(window)))


def _without_half_link(text: str) -> str:
    if unfinished_marker(text):
        return without_unfinished_marker(text)
    text = _UNFINISHED_LINK.sub(lambda found: found[1] or "", text)
    last_word = text.rpartition(" ")[2]
    may_be_address = ":" in last_word or "." in last_word
    for found in BARE_ADDRESS.finditer(text, len(text) - len(last_word)) if may_be_address else ():
        if found.end() == len(text):  # as text, since a link would lead to half an address
            address = found[0].rstrip("*_~")
            escaped = _ASCII_PUNCTUATION.sub(r"\\\g<0>", address)
            return text[: found.start()] + escaped + found[0][len(address) :]
    return text


def _close_emphasis(text: str) -> str:
    text = text.rstrip()
    opened: list[str] = []
    for start, stop in _marks_in(text):
        mark, after = text[start:stop], text[stop : stop + 1]
        if mark == "`":
            return text + mark + "".join(reversed(opened)) if after else _close_emphasis(text[:-1])
        opens, closes = opens_and_closes(text, start, stop)
        is_operator = _OPERATOR.match(text, start)
        if closes and opened and opened[-1][0] == mark[0] and not (opens and len(opened[-1] + mark) == 3):
            if not after:  # perhaps only part of the closing marks
                text = text[:start]
            while after and mark and opened and opened[-1][0] == mark[0]:
                opener = opened.pop()
                opened += filter(None, [opener[len(mark) :]])
                mark = mark[len(opener) :]
        elif not after:
            text = text if is_operator else text[:start].rstrip()
        elif opens and not is_operator:
            opened.append(mark)
    return text + "".join(reversed(opened))


def _marks_in(text: str) -> Iterator[tuple[int, int]]:
    at, last = 0, max(map(text.rfind, "*_~`"))
    while at <= last and (found := _EMPHASIS.search(text, at)):
        at = found.end()
        if found["mark"]:
            yield found.span()
        elif found["address"]:
            at = found.start() + len(found[0].rstrip(SENTENCE_MARKS))
