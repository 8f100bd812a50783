"""Spaces paints out, so that a fast stream floods neither the kernel nor the browser."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

FRAME_S = 1 / 20
_READ_AHEAD_S = 0.004
_STEADY_EVENTS = range(4, 40)  # in a frame: fewer need no gathering, and more is a backlog to clear
_REST_PER_WORK = 3  # a costly paint waits longer for the next, which keeps total time in step with size


class Pacer:
    """Lives on the loop. `prepare` runs there and returns the paint; `dispatch` chooses its thread."""

    def __init__(
        self, prepare: Callable[[], Callable[[], None]], dispatch: Callable[[Callable[[], None]], None]
    ) -> None:
        self._prepare = prepare
        self._dispatch = dispatch
        self._timer: asyncio.TimerHandle | None = None
        self._next_at = 0.0
        self._painting = False
        self._events = self._events_last_frame = 0
        self._last_request = 0.0

    def gather(self) -> Awaitable[None] | None:
        """Request a paint. Once the reader has caught up, it gets a rest until just before that paint.

        Waking for each token costs more CPU than all the painting, and shows nothing sooner.
        """
        now, before = time.monotonic(), self._last_request
        self.request()
        self._last_request = now
        rest = min(self._next_at - now, FRAME_S) - _READ_AHEAD_S
        had_to_wait = now - before > 0.001
        if had_to_wait and rest > _READ_AHEAD_S and self._events_last_frame in _STEADY_EVENTS:
            return self._rest(rest)
        return None

    async def _rest(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._last_request = time.monotonic()

    def request(self) -> None:
        self._events += 1
        if self._timer is None:
            wait = max(self._next_at - time.monotonic(), 0)
            self._timer = asyncio.get_running_loop().call_later(wait, self._fire)

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _fire(self) -> None:
        self._timer = None
        began = time.monotonic()
        if self._painting:
            self._next_at = began + FRAME_S / 4
        if self._next_at > began + 0.001:
            self.request()
            return
        self._painting, self._next_at = True, began + FRAME_S
        self._events, self._events_last_frame = 0, self._events
        paint = self._prepare()

        def timed() -> None:
            cpu = time.thread_time()
            try:
                paint()
            finally:
                self._next_at = max(
                    self._next_at, time.monotonic() + _REST_PER_WORK * (time.thread_time() - cpu)
                )
                self._painting = False

        self._dispatch(timed)
