"""Renders a growing text at a cost that does not grow: what is settled is never parsed again."""

from __future__ import annotations

import re
from collections.abc import Mapping

from markupsafe import Markup

from ..protocol.geo import Point
from .healing import without_undecided_line
from .html import map_link
from .markdown import MARKED_NAME, parser
from .seams import MARK, Seam, seam_in

_LINE_END = re.compile(r"\r\n?|\n")
# A block is over once the next has a letter or a whole line: "2" may yet become "2. Next item".
_SURE_START = re.compile(r"(?! *```)[^\r\n]*?[^\W\d_]|[^\r\n]*(?:\r\n?|\n)")


class Prose:
    def __init__(self) -> None:
        self._source = ""
        self._settled: list[Seam] = []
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
        start, _, _, lead_in = self._settled[-1] if self._settled else Seam(0, 0, "", "")
        tail = lead_in + without_undecided_line(self._source[start:])
        md = parser()
        tokens = md.parse(tail, {"unfinished": True})
        lines = [0, *(found.end() for found in _LINE_END.finditer(tail))]
        first = 0

        def own_part(html: str) -> str:
            return html.partition(MARK)[2] if lead_in and first == 0 else html

        def settle(seam: Seam) -> None:
            offset = start - len(lead_in)
            self._settled.append(
                Seam(offset + seam.at, offset + seam.proof, own_part(seam.html), seam.lead_in)
            )

        for index, token in enumerate(tokens):
            if (
                index
                and token.level == 0
                and token.map
                and (sure := _SURE_START.match(tail, lines[token.map[0]]))
            ):
                html = md.renderer.render(tokens[first:index], md.options, {})
                settle(Seam(sure.start(), sure.end(), html, ""))
                first = index

        if tokens and (seam := seam_in(tail, lines, tokens[first:], len(lead_in))):
            settle(seam)
            return None
        return own_part(md.renderer.render(tokens[first:], md.options, {}))
