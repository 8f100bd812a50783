"""Hides the syntax that a stream has begun and not yet finished."""

from __future__ import annotations

import re

from ..protocol.markers import unfinished_marker, without_unfinished_marker

_HEALED_CHARS = 1000
_UNFINISHED_LINK = re.compile(
    r"!?(?<!\[)\[([^\[\]]*)(?:(?<![\d\]])\]|\]\((?:[^()\n]|\([^()\n]*\)?)*)?\Z|<https?:\S*(?<!>)\Z"
)
_EMPHASIS = re.compile(r"`[^`]*`|\\.|(\*{1,3}|~~|~\Z|`)")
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
    return _UNFINISHED_LINK.sub(lambda found: found[1] or "", text)


def _close_emphasis(text: str) -> str:
    text = text.rstrip()
    opened: list[str] = []
    for found in _EMPHASIS.finditer(text):
        mark, before, after = (
            found[1],
            text[found.start() - 1 : found.start()],
            text[found.end() : found.end() + 1],
        )
        if not mark:
            continue
        if mark == "`":
            return (text + mark if after else text[:-1]) + "".join(reversed(opened))
        if opened and before.strip() and mark[0] == opened[-1][0]:
            if not after and len(mark) < len(opened[-1]):
                return text[: found.start()].rstrip() + "".join(reversed(opened))
            opened.pop()
        elif not (before.isascii() and before.isalnum()):  # 2*3 opens nothing
            if not after:
                text = text[: found.start()].rstrip()
            elif after.strip():
                opened.append(mark)
    return text + "".join(reversed(opened))
