"""The private event loop that all streaming runs on, and the ways to wait for it.

The kernel's own loop is never touched: `nest_asyncio.apply()` loses queued cells on ipykernel 7,
and breaks `asyncio.timeout` for the whole process on Python 3.14.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")
Errands = SimpleQueue[Callable[[], None] | None]

_CLEANUP_S = 5.0
_LOCK_PATIENCE_S = 0.02
_RECANCEL_S = 0.5
_POLL_S = 0.2  # an endless wait cannot be interrupted on Windows


class _Loop(asyncio.SelectorEventLoop):
    """nest-asyncio patches a loop's class, so ours has a class to itself."""


_loop: _Loop | None = None
_thread: threading.Thread | None = None
_starting = threading.Lock()
_nested: dict[asyncio.Task[Any] | None, Job[Any]] = {}


def _forget_loop() -> None:
    global _loop, _thread, _starting
    _loop, _thread, _starting = None, None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_loop)  # a forked child has no threads


def loop() -> asyncio.AbstractEventLoop:
    global _loop, _thread
    with _starting:
        if _loop is None:
            import nest_asyncio

            _loop = _Loop()
            nest_asyncio._patch_loop(_loop)  # so that an event callback can make a blocking call
            _thread = threading.Thread(target=_loop.run_forever, name="kaleidr-nb", daemon=True)
            _thread.start()
        return _loop


def on_loop_thread() -> bool:
    return threading.current_thread() is _thread


@contextmanager
def _current_task_set_aside() -> Iterator[None]:
    """From 3.14 the running task is kept where nest-asyncio cannot clear it."""
    if sys.version_info < (3, 14):
        yield
        return
    swap = asyncio.tasks._swap_current_task  # type: ignore[attr-defined,unused-ignore]
    task = swap(loop(), None)
    try:
        yield
    finally:
        swap(loop(), task)


def _run_nested(work: Awaitable[T]) -> T:
    with _current_task_set_aside():
        return loop().run_until_complete(work)


class SharedLock:
    """A re-entrant lock that never holds the loop up.

    Its holder may be in a user's observer, making a blocking call that only the loop can finish.
    """

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._depth = threading.local()

    @property
    def held_here(self) -> bool:
        return bool(getattr(self._depth, "value", 0))

    def __enter__(self) -> None:
        while not self._lock.acquire(timeout=_LOCK_PATIENCE_S):
            if on_loop_thread():
                _run_nested(asyncio.sleep(_LOCK_PATIENCE_S))
        self._depth.value = getattr(self._depth, "value", 0) + 1

    def __exit__(self, *_: object) -> None:
        self._depth.value -= 1
        self._lock.release()


class Job(Generic[T]):
    """A coroutine started on the loop. Whoever stops waiting for it cancels it.

    That is what closes the connection, and so ends the bill, on a kernel interrupt.
    """

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self._done: Future[asyncio.Task[T]] = Future()
        self._done.set_running_or_notify_cancel()
        self._task: asyncio.Task[T]
        self.cancelled = False
        loop().call_soon_threadsafe(self._start, work)

    def _start(self, work: Coroutine[Any, Any, T]) -> None:
        self._task = loop().create_task(work)
        self._task.add_done_callback(self._done.set_result)

    def cancel(self) -> None:
        if not self.cancelled:  # a second cancellation would cut the clean-up short
            self.cancelled = True
            # Two hops, so that the coroutine has started and its `finally` blocks run.
            loop().call_soon_threadsafe(loop().call_soon, self._cancel_now)

    def _cancel_now(self) -> None:
        if self._task.cancel():  # anyio can swallow one that lands just as a connection is made
            loop().call_later(_RECANCEL_S, self._cancel_now)
        if inner := _nested.get(self._task):
            inner.cancel()

    def when_done(self, callback: Callable[[], None]) -> None:
        self._done.add_done_callback(lambda _: callback())

    def stop(self) -> None:
        """Cancel, and wait for the clean-up unless this thread is the one that must run it."""
        self.cancel()
        if not on_loop_thread():
            with suppress(TimeoutError):
                self._done.result(_CLEANUP_S)

    def wait(self, errands: Errands | None = None) -> T:
        """Block for the result, meanwhile running on this thread whatever is put in `errands`."""
        if on_loop_thread():
            return self._wait_nested()
        inbox: Errands = errands or SimpleQueue()
        self.when_done(lambda: inbox.put(None))
        try:
            while True:
                with suppress(Empty):
                    if (errand := inbox.get(timeout=_POLL_S)) is None:
                        return self._task.result()
                    errand()
        except BaseException:
            self.stop()
            raise

    def _wait_nested(self) -> T:
        outer = asyncio.current_task()
        _nested[outer] = self
        try:
            return _run_nested(asyncio.wrap_future(self._done, loop=loop())).result()
        finally:
            _nested.pop(outer, None)

    async def wait_async(self) -> T:
        try:
            return (await asyncio.wrap_future(self._done)).result()
        except BaseException:
            self.stop()
            raise
