"""A question as words, and whether one word is a slip of the finger for another."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Sequence
from itertools import groupby, takewhile
from operator import eq

# A sign or a decimal point belongs to its number: 1.5 km is not 15 km.
_NUMBER = re.compile(r"((?:(?<!\S)[-−])?\d+(?:[.,:/]\d+)*)")
_SILENT = re.compile("['’ʼ`´\u00ad\u0640\u200b-\u200f\ufe0f]")  # apostrophes, and what has no shape
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")  # the marks that typists leave out
_FIRST_UNSPACED = "\u2e80"  # from here on are the scripts of China, Japan and Korea
_HAN = re.compile("[\u3400-\u9fff\U00020000-\U0003ffff]")
_DECISIVE_HAN = set("东東西南北上下左右前后後内外不没沒无無非未")  # directions and negations
_ROMAN = re.compile("[ivx]+")
_KEY_AT = {
    key: (row, column + row / 3)
    for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm"))
    for column, key in enumerate(keys)
}
_SMALL_WORDS = frozenset(
    re.findall(
        r"\w+",
        "and are at by can far for from how in is me near no not now of on or show the there to what when "
        "where which with",
    )
)
# Words of the map that are one letter from another, and so are never taken for a slip.
_LOOKALIKES = frozenset(
    re.findall(
        r"\w+",
        "hotel hostel motel bar car spa pub club park part port fort bank beach bench shop stop ship "
        "lake lane line bike hike mall hall road trail train rail rain tram team wind wine iceland ireland",
    )
)


def words_in(text: str) -> list[str]:
    """Its words, numbers and symbols in any script, with their case but without punctuation."""
    words: list[str] = []
    for at, part in enumerate(_NUMBER.split(unicodedata.normalize("NFKC", _SILENT.sub("", text)))):
        if at % 2:
            digits = "".join(str(unicodedata.decimal(c, c)) for c in part)
            words.append(digits.replace(",", ".").replace("−", "-"))
        else:
            words += ["".join(run) for kind, run in groupby(part, _kind) if kind]
    return words


def _kind(character: str) -> str | None:
    category = unicodedata.category(character)
    if category[0] in "LMN":
        return "unspaced" if character >= _FIRST_UNSPACED else "letters"
    return character if category[0] == "S" or character == "%" else None


def bare(word: str) -> str:
    """With no case or accents, and with Korean syllables as their letters."""
    return _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold())).replace("ı", "i")


def is_number(word: str) -> bool:
    return word[-1:].isdecimal()


def common_ends(a: Sequence[str], b: Sequence[str]) -> tuple[int, int]:
    """How many letters or words they share at the start, and how many more at the end."""
    head = sum(takewhile(bool, map(eq, a, b)))
    return head, sum(takewhile(bool, map(eq, a[head:][::-1], b[head:][::-1])))


def is_slip(typed: str, meant: str, real_words: Container[str]) -> bool:
    """Whether two `bare` words differ by one letter that is unlikely to have been meant."""
    if is_number(typed) or is_number(meant) or all(map(_ROMAN.fullmatch, (typed, meant))):
        return False
    at, tail = common_ends(typed, meant)
    wrong, right = typed[at : len(typed) - tail], meant[at : len(meant) - tail]
    is_swapped = len(wrong) == 2 and wrong == right[::-1]
    if not is_swapped and max(len(wrong), len(right)) != 1:
        return False
    if wrong + right == "s" and at >= 3 and not tail:  # a plural
        return True
    if typed in real_words or typed in _SMALL_WORDS or typed.removesuffix("s") in _LOOKALIKES:
        return False
    if is_swapped or (not right and wrong == meant[at - 1 : at]):  # or a key was pressed twice
        return len(meant) >= 3 or meant in _SMALL_WORDS
    if _HAN.search(changed := wrong + right):  # such a character is a word, so it can only be left out
        is_decisive = changed in _DECISIVE_HAN or unicodedata.numeric(changed[0], -1) >= 0
        return not wrong and len(meant) >= 6 and not is_decisive
    if meant in _SMALL_WORDS:
        return len(meant) >= 3
    if wrong and right and len(meant) < (7 if at == 0 else 5):  # as in Zambia and Gambia, or Iran and Iraq
        return len(meant) >= 4 and (_are_neighbours(wrong, right) or (at > 0 and not changed.isascii()))
    return len(meant) >= 4


def _are_neighbours(a: str, b: str) -> bool:
    if a not in _KEY_AT or b not in _KEY_AT:
        return False
    return all(abs(here - there) < 1.1 for here, there in zip(_KEY_AT[a], _KEY_AT[b], strict=True))
