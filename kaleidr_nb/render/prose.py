"""Renders a growing text at a cost that does not grow: what is settled is never parsed again."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markdown_it.token import Token
from markupsafe import Markup

from ..protocol.geo import Point
from .healing import healed, without_undecided_line
from .html import map_link
from .markdown import MARKED_NAME, parser

_LINE_END = re.compile(r"\r\n?|\n")
_LONG_BLOCK = 160  # characters; a longer unfinished block settles its first part
_LOOK_AHEAD = 30
_GLUE = "\u2060"  # invisible, and keeps the spaces and line starts at a cut in a paragraph as they were
_PARAGRAPH_CUT = re.compile(r"(?<= )(?=[^\W\d_])|(?<=[\u0e00-\ud7a3])(?=[\u0e00-\ud7a3])")
_OPENING = re.compile(rf"\A(?:<[uo]l[^>]*>\n|<table>.*?<tbody>\n|<pre><code[^>]*>|<p>{_GLUE})", re.S)
_CLOSING = re.compile(rf"(?:</[uo]l>|</tbody>\n</table>|</code></pre>|{_GLUE}</p>)\n\Z")


class _Settled(NamedTuple):
    end: int
    proof: int
    """How much of the text showed that this part could not change."""
    html: str
    lead_in: str | None = None
    """If it ends inside a block: what to put before the rest so that it parses as that block."""


class Prose:
    def __init__(self) -> None:
        self._source = ""
        self._settled: list[_Settled] = []
        self._points: Mapping[str, Point] = {}
        self._linked: list[str] = []

    def blocks(self, text: str, points: Mapping[str, Point], finished: bool = True) -> list[str]:
        """HTML, in pieces that stay the same as the text grows. `points` locates the markers."""
        if points is not self._points:
            self._points, self._linked = points, []
        if finished:
            return [self._link(parser().render(text))]
        while self._settled and not text.startswith(self._source[: self._settled[-1].proof]):
            self._settled.pop()
        del self._linked[len(self._settled) :]
        self._source = text
        while (rest := self._advance()) is None:
            pass
        self._linked += [self._link(part.html) for part in self._settled[len(self._linked) :]]
        return [*self._linked, self._link(rest)]

    def _link(self, html: str) -> str:
        def link(found: re.Match[str]) -> str:
            name = Markup(found[1]).unescape()
            return map_link(name, self._points.get(name))

        return MARKED_NAME.sub(link, html)

    def _advance(self) -> str | None:
        """Settle what can be. Returns the HTML of the rest, or None if the rest must be parsed anew."""
        start, _, _, lead_in = self._settled[-1] if self._settled else _Settled(0, 0, "")
        tail = (lead_in or "") + without_undecided_line(self._source[start:])
        offset = start - len(lead_in or "")
        md = parser()
        tokens = md.parse(tail, {"unfinished": True})
        lines = [0, *(found.end() for found in _LINE_END.finditer(tail))]
        first = 0

        def continued(html: str) -> str:
            return _OPENING.sub("", html) if lead_in is not None and first == 0 else html

        # A block is over once the next has a whole first line: "2" may yet become "2. Next item".
        for index, token in enumerate(tokens):
            if index and token.level == 0 and token.map and token.map[0] + 1 < len(lines):
                html = continued(md.renderer.render(tokens[first:index], md.options, {}))
                self._settled.append(
                    _Settled(offset + lines[token.map[0]], offset + lines[token.map[0] + 1], html)
                )
                first = index

        begins = lines[tokens[first].map[0]] if tokens and tokens[first].map else len(tail)  # type: ignore[index]
        if len(tail) - begins > _LONG_BLOCK and (cut := _cut(tail, lines, tokens[first:])):
            at, proof, next_lead_in = cut
            html = md.render(tail[begins:at] + _GLUE * (next_lead_in == _GLUE))
            self._settled.append(
                _Settled(offset + at, offset + proof, _CLOSING.sub("", continued(html)), next_lead_in)
            )
            return None
        return continued(md.renderer.render(tokens[first:], md.options, {}))


def _cut(tail: str, lines: Sequence[int], tokens: Sequence[Token]) -> tuple[int, int, str] | None:
    """Where the block that `tokens` begin with can be cut, the proof for that, and the lead-in."""
    top, bottom = tokens[0].map or (0, 0)
    last_whole = min(bottom, len(lines) - 1) - 1
    if tokens[0].type == "paragraph_open":
        return _cut_paragraph(tail, lines[top], lines[bottom] if bottom < len(lines) else len(tail))
    if tokens[0].tag in ("ul", "ol"):
        starts = [
            token.map[0]
            for token in tokens
            if token.level == 1 and token.type == "list_item_open" and token.map
        ]
        head, line = 0, max(line for line in [top, *starts] if line <= max(last_whole, top))
    elif tokens[0].type in ("fence", "table_open"):
        head, line = 1 if tokens[0].type == "fence" else 2, last_whole
    else:
        return None
    return (lines[line], lines[line + 1], tail[lines[top] : lines[top + head]]) if line > top + head else None


def _cut_paragraph(tail: str, begins: int, ends: int) -> tuple[int, int, str] | None:
    """Between words, outside any link or emphasis, and well before the end."""
    for found in _PARAGRAPH_CUT.finditer(
        tail, max(ends - _LONG_BLOCK // 2, begins + _LONG_BLOCK // 2), ends - _LOOK_AHEAD
    ):
        head = tail[begins : found.start()]
        if healed(head) == head.rstrip() and not re.search(r"(?<!\w)_[^_]*\Z", head[-_LONG_BLOCK:]):
            return found.start(), found.start() + _LOOK_AHEAD, _GLUE
    return None
