"""Cuts a long, unfinished markdown block in two, so that its first part need not be parsed again.

An invisible mark goes at the cut. The HTML before the mark is the first part's. The rest is parsed after a
lead-in, which opens the same quotes, items, table or fence and ends in the mark.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from markdown_it.token import Token

from ..protocol.writing import UNSPACED
from .healing import healed
from .markdown import parser

MARK = "\u2060"
LONG_BLOCK = 160  # characters
_LONGEST_EMPHASIS = 1000  # an `*` that is still open after this many characters is taken as typed
_LOOK_AHEAD = 30
_BETWEEN_WORDS = re.compile(rf"(?<=[^\s>])( )|(?<=[{UNSPACED}])(?=[{UNSPACED}])")
_CONTAINER_MARKERS = re.compile(r"(?:[ \t>]|(?:[-*+]|\d{1,9}[.)])[ \t])*")


class Seam(NamedTuple):
    at: int
    proof: int
    """How much of the text showed that the first part could not change."""
    html: str
    lead_in: str


class _Spot(NamedTuple):
    at: int
    proof: int
    opening: str
    """The lead-in's last part: what opens the paragraph, row or fence itself."""
    gap: str = " "
    """Goes before the mark, or `**bold:**` would not close."""


def seam_in(text: str, lines: Sequence[int], tokens: Sequence[Token], after: int) -> Seam | None:
    """The last seam past `after` in the block that `tokens` begin with. `lines` are the lines' offsets."""
    begins = lines[_span(tokens[0])[0]]
    if len(text) - max(begins, after) <= LONG_BLOCK:
        return None
    for leaf, containers in reversed(list(_leaves(tokens))):
        top = _span(leaf)[0]
        if (spot := _SPOT_IN[leaf.type](text, lines, leaf)) is None or spot.at <= after:
            continue
        above = dict.fromkeys(line for token in containers if (line := _span(token)[0]) < top)
        lead_in = "".join(_markers(text, lines[line]) + "#\n" for line in above) + spot.opening
        lead_in = lead_in.replace(MARK, "") + MARK
        html, mark, closing = (
            parser().render(text[begins : spot.at] + spot.gap + MARK).rpartition(spot.gap + MARK)
        )
        opens_the_same = mark and _rendered(lead_in).endswith(MARK + closing)
        return Seam(spot.at, spot.proof, html, lead_in) if opens_the_same else None
    return None


@lru_cache(maxsize=8)
def _rendered(lead_in: str) -> str:
    return str(parser().render(lead_in))


def _span(token: Token) -> list[int]:
    return token.map or [0, 0]


def _markers(text: str, line_start: int) -> str:
    found = _CONTAINER_MARKERS.match(text, line_start)
    return found[0] if found else ""


def _leaves(tokens: Sequence[Token]) -> Iterator[tuple[Token, list[Token]]]:
    """Each paragraph, table and fence, with the quotes and items that it is in."""
    containers: list[Token] = []
    for token in tokens:
        if token.type in ("blockquote_open", "list_item_open"):
            containers = [*containers, token]
        elif token.type in ("blockquote_close", "list_item_close"):
            containers = containers[:-1]
        elif token.type in _SPOT_IN:
            yield token, containers
        if token.level == 0 and token.nesting < 1:
            return


def _in_paragraph(text: str, lines: Sequence[int], paragraph: Token) -> _Spot | None:
    """At its end once a whole line follows; else between words, outside any link or emphasis."""
    top, bottom = _span(paragraph)
    opening = _markers(text, lines[top])
    begins, ends = lines[top] + len(opening), lines[bottom] if bottom < len(lines) else len(text)
    if bottom + 1 < len(lines):
        return _Spot(begins + len(text[begins:ends].rstrip()), lines[bottom + 1], opening)
    earliest = max(ends - LONG_BLOCK // 2, begins + LONG_BLOCK // 2)
    by_open_marks: dict[int, _Spot] = {}
    for found in _BETWEEN_WORDS.finditer(text, earliest, ends - _LOOK_AHEAD):
        head = text[begins : found.start()]
        closed = healed(head + (found[1] or ""))
        if closed.startswith(head):
            spot = _Spot(found.start(), found.start() + _LOOK_AHEAD, opening, found[1] or "")
            if closed == head:
                return spot
            by_open_marks[len(closed) - len(head)] = spot
    return by_open_marks[min(by_open_marks)] if by_open_marks and ends - begins > _LONGEST_EMPHASIS else None


def _in_table(text: str, lines: Sequence[int], table: Token) -> _Spot | None:
    """In the last cell of the last whole row."""
    top, bottom = _span(table)
    row = min(bottom, len(lines) - 1) - 1
    if row < top + 2:
        return None
    cells = text[lines[row] : lines[row + 1]].rstrip().removesuffix("|").rstrip()
    return _Spot(lines[row] + len(cells), lines[row + 1], text[lines[top] : lines[top + 2]] + cells + " ")


def _in_fence(text: str, lines: Sequence[int], fence: Token) -> _Spot | None:
    """At the end of the last whole line of code."""
    top = _span(fence)[0]
    line = min(top + fence.content.count("\n"), len(lines) - 2)
    if line <= top:
        return None
    code = text[lines[line] : lines[line + 1]].rstrip("\r\n")
    return _Spot(lines[line] + len(code), lines[line + 1], text[lines[top] : lines[top + 1]] + code + " ")


_SPOT_IN = {"paragraph_open": _in_paragraph, "table_open": _in_table, "fence": _in_fence}
