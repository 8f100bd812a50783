"""Blanks parts of the prose, which a stream may cut anywhere."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from .sse import Frame

REDACTED = "[redacted]"
Span = tuple[int, int]


def prose_in(frame: Frame) -> str | None:
    """The text that a frame of either service adds to the answer."""
    try:
        payload = json.loads(frame[1]) if frame[0] in ("", "text-delta") else {}
        text = payload.get("text") if payload.get("type", "text-delta") == "text-delta" else None
    except (ValueError, AttributeError, RecursionError):
        return None
    return text if isinstance(text, str) else None


def blanked_pieces(pieces: Sequence[str], spans: Iterable[Span]) -> list[str]:
    """The pieces without the `spans` of their joined text, which are in order and do not overlap."""
    whole, waiting, at = "".join(pieces), deque(spans), 0
    blanked = []
    for end in accumulate(map(len, pieces)):
        kept = []
        while waiting and waiting[0][0] < end:
            start, stop = waiting.popleft()
            kept += [whole[at:start], REDACTED]
            at = stop
        blanked.append("".join(kept) + whole[at:end])
        at = max(at, end)
    return blanked


def blanked_prose(frames: Sequence[Frame], texts: Sequence[str], spans: Iterable[Span]) -> list[Frame]:
    """The same frames, at the same times, without the `spans` of `texts`, which are their prose."""
    return [
        frame if new == old else (frame[0], json.dumps(json.loads(frame[1]) | {"text": new}), frame[2])
        for frame, old, new in zip(frames, texts, blanked_pieces(texts, spans), strict=True)
    ]


class ProseFilter:
    """Holds frames back, in order, while their prose may be spelling `secret`. Others pass unchanged."""

    def __init__(self, secret: str, is_terminal: Callable[[Frame], bool]) -> None:
        begun = "".join(rf"(?:{re.escape(character)}|\Z)" for character in secret[1:])
        self._whole = re.compile(re.escape(secret))
        # Only at the start of a word, which spares ordinary text the wait.
        self._suspect = re.compile(rf"(?<![A-Za-z0-9]){re.escape(secret[:1])}{begun}")
        self._is_idle = not secret
        self._is_terminal = is_terminal
        self._held: list[Frame] = []
        self._texts: list[str] = []
        self._last_passed = " "

    def frames(self, frames: list[Frame]) -> list[Frame]:
        """Take in frames, and give those that are now safe to pass on."""
        if self._is_idle:
            return frames
        passed = []
        for frame in frames:
            text = prose_in(frame) or ""
            if not self._held and not self._suspect.search(self._last_passed + text, 1):
                passed.append(frame)
                self._last_passed = text[-1:] or self._last_passed
                continue
            self._held.append(frame)
            self._texts.append(text)
            if text:
                passed += self._release(self._settled())
            elif self._is_terminal(frame):
                passed += self.flush()
        return passed

    def flush(self) -> list[Frame]:
        """Whatever is still held, once no more can come."""
        return self._release(len(self._held))

    def _settled(self) -> int:
        """How many of the held frames no later text could make part of the secret."""
        texts = [self._last_passed, *self._texts]
        prose = "".join(texts)
        spans = [(*found.span(), self._whole.match(found[0])) for found in self._suspect.finditer(prose, 1)]
        return max(
            count
            for count, end in enumerate(accumulate(map(len, texts)))
            if not any(start < end and (end < stop or not is_whole) for start, stop, is_whole in spans)
        )

    def _release(self, count: int) -> list[Frame]:
        frames, texts = self._held[:count], self._texts[:count]
        del self._held[:count], self._texts[:count]
        prose = "".join(texts)
        self._last_passed = prose[-1:] or self._last_passed
        return blanked_prose(frames, texts, [found.span() for found in self._whole.finditer(prose)])
