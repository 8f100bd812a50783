"""Fitting text into a width with no font at hand, so that a layout is the same on every machine."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

FONT_FAMILY = "Arial, 'Liberation Sans', Helvetica, Aileron, sans-serif"

# The advance of each character in Arial Bold, in ems. The regular weight and the stand-ins are no wider.
_ADVANCES = {
    letter: advance
    for advance, letters in {
        0.28: " ',./\\Iijl|’·",
        0.34: "!()-:;[]`ft",
        0.39: "*r{}",
        0.56: '"#$0123456789J_aceksvxyz',
        0.62: "+<=>?FLTZ^bdghnopqu~",
        0.67: "EPSVXY",
        0.73: "&ABCDHKNRU",
        0.78: "GOQw©",
        0.89: "%Mm",
        1.0: "@W…—",
    }.items()
    for letter in letters
}
_WIDER_IN_BOLD, _BOLD_EXTRA = frozenset("bcdfghijklmnopqrstuvwxyABJKL:;!?&"), 0.055
# What XML cannot hold, and the overrides that would let a name turn the text after it round.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
_MOST_LETTERS_AN_EM = 8  # bounds the work on a huge name, and a pile of accents that have no width


@lru_cache(maxsize=4096)
def _advance(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.category(letter) == "So" and letter not in _ADVANCES:
        return 1.25  # an emoji
    if unicodedata.east_asian_width(letter) in "WF":
        return 1
    return _ADVANCES.get(unicodedata.normalize("NFD", letter)[0], 0.8 if letter.isupper() else 0.65)


def text_width(text: str, size: float, is_bold: bool = True) -> float:
    """About how many pixels wide `text` is at a font size, erring on the wide side."""
    narrower = 0 if is_bold else _BOLD_EXTRA * sum(map(_WIDER_IN_BOLD.__contains__, text))
    return size * (sum(map(_advance, text)) - narrower)


def one_line(text: str) -> str:
    """The text with single spaces, and nothing that cannot be printed."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def shortened(text: str, size: float, width: float) -> str:
    """The text on one line of at most `width` pixels, ending in an ellipsis if it was cut."""
    text = one_line(text)
    if _fitting(text, size, width) == len(text):
        return text
    return text[: _fitting(text, size, width - size)].rstrip() + "…"


def wrapped(text: str, size: float, width: float, most_lines: int) -> list[str]:
    """The text in lines of at most `width` pixels. The last is shortened if the text needs more."""
    text, lines = one_line(text), list[str]()
    while len(lines) < most_lines - 1 and (end := max(_fitting(text, size, width), 1)) < len(text):
        space = text.rfind(" ", 0, end + 1)
        end = space if space > 0 else end
        lines.append(text[:end])
        text = text[end:].lstrip()
    return [*lines, shortened(text, size, width)] if text else lines


def _fitting(text: str, size: float, width: float) -> int:
    """How many of the first characters fit."""
    room = width / size
    text = text[: max(int(room * _MOST_LETTERS_AN_EM), 0)]
    for count, letter in enumerate(text):
        room -= _advance(letter)
        if room < 0:
            return count
    return len(text)
