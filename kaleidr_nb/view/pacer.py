"""Spaces paints out, so that a fast stream floods neither the kernel nor the browser."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

Paint = Callable[[], None]

FRAME_S = 0.06  # text is then on screen within 100 ms; each paint costs the kernel 3 ms
_REST_PER_WORK = 3  # a costly paint waits longer for the next, which keeps total time in step with size
_READ_AHEAD_S = 0.002
_BURST_S = 0.004  # long enough to see whether more is pouring in
_BURST_EVENTS = 10
_WAITED_S = 0.001  # a longer gap between two events means that the reader had caught up
_STEADY_EVENTS = range(4, 40)  # in a frame: fewer need no gathering, and more is a backlog to clear


class Pacer:
    """Lives on the loop. `prepare` runs there and returns the paint; `dispatch` chooses its thread."""

    def __init__(self, prepare: Callable[[], Paint], dispatch: Callable[[Paint], None]) -> None:
        self._prepare = prepare
        self._dispatch = dispatch
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._next_at = 0.0
        self._painting = self._has_waited = False
        self._events = self._events_last_frame = 0
        self._last_event_at = 0.0

    def request(self) -> None:
        if self._timer is None:
            self._timer = self._loop.call_at(max(self._next_at, self._loop.time() + _BURST_S), self._fire)

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()

    def gather(self) -> Awaitable[None] | None:
        """Request a paint. A reader that has caught up gets a rest until just before it.

        Waking for each token costs more CPU than all the painting, and shows nothing sooner.
        """
        self.request()
        self._events += 1
        now, before = self._loop.time(), self._last_event_at
        self._last_event_at = now
        if now - before > _WAITED_S and self._events_last_frame in _STEADY_EVENTS:
            rest = min(self._next_at - now, FRAME_S) - _READ_AHEAD_S
            if rest > _READ_AHEAD_S:
                return self._rest(rest)
        return None

    async def at_once(self) -> None:
        """Paint before reading on. For a large frame, whose repeat in `end` would hold the paint up."""
        painted = asyncio.Event()
        self._paint(lambda: self._loop.call_soon_threadsafe(painted.set))
        await painted.wait()

    async def _rest(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        self._last_event_at = self._loop.time()

    def _fire(self) -> None:
        self._timer = None
        now = self._loop.time()
        if self._painting:
            self._next_at = now + FRAME_S / 4
        elif not self._has_waited and self._events > self._events_last_frame + _BURST_EVENTS:
            # Markers made for the start of a burst of places would be thrown away for dots.
            self._has_waited, self._next_at = True, now + FRAME_S / 2
        if self._next_at > now + _WAITED_S:
            self.request()
        else:
            self._paint()

    def _paint(self, then: Callable[[], object] = tuple) -> None:
        self._painting, self._next_at = True, self._loop.time() + FRAME_S
        self._events, self._events_last_frame = 0, self._events
        self._has_waited = False
        paint = self._prepare()

        def timed() -> None:
            cpu = time.thread_time()
            try:
                paint()
            finally:
                rest = _REST_PER_WORK * (time.thread_time() - cpu)
                self._next_at = max(self._next_at, self._loop.time() + rest)
                self._painting = False
                then()

        self._dispatch(timed)
