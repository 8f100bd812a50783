"""Addresses in prose: which may be links, and where a bare one ends."""

from __future__ import annotations

import re

from markdown_it.rules_inline import StateInline, text

from ..protocol.writing import UNSPACED
from .html import is_web_address

_CONTACT = re.compile(r"tel:[+(]*\d[\w%().,;=+-]*|mailto:[^\s<>\"]+", re.I)
# Of the scripts that put spaces between words. Listing the others instead takes 0.2 s to compile.
_LETTER = r"(?-i:(?=\w)[0-9A-Za-z\xc0-\u0dff\u10a0-\u10ff\u1200-\u139f\u1e00-\u1fff])"
_HOST = rf"{_LETTER}(?:{_LETTER}|-)*+"
_PLAIN = rf"(?:{_LETTER}|[-_/.,:;!?#%&=+@$']|\*(?!\*)|~(?!~))"
# Text that follows with no space is no part of an address. A page's name in such a script is, which comes
# deeper in the path, and ends where the hiragana of a Japanese sentence go on.
_PAGE_NAME = rf"(?<=[/=])(?-i:(?![\u3040-\u309f])(?=[\w\u0e00-\u0eff])[{UNSPACED}])++"
_PATH = rf"(?:[/?#](?:{_PLAIN}(?:{_PAGE_NAME})?|\({_PLAIN}*+\))*+)?"
_WORD_EDGE = r"(?<![a-z\d@/.-])"
BARE_ADDRESS = re.compile(
    rf"{_WORD_EDGE}(?:(?:https?://|www\.(?={_HOST}\.{_LETTER})){_HOST}(?:\.{_HOST})*+(?::\d++)?{_PATH}"
    rf"|mailto:[a-z\d._%+-]++@{_HOST}(?:\.{_HOST})++"
    r"|tel:\+?\d(?:[.-]?\d){4,}+(?! ?[\d(]))",  # part of a number would call someone else
    re.I,
)
"""With any punctuation that ends its sentence."""
SENTENCE_MARKS = ".,:;!?'*_~"
_ADDRESS_START = re.compile(r"(?=[hwmt])(?:https?:|www\.|mailto:|tel:)", re.I | re.A)
_SPACED_PHONE_LINK = re.compile(r"\[([^\[\]\n]{1,100})\]\(tel: ?(\+?(?:[\d .-]|\(\d+\)){5,30})\)", re.I)


def may_be_linked(url: str) -> bool:
    """Web, phone and email addresses. Any other scheme could run something."""
    return is_web_address(url) or bool(_CONTACT.fullmatch(url))


def text_or_address(state: StateInline, silent: bool) -> bool:
    """markdown-it's rule for plain text, which now stops at a bare address and makes it a link."""
    if silent or state.linkLevel:
        return text(state, silent)
    source, start, pending = state.src, state.pos, state.pending
    if source[start] in "hwmtHWMT" and (found := BARE_ADDRESS.match(source, start, state.posMax)):
        address = found[0].rstrip(SENTENCE_MARKS)
        _push_link(state, address, "https://" * address.lower().startswith("www.") + address)
        state.pos += len(address)
        return True
    if not text(state, silent):
        return False
    for begun in _ADDRESS_START.finditer(source, start + 1, state.pos + 1):  # plain text stops before a colon
        if BARE_ADDRESS.match(source, begun.start(), state.posMax):
            state.pos, state.pending = begun.start(), pending + source[start : begun.start()]
            break
    return True


def spaced_phone_link(state: StateInline, silent: bool) -> bool:
    """CommonMark allows no space in an address, but a language model writes a number as people do."""
    found = (
        None if silent or state.linkLevel else _SPACED_PHONE_LINK.match(state.src, state.pos, state.posMax)
    )
    if not found:
        return False
    _push_link(state, found[1], "tel:" + found[2].replace(" ", ""))
    state.pos = found.end()
    return True


def _push_link(state: StateInline, label: str, url: str) -> None:
    state.push("link_open", "a", 1).attrs = {"href": state.md.normalizeLink(url)}
    state.push("text", "", 0).content = label
    state.push("link_close", "a", -1)
