"""Keeps a lead's name, email and phone out of answers, should the service say them back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from typing import Any

from ..protocol.mapaprop import TextDelta, frame_type
from ..protocol.sse import Frame
from .credentials import REDACTED

_LETTER = r"[^\W_\u0e00-\U0010ffff]"  # of scripts that put spaces between words
_PHONE = re.compile(r"[+(]*\d[\d\s().-]{5,}")
_UNFINISHED_WORD = re.compile(rf"(?:[+(\d][\d\s().-]{{0,24}}|{_LETTER}{{1,40}})\Z")
_STRUCTURE = ("type", "bridgeType", "action", "errorCode", "questionId")


def _pattern(detail: str) -> str:
    if _PHONE.fullmatch(detail):
        return r"(?<!\d)\+?" + r"[\s().-]{0,2}".join(re.findall(r"\d", detail)) + r"(?!\d)"
    literal = re.escape(detail)
    is_one_word = detail.isalpha()  # "Sol" is a name, and "sol" is the sun
    spellings = f"{literal}|{re.escape(detail.title())}" if is_one_word else f"(?i:{literal})"
    return rf"(?<!{_LETTER})(?:{spellings})(?!{_LETTER})"


class LeadFilter:
    def __init__(self, details: Iterable[str]) -> None:
        longest_first = sorted(details, key=len, reverse=True)
        self._details = [detail.lower() for detail in longest_first]
        self._pattern = re.compile("|".join(map(_pattern, longest_first)))
        self._held: tuple[str, float | None] = ("", None)

    def text(self, text: str) -> str:
        return self._pattern.sub(REDACTED, text) if self._details else text

    def frames(self, frames: list[Frame]) -> list[Frame]:
        return [passed for frame in frames for passed in self._pass(frame)] if self._details else frames

    def flush(self) -> list[Frame]:
        held, self._held = self._held, ("", None)
        return self._delta(*held)

    def _pass(self, frame: Frame) -> list[Frame]:
        name, data, time = frame
        try:
            payload = json.loads(data)
            prose = payload.get("text") if frame_type(name, data) == TextDelta.type else None
            if not isinstance(prose, str):
                return [*self.flush(), (name, json.dumps(self._value(payload)), time)]
        except (ValueError, AttributeError, RecursionError):
            return [*self.flush(), (name, self.text(data), time)]
        prose = self._held[0] + prose
        cut = self._unsettled_from(prose)
        self._held = (prose[cut:], time)
        return self._delta(prose[:cut], time)

    def _unsettled_from(self, prose: str) -> int:
        """Where a detail may be starting that the next piece would finish, or else the last word."""
        starts = range(max(len(prose) - len(self._details[0]), 0), len(prose))
        begun = (
            at for at in starts if any(detail.startswith(prose[at:].lower()) for detail in self._details)
        )
        cut = next(begun, len(prose))
        if word := _UNFINISHED_WORD.search(prose, max(cut - 40, 0), cut):
            cut = word.start()
        return next(
            (found.start() for found in self._pattern.finditer(prose) if found.start() < cut < found.end()),
            cut,
        )

    def _delta(self, prose: str, time: float | None) -> list[Frame]:
        return [("", json.dumps({"type": TextDelta.type, "text": self.text(prose)}), time)] if prose else []

    def _value(self, value: Any, key: str = "") -> Any:
        if key in _STRUCTURE or key.lower().endswith(("propertyid", "propertyids")):
            return value
        if isinstance(value, dict):
            return {name: self._value(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._value(item) for item in value]
        return value if (clean := self.text(str(value))) == str(value) else clean
