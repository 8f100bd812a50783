"""Spaces a stream's snapshots out, so that it floods neither the kernel nor the browser."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from .loop import loop

PAINT_INTERVAL_S = 0.025  # with the trip to the browser, a token then shows within 50 ms
_REST_PER_WORK = 3  # a costly paint waits longer for the next, which keeps total time in step with size
_GLANCE_S = 0.003  # long enough to see whether more is pouring in
_BURST_EVENTS = 30


class Pacer:
    """Calls `publish` on the loop soon after `request`, but never sooner than the views can paint."""

    def __init__(self, publish: Callable[[], None]) -> None:
        self._publish = publish
        self._timer: asyncio.TimerHandle | None = None
        self._free_at = 0.0
        self._events = 0

    def request(self) -> None:
        self._events += 1
        if self._timer is None:
            self._timer = loop().call_later(max(self._free_at - time.monotonic(), _GLANCE_S), self._fire)

    def timed(self, paint: Callable[[], None]) -> None:
        """Run a paint, on any thread, and rest in proportion to what it cost."""
        cpu = time.thread_time()
        paint()
        self._free_at = max(self._free_at, time.monotonic() + _REST_PER_WORK * (time.thread_time() - cpu))

    def _fire(self, may_wait: bool = True) -> None:
        # Markers made for the start of a burst of places would be thrown away for dots.
        wait = PAINT_INTERVAL_S if self._events > _BURST_EVENTS else 0
        if may_wait and (wait := max(wait, self._free_at - time.monotonic())) > _GLANCE_S:
            self._timer = loop().call_later(wait, self._fire, False)
            return
        self._timer, self._events, self._free_at = None, 0, time.monotonic() + PAINT_INTERVAL_S
        self._publish()
