"""SVG to pixels with whatever fonts the machine has, and with Pillow's own where it has none."""

from __future__ import annotations

import re
import tempfile
import unicodedata
from functools import lru_cache
from pathlib import Path

import resvg_py
from PIL import ImageFont

from .looks import Rect
from .shapes import EMOJI_FAMILY, document, text

_IN_NO_FONT = "\U0010fffd"
_EMOJI = re.compile(
    r"(?:[\U0001f000-\U0001faff]|[\d#*\u2190-\u2bff]\ufe0f)"
    r"[\U0001f000-\U0001faff\u2190-\u2bff\u200d\u20e3\ufe0f]*"
)
_PLAIN = {
    "–": "-",
    "—": "-",
    "−": "-",
    "ß": "ss",
    "æ": "ae",
    "Æ": "AE",
    "ø": "o",
    "Ø": "O",
    "ł": "l",
    "Ł": "L",
}


def rasterised(svg: str) -> bytes:
    """The SVG as a PNG."""
    # resvg's own search for a font fails on emoji that are joined, such as flags.
    svg = _EMOJI.sub(rf'<tspan font-family="{EMOJI_FAMILY}">\g<0></tspan>', svg)
    with tempfile.TemporaryDirectory() as folder:  # resvg takes fonts only as files
        font = Path(folder, "aileron.ttf")
        font.write_bytes(ImageFont.load_default(12).font_bytes)  # type: ignore[union-attr]
        return bytes(resvg_py.svg_to_bytes(svg_string=svg, font_files=[str(font)]))


def drawable(words: str) -> str:
    """The words without the empty boxes that letters in no font would be drawn as.

    Such a letter loses its accent if that helps, an emoji is left out, and any other becomes "?".
    """
    return words if words.isascii() else "".join(map(_drawable_letter, words))


@lru_cache(maxsize=4096)
def _drawable_letter(letter: str) -> str:
    if letter.isascii() or unicodedata.category(letter) == "Cf" or _sample(letter) != _sample(_IN_NO_FONT):
        return letter
    plain = _PLAIN.get(letter) or unicodedata.normalize("NFKD", letter).encode("ascii", "ignore").decode()
    return plain or "?" * letter.isalnum()


@lru_cache(maxsize=2)
def _sample(letter: str) -> bytes:
    return rasterised(document(text(letter, 2, 12, ' font-size="12"'), Rect(0, 0, 16, 16)))
