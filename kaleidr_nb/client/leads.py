"""Keeps a lead's name, email and phone out of answers, should the service say them back."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from ..protocol.mapaprop import TextDelta, frame_type
from ..protocol.sse import Frame
from .credentials import REDACTED

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"(\s*:)?')


class LeadFilter:
    def __init__(self, details: Iterable[object]) -> None:
        self._details = sorted(
            {str(detail).strip().lower() for detail in details} - {""}, key=len, reverse=True
        )
        self._pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, self._details))})(?!\w)", re.I)
        self._held: tuple[str, float | None] = ("", None)

    def text(self, text: str) -> str:
        return self._pattern.sub(REDACTED, text) if self._details else text

    def frames(self, frames: list[Frame]) -> list[Frame]:
        if not self._details:
            return frames
        passed = []
        for name, data, time in frames:
            if (prose := _prose(name, data)) is None:
                passed += [*self.flush(), (name, _JSON_STRING.sub(self._string, data), time)]
                continue
            prose = self._held[0] + prose
            cut = self._unsettled_from(prose)
            self._held = (prose[cut:], time)
            passed += self._delta(prose[:cut], time)
        return passed

    def flush(self) -> list[Frame]:
        held, self._held = self._held, ("", None)
        return self._delta(*held)

    def _unsettled_from(self, prose: str) -> int:
        """Where a detail may be starting that the next piece would finish, or else the last word."""
        starts = range(max(len(prose) - len(self._details[0]), 0), len(prose))
        cut = next(
            (i for i in starts if any(d.startswith(prose[i:].lower()) for d in self._details)), len(prose)
        )
        for found in self._pattern.finditer(prose):
            cut = found.start() if found.start() < cut < found.end() else cut
        floor = max(cut - 40, 0)  # prose with no spaces must still flow
        while cut > floor and prose[cut - 1].isalnum():
            cut -= 1
        return cut

    def _delta(self, prose: str, time: float | None) -> list[Frame]:
        return [("", json.dumps({"type": TextDelta.type, "text": self.text(prose)}), time)] if prose else []

    def _string(self, found: re.Match[str]) -> str:
        if found[1]:
            return found[0]
        try:
            value = json.loads(found[0])
        except ValueError:
            return self.text(found[0])
        return found[0] if (clean := self.text(value)) == value else json.dumps(clean)


def _prose(name: str, data: str) -> str | None:
    try:
        text = json.loads(data)["text"] if frame_type(name, data) == TextDelta.type else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return text if isinstance(text, str) else None
