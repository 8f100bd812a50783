"""Keeps a map under the rate at which a Jupyter server drops messages: 3,000 in any three seconds."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Callable

from ..client.loop import Job

WINDOW_S = 3.0
MOST_MESSAGES = 2200  # the rest is left for the transcript, and for the paint that goes over


class Allowance:
    """Counts a map's messages. When they are too many, `paint` is called once there is room again."""

    def __init__(self, paint: Callable[..., None]) -> None:
        self._paint = paint
        self._recent: deque[tuple[float, int]] = deque()
        self._spent = 0
        self._later: Job[None] | None = None

    def spend(self, messages: int) -> None:
        if messages:
            self._recent.append((time.monotonic(), messages))
            self._spent += messages

    def has_room(self) -> bool:
        while self._recent and self._recent[0][0] < time.monotonic() - WINDOW_S:
            self._spent -= self._recent.popleft()[1]
        if self._spent >= MOST_MESSAGES and self._later is None:
            self._later = Job(self._paint_in(self._recent[0][0] + WINDOW_S - time.monotonic()))
        return self._spent < MOST_MESSAGES

    def close(self) -> None:
        if self._later:
            self._later.cancel()

    async def _paint_in(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._paint(lambda: setattr(self, "_later", None))
