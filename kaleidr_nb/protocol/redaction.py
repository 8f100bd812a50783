"""Blanks secrets in prose, which a stream may cut anywhere."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from .sse import Frame

REDACTED = "[redacted]"


class Secret(NamedTuple):
    """Regular expressions: one for each character, and for what may stand on either side."""

    characters: Sequence[str]
    before: str = ""
    after: str = ""

    def whole(self) -> str:
        return self.before + "".join(self.characters) + self.after

    def whole_or_begun(self) -> str:
        first, *rest = self.characters
        return self.before + first + "".join(rf"(?:{character}|\Z)" for character in rest) + self.after


def prose_in(frame: Frame) -> str | None:
    """The text that a frame of either service adds to the answer."""
    try:
        payload = json.loads(frame[1]) if frame[0] in ("", "text-delta") else {}
        text = payload.get("text") if payload.get("type", "text-delta") == "text-delta" else None
    except (ValueError, AttributeError, RecursionError):
        return None
    return text if isinstance(text, str) else None


class ProseFilter:
    """Holds frames back while they may be spelling a secret. Those with none pass unchanged."""

    def __init__(self, secrets: Sequence[Secret]) -> None:
        longest_first = sorted(secrets, key=lambda secret: -len(secret.characters))
        self._whole = re.compile("|".join(secret.whole() for secret in longest_first))
        self._suspect = re.compile("|".join(secret.whole_or_begun() for secret in longest_first))
        self._is_idle = not secrets
        self._held: list[tuple[Frame, str]] = []
        self._last_passed = " "  # for the secrets' `before`

    def text(self, text: str) -> str:
        return text if self._is_idle else self._whole.sub(REDACTED, text)

    def frames(self, frames: list[Frame]) -> list[Frame]:
        if self._is_idle:
            return frames
        passed = []
        for frame in frames:
            text = prose_in(frame)
            if text is None:
                passed += [*self.flush(), frame]
            elif self._held or self._suspect.search(self._last_passed + text, 1):
                self._held.append((frame, text))
                passed += self._release(self._settled())
            else:
                passed.append(frame)
                self._last_passed = text[-1:] or self._last_passed
        return passed

    def flush(self) -> list[Frame]:
        return self._release(len(self._held))

    def _prose(self) -> tuple[str, list[int]]:
        """The held text after one character of context, and the offsets between its frames."""
        texts = [self._last_passed, *(text for _, text in self._held)]
        return "".join(texts), list(accumulate(map(len, texts)))

    def _settled(self) -> int:
        """How many of the held frames no later text could make part of a secret."""
        prose, ends = self._prose()
        spans = [found.span() for found in self._suspect.finditer(prose, 1)]
        return max(
            count
            for count, end in enumerate(ends)
            if not any(start < end and (end < stop or stop == len(prose)) for start, stop in spans)
        )

    def _release(self, count: int) -> list[Frame]:
        if not count:
            return []
        prose, ends = self._prose()
        frames, self._held = [frame for frame, _ in self._held[:count]], self._held[count:]
        self._last_passed = prose[ends[count] - 1]
        cuts = [
            at
            for found in self._whole.finditer(prose, 1)
            for at in found.span()
            if found.end() <= ends[count]
        ]
        if not cuts:
            return frames
        kept = (
            prose[start:stop] for start, stop in zip([1, *cuts[1::2]], [*cuts[::2], ends[count]], strict=True)
        )
        name, data, time = frames[-1]
        return [(name, json.dumps(json.loads(data) | {"text": REDACTED.join(kept)}), time)]
