"""All that is process-wide: the private event loop that streams run on, and the hooks that name a cell.

The kernel's own loop is never touched: `nest_asyncio.apply()` loses queued cells on ipykernel 7,
and breaks `asyncio.timeout` for the whole process on Python 3.14.

Threads meet only through `SimpleQueue`. An interrupt can leave a `Future`'s or an `Event`'s lock held,
and the loop would then wait on it for ever.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar

import nest_asyncio

T = TypeVar("T")
Errands = SimpleQueue[Callable[[], None] | None]

_CLEANUP_S = 5.0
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
            fresh = _Loop()
            nest_asyncio._patch_loop(fresh)  # so that an event callback can make a blocking call
            _thread = threading.Thread(target=fresh.run_forever, name="kaleidr-nb", daemon=True)
            _thread.start()
            _loop = fresh  # last, so that an interrupt cannot leave a loop that nothing runs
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


class Job(Generic[T]):
    """A coroutine started on the loop. Whoever stops waiting for it cancels it.

    That is what closes the connection, and so ends the bill, on a kernel interrupt.
    """

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self._task: asyncio.Task[T]
        self._is_cancelled = False
        loop().call_soon_threadsafe(self._start, work)

    def _start(self, work: Coroutine[Any, Any, T]) -> None:
        self._task = loop().create_task(work)

    def cancel(self) -> None:
        loop().call_soon_threadsafe(self._cancel_once)

    def _cancel_once(self) -> None:
        if not self._is_cancelled:  # a second cancellation would cut the clean-up short
            self._is_cancelled = True
            loop().call_soon(self._cancel_now)  # after its first step, so that its `finally` blocks run

    def _cancel_now(self) -> None:
        if self._task.cancel():  # anyio can swallow one that lands just as a connection is made
            loop().call_later(_RECANCEL_S, self._cancel_now)
        if inner := _nested.get(self._task):
            inner.cancel()

    def when_done(self, callback: Callable[[], object]) -> None:
        """Have the loop call it once the job has ended, however that was."""
        loop().call_soon_threadsafe(lambda: self._task.add_done_callback(lambda _: callback()))

    def stop(self) -> None:
        """Cancel, and wait for the clean-up unless this thread is the one that must run it."""
        self.cancel()
        if not on_loop_thread():
            inbox: Errands = SimpleQueue()
            self.when_done(lambda: inbox.put(None))
            with suppress(Empty):
                inbox.get(timeout=_CLEANUP_S)

    def wait(self, errands: Errands | None = None, cancel: bool = True) -> T:
        """Block for the result, meanwhile running on this thread whatever is put in `errands`.

        With `cancel` false an interrupt leaves the job running, and it can be waited for again.
        """
        if on_loop_thread():
            return self._wait_nested()
        inbox: Errands = errands or SimpleQueue()
        try:
            self.when_done(lambda: inbox.put(None))
            while True:
                with suppress(Empty):
                    if (errand := inbox.get(timeout=_POLL_S)) is None:
                        return self._task.result()
                    errand()
        except BaseException:
            if cancel:
                self.stop()
            raise

    def _wait_nested(self) -> T:
        outer = asyncio.current_task()
        _nested[outer] = self
        done = loop().create_future()
        self.when_done(lambda: done.set_result(None))
        try:
            with _current_task_set_aside():
                loop().run_until_complete(done)
            return self._task.result()
        finally:
            _nested.pop(outer, None)

    async def wait_async(self) -> T:
        theirs, done = asyncio.get_running_loop(), asyncio.Event()
        try:
            self.when_done(lambda: theirs.is_closed() or theirs.call_soon_threadsafe(done.set))
            await done.wait()
        except BaseException:
            self.stop()
            raise
        return self._task.result()


class CellRun(NamedTuple):
    """One run of a notebook cell."""

    cell: str
    run: object


class _CellWatcher:
    def __init__(self) -> None:
        self.shell: Any = None
        self.running: CellRun | None = None

    def started(self, info: object = None) -> None:
        sent = getattr(self.shell, "parent_header", {}).get("metadata", {})
        cell = getattr(info, "cell_id", None) or sent.get("cellId") or sent.get("colab", {}).get("cell_id")
        self.running = CellRun(cell, object()) if cell else None

    def finished(self, _: object) -> None:
        self.running = None


_cells = _CellWatcher()


def watch_cells() -> None:
    """From now on, `running_cell` knows which cell is running."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and shell is not _cells.shell:
        _cells.shell = shell
        _cells.started()
        shell.events.register("pre_run_cell", _cells.started)
        shell.events.register("post_run_cell", _cells.finished)


def running_cell() -> CellRun | None:
    return None if on_loop_thread() else _cells.running
