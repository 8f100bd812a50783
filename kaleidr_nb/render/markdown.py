"""Streaming markdown: finished blocks render once, and the unfinished end never shows its syntax."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from ..protocol.geo import Point
from ..protocol.markers import MARKER, unfinished_marker, without_unfinished_marker
from .html import is_web_address, link, map_link

_NAME = re.compile(r"<kal-name>(.*?)</kal-name>", re.S)  # prose cannot forge it: raw HTML is escaped
_LINE_END = re.compile(r"\r\n?|\n")
_TIMES_SIGN = re.compile(r"(?<=\d)\*(?=\d)")
_HEALED_CHARS = 1000
_UNFINISHED_LINK = re.compile(
    r"!?(?<!\[)\[([^\[\]]*)(?:(?<![\d\]])\]|\]\((?:[^()\n]|\([^()\n]*\)?)*)?\Z|<https?:\S*(?<!>)\Z"
)
_EMPHASIS = re.compile(r"`[^`]*`|\\.|(\*{1,3}|~~|~\Z|`)")
_UNDECIDED_LINES = re.compile(r"(?:(?<=\n)|\A)(?: {0,3}(?:[-=*+_#>`~]{1,2}|#{3,6}|\d{1,9}[.)]?) *)\Z")
_UNFORMED_TABLE = re.compile(r"(?:\n|\A)\|[^\n]*(?:\n[-|: ]*)?\Z")


class _Block(NamedTuple):
    end: int
    proof: int
    """How much of the text showed that the block was over."""
    html: str


class Prose:
    """Renders a growing text, parsing again only what follows the last finished block."""

    def __init__(self) -> None:
        self._source = ""
        self._blocks: list[_Block] = []
        self._points: Mapping[str, Point] = {}
        self._linked: dict[str, str] = {}

    def blocks(self, text: str, points: Mapping[str, Point], finished: bool = True) -> list[str]:
        """HTML, in pieces that stay the same as the text grows. `points` locates the markers."""
        unlinked = [_parser().render(text)] if finished else self._growing(text)
        known = self._linked if points == self._points else {}
        self._points = points
        self._linked = {html: known.get(html) or _NAME.sub(self._link, html) for html in unlinked}
        return [self._linked[html] for html in unlinked]

    def _link(self, found: re.Match[str]) -> str:
        name = Markup(found[1]).unescape()
        return map_link(name, self._points.get(name))

    def _growing(self, text: str) -> list[str]:
        while self._blocks and not text.startswith(self._source[: self._blocks[-1].proof]):
            self._blocks.pop()
        self._source = text
        start = self._blocks[-1].end if self._blocks else 0
        tail = _without_undecided_line(text[start:])
        parser = _parser()
        tokens = parser.parse(tail, {"unfinished": True})

        # A block is over once the next has a whole first line: "2" may yet become "2. Next item".
        line_starts = [0, *(found.end() for found in _LINE_END.finditer(tail))]
        first = 0
        for index, token in enumerate(tokens):
            if index and token.level == 0 and token.map and token.map[0] + 1 < len(line_starts):
                html = parser.renderer.render(tokens[first:index], parser.options, {})
                end, proof = line_starts[token.map[0] : token.map[0] + 2]
                self._blocks.append(_Block(start + end, start + proof, html))
                first = index
        return [
            *(block.html for block in self._blocks),
            parser.renderer.render(tokens[first:], parser.options, {}),
        ]


def _without_undecided_line(text: str) -> str:
    """A last line of "-" would turn the paragraph above into a heading for a moment."""
    found = _UNDECIDED_LINES.search(text, max(len(text) - 20, 0))
    return text[: found.start()] if found else text


def _heal_last_line(state: StateCore) -> None:
    if not state.env.get("unfinished"):
        return
    leaves = (token for token in reversed(state.tokens) if token.content or token.type == "fence")
    last = next(leaves, None)
    if last and last.type == "inline" and last.map and last.map[1] >= state.src.count("\n"):
        head, window = last.content[:-_HEALED_CHARS], last.content[-_HEALED_CHARS:]
        last.content = _close_emphasis(head + _without_half_link(_UNFORMED_TABLE.sub("", window)))


def _without_half_link(text: str) -> str:
    if text.count("`") % 2:
        return text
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


def _marker(state: StateInline, silent: bool) -> bool:
    # Silent means that a link's label is being scanned, which must see the brackets balance.
    found = (
        None if silent or state.src[state.pos] != "[" else MARKER.match(state.src, state.pos, state.posMax)
    )
    if not found or state.src.startswith("(http", found.end()):
        return False
    state.push("marker", "", 0).content = found[1]
    state.pos = found.end()
    return True


def _times_sign(state: StateInline, silent: bool) -> bool:
    """CommonMark would read 2*3 and 4*5 as emphasis."""
    if state.src[state.pos] != "*" or not _TIMES_SIGN.match(state.src, state.pos):
        return False
    state.pending += "" if silent else "*"
    state.pos += 1
    return True


def _render_marker(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    return f"<kal-name>{escape(tokens[index].content)}</kal-name>"


def _render_image(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """As a link, since loading it would tell its host who is reading."""
    return str(link(tokens[index].content or "image", tokens[index].attrs["src"]))


def _render_link(renderer: Any, tokens: Sequence[Token], index: int, *rest: Any) -> str:
    tokens[index].attrs.update(target="_blank", rel="noopener noreferrer")
    return str(renderer.renderToken(tokens, index, *rest))


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_address(url)


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.core.ruler.after("block", "heal", _heal_last_line)
    parser.inline.ruler.before("link", "marker", _marker)
    parser.inline.ruler.before("emphasis", "times", _times_sign)
    parser.add_render_rule("marker", _render_marker)
    parser.add_render_rule("image", _render_image)
    parser.add_render_rule("link_open", _render_link)
    return parser
