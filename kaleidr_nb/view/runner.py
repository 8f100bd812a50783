"""Runs a widget's turns on the loop, and has them painted as they stream."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from queue import SimpleQueue

from ..client.conversation import Conversation, Turn
from ..client.loop import Job, SharedLock, on_loop_thread
from ..errors import UsageError
from ..protocol.sse import LARGE_FRAME
from ..protocol.wire import Event
from .callbacks import Callback, call_back
from .pacer import Pacer, Paint


class Runner:
    def __init__(
        self, conversation: Conversation, lock: SharedLock, paint: Callable[[Turn | None], None]
    ) -> None:
        self._conversation = conversation
        self._lock = lock
        self._paint = paint
        self.callbacks: list[Callback] = []

    def start(self, turn: Turn, refresh: bool = False) -> Job[None]:
        """Call it with the lock held."""
        self._conversation.add(turn)
        job = turn.job = Job(self._run(turn, refresh))
        self._paint(None)
        return job

    def run_blocking(self, make_turn: Callable[[], Turn], refresh: bool = False) -> Turn:
        refuse_in_callback()
        turn = None
        try:
            with self._lock:
                turn = make_turn()
                turn.errands = SimpleQueue()
                job = self.start(turn, refresh)
            job.wait(turn.errands)
            return turn
        finally:
            if turn:
                stop([turn])  # an interrupt may come before the wait has begun
                turn.errands = None
                self._paint(None)

    async def _run(self, turn: Turn, refresh: bool) -> None:
        def prepare() -> Paint:
            turn.snapshot = turn.answer
            return partial(self._paint, turn)

        def dispatch(paint: Paint) -> None:
            if errands := turn.errands:
                errands.put(paint)  # Colab is reported to drop updates from other threads
            else:
                paint()

        def on_event(event: Event) -> Awaitable[None] | None:
            if self.callbacks and not turn.is_aside:
                pacer.request()
                return call_back(self.callbacks, event, turn)
            assert turn.call is not None
            is_large = len(turn.call.reader.capture.frames[-1][1]) > LARGE_FRAME
            return pacer.at_once() if is_large and not turn.call.reader.fold.ended else pacer.gather()

        pacer = Pacer(prepare, dispatch)
        try:
            await self._conversation.run(turn, refresh, lambda: dispatch(prepare()), on_event)
        except asyncio.CancelledError:
            turn.was_stopped = True  # Stop is an ordinary end: whoever waits gets the partial answer
        finally:
            pacer.cancel()
            with self._lock:
                turn.job = None
            if turn.errands is None:
                self._paint(None)


def refuse_in_callback() -> None:
    if on_loop_thread():
        raise UsageError("The widget cannot wait for its turn inside an event callback.", "Use submit there.")


def cancel(turns: list[Turn]) -> list[Job[None]]:
    """Newest first, or a waiting question could start as the running one stops."""
    jobs = [job for turn in reversed(turns) if (job := turn.job)]
    for job in jobs:
        job.cancel()
    return jobs


def stop(turns: list[Turn]) -> None:
    """Cancel, and wait for the connections to close."""
    for job in cancel(turns):
        job.stop()
