"""Finds a lead's name, email and phone in text. The cost does not depend on how many leads there are."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from .decode import whole_characters
from .redaction import Span, blanked_pieces, blanked_prose, prose_in
from .sse import Frame
from .writing import UNSPACED

_ACCENTS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f"
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
_WORD = re.compile(rf"(?:[^\W_{UNSPACED}]|[{_ACCENTS}{_INDIC}])++|(?=[\w\u0e00-\u17ff])[{UNSPACED}]")
_ACCENT = re.compile(f"[{_ACCENTS}]")
_HAN_OR_HANGUL_NAME = re.compile("[\u3400-\u9fff\uac00-\ud7a3]{3,5}")
_NUMBER = re.compile(r"[+(]{0,2}\d++(?:[\s()./\u2010-\u2015-]{1,3}\d++)*+")
_DIGITS = re.compile(r"\d+")
_ESCAPE = re.compile(r'\\u[\da-fA-F]{4}|\\[nrt"/]')
_WIDEST_GAP = 3  # characters between the words of one detail
_PHONE_TAILS = (7, 6, 5)  # a number is known by its last digits, since its prefix is written in many ways
_LONGEST_PHONE = 15
# Words of a name that identify no one when they stand alone.
_PARTICLES = frozenset(
    {"al", "bin", "da", "das", "de", "del", "della", "den", "der", "di", "do", "dos", "du", "el", "la", "las"}
    | {"le", "los", "san", "santa", "st", "van", "von", "dr", "dra", "jr", "mr", "mrs", "ms", "sr", "sra"}
)
# These hold the protocol's own words and ids, which a lead called "Done" or "Error" must leave alone.
_STRUCTURE = re.compile(r"type|bridgeType|action|errorCode|questionId|.*[pP]roperty_?[iI]ds?")


class Leads:
    """The details of people who asked to be contacted. They are in no repr and no pickle."""

    def __init__(self) -> None:
        self._phrases: dict[tuple[str, ...], bool] = {}
        """Every opening of every detail, as plain words, and whether it is the whole detail."""
        self._name_words: set[str] = set()
        self._as_typed: set[str] = set()
        self._phone_tails: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def __reduce__(self) -> tuple[type[Leads], tuple[()]]:
        return Leads, ()

    def __deepcopy__(self, memo: object) -> Leads:
        return self

    def add(self, name: object = None, email: object = None, phone: object = None) -> None:
        """Note one lead's details. Any of them may be None."""
        if name is not None:
            self._add_name(str(name))
        if email is not None:
            self._add_phrase(str(email))
            self._add_phrase(quote(str(email).strip(), errors="replace"))
        if phone is not None:
            phone = str(phone).removesuffix(".0")  # a table's column of numbers may hold floats
            self._add_phrase(phone)
            numbers = (_digits(number) for number in _NUMBER.findall(phone))
            self._phone_tails.update(digits[-_PHONE_TAILS[0] :] for digits in numbers)

    def _add_name(self, name: str) -> None:
        """With each of its words, since an assistant greets people by one."""
        self._add_phrase(name)
        for word in _WORD.findall(name):
            if len(word) > 1 and not word.isdecimal() and _plain(word) not in _PARTICLES:
                self._name_words.add(_plain(word))
                self._as_typed.add(word)
        for part in re.findall(rf"[{UNSPACED}]{{2,}}", re.sub("[\u3000\u30fb]", " ", name)):
            halves = (part[:2], part[-2:]) if _HAN_OR_HANGUL_NAME.fullmatch(part) else ()
            for phrase in (part, *halves):
                self._add_phrase(phrase)

    def _add_phrase(self, detail: str) -> None:
        words = tuple(map(_plain, _WORD.findall(detail)))
        for count in range(1, len(words) + 1):
            self._phrases[words[:count]] = count == len(words) or self._phrases.get(words[:count], False)

    def text(self, text: str, whole_only: bool = False) -> str:
        """`text` with the details blanked. `whole_only` spares single words of a longer name."""
        return blanked_pieces([text], self._spans(text, whole_only))[0]

    def value(self, value: Any, whole_only: bool = False) -> Any:
        """A JSON value with the details blanked in its strings. Keys, numbers and null stay."""
        if isinstance(value, dict):
            return {
                key: item if _STRUCTURE.fullmatch(str(key)) else self.value(item, whole_only)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(item, whole_only) for item in value]
        return self.text(value, whole_only) if isinstance(value, str) else value

    def frames(self, frames: Sequence[Frame]) -> list[Frame]:
        """As many frames, with the details blanked even where one is spread over several."""
        texts = [prose_in(frame) or "" for frame in frames]
        frames = [self._apart_from_prose(frame, text) for frame, text in zip(frames, texts, strict=True)]
        return blanked_prose(frames, texts, self._spans("".join(texts)))

    def _apart_from_prose(self, frame: Frame, prose: str) -> Frame:
        name, data, time = frame
        try:
            payload = json.loads(data)
            if prose:  # only its neighbours tell whether "Sol" begins "Solar"
                payload["text"] = ""
            clean = self.value(payload)
        except (ValueError, RecursionError):
            plain = whole_characters(_ESCAPE.sub(lambda found: json.loads(f'"{found[0]}"'), data))
            return frame if (clean := self.text(plain)) == plain else (name, clean, time)
        if clean == payload:
            return frame
        return name, json.dumps(clean | {"text": prose} if prose else clean), time

    def _spans(self, text: str, whole_only: bool = False) -> list[Span]:
        merged: list[Span] = []
        for start, stop in sorted([*self._in_words(text, whole_only), *self._in_numbers(text)]):
            if merged and start <= merged[-1][1]:
                earlier = merged.pop()
                start, stop = earlier[0], max(stop, earlier[1])
            merged.append((start, stop))
        return merged

    def _in_words(self, text: str, whole_only: bool) -> Iterator[Span]:
        begun: list[tuple[int, tuple[str, ...]]] = []  # where each possible detail starts, and its words
        last_end = 0
        for found in _WORD.finditer(text):
            word, plain = found[0], _plain(found[0])
            # "Sol" is a name and "sol" is the sun, unless the lead wrote it so.
            is_name_like = not word.islower() or word in self._as_typed
            if is_name_like and not whole_only and plain in self._name_words:
                yield found.span()
            earlier = begun if found.start() - last_end <= _WIDEST_GAP else []
            longer = ((start, (*words, plain)) for start, words in (*earlier, (found.start(), ())))
            begun, last_end = (
                [(start, words) for start, words in longer if words in self._phrases],
                found.end(),
            )
            for start, words in begun:
                if self._phrases[words] and (len(words) > 1 or is_name_like):
                    yield start, last_end

    def _in_numbers(self, text: str) -> Iterator[Span]:
        for number in _NUMBER.finditer(text) if self._phone_tails else ():
            groups: list[tuple[int, str]] = []  # the last ones that could be one phone number
            for group in _DIGITS.finditer(text, *number.span()):
                groups.append((group.start() if groups else number.start(), _digits(group[0])))
                while len(groups) > 1 and sum(len(digits) for _, digits in groups) > _LONGEST_PHONE:
                    del groups[0]
                so_far = "".join(digits for _, digits in groups)
                if len(so_far) >= min(_PHONE_TAILS) and any(
                    so_far[-n:] in self._phone_tails for n in _PHONE_TAILS
                ):
                    yield groups[0][0], group.end()


def _plain(word: str) -> str:
    """Without case and accents, so that "MARTIN" is "Martín"."""
    return word.lower() if word.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", word.casefold()))


def _digits(number: str) -> str:
    return "".join(str(int(character)) for character in number if character.isdecimal())
