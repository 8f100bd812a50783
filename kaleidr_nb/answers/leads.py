"""Keeps a lead's name, email and phone out of answers, should the service say them back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..protocol.redaction import ProseFilter, Secret, prose_in
from ..protocol.sse import Frame

LEAD_FIELDS = ("lead_name", "lead_email", "lead_phone")

_LETTER = r"[^\W_\u0e00-\U0010ffff]"  # of scripts that put spaces between words
_PHONE = re.compile(r"[+(]*\d[\d\s().-]{5,}")
_STRUCTURE = ("type", "bridgeType", "action", "errorCode", "questionId")


def lead_details(fields: Mapping[str, Any]) -> set[str]:
    """With each word of the name, since an assistant greets people by one."""
    name = str(fields.get("lead_name", ""))
    words = [word for word in re.findall(r"[^\W\d_]{2,}", name) if name.islower() or not word.islower()]
    whole = {str(fields[key]).strip() for key in LEAD_FIELDS if key in fields}
    return (whole | {word.title() if word.islower() else word for word in words}) - {""}


def _secrets(detail: str) -> Iterator[Secret]:
    word_edges = (f"(?<!{_LETTER})", f"(?!{_LETTER})")
    if _PHONE.fullmatch(detail):
        spaced = [part for digit in re.findall(r"\d", detail) for part in (r"[\s().-]{0,2}", digit)]
        yield from (Secret([*plus, *spaced[1:]], r"(?<!\d)", r"(?!\d)") for plus in ([], [r"\+"]))
    elif detail.isalpha():  # "Sol" is a name, and "sol" is the sun
        yield from (Secret(spelling, *word_edges) for spelling in {detail, detail.title()})
    else:
        yield Secret([f"(?i:{re.escape(character)})" for character in detail], *word_edges)


class LeadFilter(ProseFilter):
    """Also looks in every other field of a frame."""

    def __init__(self, details: Iterable[str]) -> None:
        super().__init__([secret for detail in details for secret in _secrets(detail)])

    def frames(self, frames: list[Frame]) -> list[Frame]:
        return frames if self._is_idle else super().frames(list(map(self._without_details, frames)))

    def _without_details(self, frame: Frame) -> Frame:
        name, data, time = frame
        try:
            payload = json.loads(data)
            clean = self._value(payload)
        except (ValueError, RecursionError):
            return name, self.text(data), time
        if (prose := prose_in(frame)) is not None:
            clean["text"] = prose  # only its neighbours tell whether "Sol" begins "Solar"
        return frame if clean == payload else (name, json.dumps(clean), time)

    def _value(self, value: Any, key: str = "") -> Any:
        if key in _STRUCTURE or key.lower().endswith(("propertyid", "propertyids")):
            return value
        if isinstance(value, dict):
            return {name: self._value(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._value(item) for item in value]
        return value if (clean := self.text(str(value))) == str(value) else clean
