"""The markdown that answers are written in: CommonMark with tables and markers, and nothing active."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.token import Token
from markupsafe import escape

from ..protocol.markers import MARKER
from .addresses import may_be_linked, spaced_phone_link, text_or_address
from .emphasis import in_every_script
from .healing import healed
from .html import link

MARKED_NAME = re.compile(r"<kal-name>(.*?)</kal-name>", re.S)  # prose cannot forge it: raw HTML is escaped
_TABLE_ROW = re.compile(r"^\|.*\[\[.*", re.M)
_BAR = re.compile(r"(?<!\\)\|")
_TIMES_SIGN = re.compile(r"(?<=\d)\*(?=\d)")
_LINE_BREAK = re.compile(r"<(?:br ?/?|/br) ?>(?: *\n)?", re.I)
_TASK = re.compile(r"\[([ xX])\](?= |\Z)")


def _escape_bars_in_markers(state: StateCore) -> None:
    """Or a name such as "Bar | Grill" would split its table cell."""
    state.src = _TABLE_ROW.sub(
        lambda row: MARKER.sub(lambda name: _BAR.sub(r"\\|", name[0]), row[0]), state.src
    )


def _heal_last_line(state: StateCore) -> None:
    if not state.env.get("unfinished"):
        return
    leaves = (token for token in reversed(state.tokens) if token.content or token.type == "fence")
    last = next(leaves, None)
    if last and last.type == "inline" and last.map and last.map[1] >= state.src.count("\n"):
        last.content = healed(last.content)


def _space_items_alone(state: StateCore) -> None:
    """In CommonMark one blank line respaces a whole list, which would make it jump as it streams."""
    tokens = state.tokens
    for index, token in enumerate(tokens):
        if token.type == "paragraph_open":
            token.hidden = tokens[index + 2].hidden = tokens[index - 1].type == "list_item_open"


def _tick_tasks(state: StateCore) -> None:
    """As characters, which need no style sheet and cannot be clicked."""
    for item, paragraph, inline in zip(state.tokens, state.tokens[1:], state.tokens[2:], strict=False):
        is_item_text = item.type == "list_item_open" and paragraph.type == "paragraph_open"
        if is_item_text and (found := _TASK.match(inline.content)):
            inline.content = ("☐" if found[1] == " " else "☑") + inline.content[found.end() :]
            if not item.info:  # which holds an ordered item's number
                item.attrs["style"] = "list-style-type: none"


def _end_padded_table(state: StateBlock, line: int, _: int, silent: bool) -> bool:
    """Short rows are filled with empty cells, so a table ends once it has more cells than characters."""
    tokens_per_cell, spare_cells = 3, 100
    most = tokens_per_cell * (state.bMarks[line] + spare_cells)
    return silent and state.parentType == "table" and len(state.tokens) > most


def _limit_references(state: StateCore) -> None:
    """Each `[1]` repeats its whole address. Past a few times the text's length, repeats are not linked."""
    if not state.env.get("references"):
        return
    room, seen, are_cut = 2000 + 4 * len(state.src), set(), []
    for token in (child for block in state.tokens for child in block.children or ()):
        if token.type in ("link_open", "image"):
            target = (
                str(token.attrs.get("href") or token.attrs.get("src")),
                str(token.attrs.get("title", "")),
            )
            room -= sum(map(len, target)) * (target in seen)
            is_over = room < 0 and target in seen
            seen.add(target)
            if token.type == "link_open":
                are_cut.append(is_over)
            if is_over:
                token.type, token.attrs = "text", {}
        elif token.type == "link_close" and are_cut.pop():
            token.type = "text"


def _line_break(state: StateInline, silent: bool) -> bool:
    """`<br>` is the only way to break a line in a table's cell."""
    found = _LINE_BREAK.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("hardbreak", "br", 0)
    state.pos = found.end()
    return True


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
        return may_be_linked(url)


@cache
def parser() -> MarkdownIt:
    md = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    md.core.ruler.before("block", "bars", _escape_bars_in_markers)
    md.core.ruler.after("block", "heal", _heal_last_line)
    md.core.ruler.after("block", "items", _space_items_alone)
    md.core.ruler.after("block", "tasks", _tick_tasks)
    md.core.ruler.after("inline", "references", _limit_references)
    # Before each row, a table asks the rules that may interrupt a quote whether it has ended.
    md.block.ruler.push("padding", _end_padded_table, {"alt": ["blockquote"]})
    md.inline.ruler.at("text", text_or_address)
    md.inline.ruler.at("emphasis", in_every_script(emphasis.tokenize))
    md.inline.ruler.at("strikethrough", in_every_script(strikethrough.tokenize))
    md.inline.ruler.after("autolink", "br", _line_break)
    md.inline.ruler.before("link", "marker", _marker)
    md.inline.ruler.after("link", "phone", spaced_phone_link)
    md.inline.ruler.before("emphasis", "times", _times_sign)
    md.add_render_rule("marker", _render_marker)
    md.add_render_rule("image", _render_image)
    md.add_render_rule("link_open", _render_link)
    return md
