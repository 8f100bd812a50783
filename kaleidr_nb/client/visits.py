"""Keeps the visitors of a web app apart, since the loop thread streams for all of them.

A framework is used only if the app has imported it.
"""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any


class Visit:
    """Whom a conversation or a view was made for. This one is a notebook's, which has one user."""

    @property
    def is_over(self) -> bool:
        """Whether the widgets are still open, though nothing can be sent to them any more."""
        return False

    def when_over(self, callback: Callable[[], object]) -> None:
        """Call it at that point. A host that closes its widgets itself never gets there."""

    def entered(self) -> AbstractContextManager[object]:
        """Within it, what the loop thread does is this visitor's."""
        return nullcontext()

    def send(self, paint: Callable[[], None]) -> None:
        """Have a paint run, now or soon, where its messages reach this visitor. The loop calls it."""
        with self.entered():
            paint()


class _SolaraVisit(Visit):
    """Solara gives a thread to the visitor who started it, who would then get everyone's pins."""

    def __init__(self, context: AbstractContextManager[object]) -> None:
        self._context = context

    def entered(self) -> AbstractContextManager[object]:
        return self._context


class _PanelVisit(Visit):
    """Panel opens a widget through state that all visitors share, which is safe only on its own thread."""

    def __init__(self, document: Any) -> None:
        self._document = document

    @property
    def is_over(self) -> bool:
        return self._document.session_context is None

    def when_over(self, callback: Callable[[], object]) -> None:
        self._document.on_session_destroyed(lambda _: callback())

    def send(self, paint: Callable[[], None]) -> None:
        if not self.is_over:
            self._document.add_next_tick_callback(paint)


class _ShinyVisit(Visit):
    """Shiny sends a widget's messages only when it flushes, on its own thread."""

    def __init__(self, shiny: Any, session: Any) -> None:
        self._shiny, self._session, self._loop = shiny, session, asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()

    def send(self, paint: Callable[[], None]) -> None:
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._start, paint)

    def _start(self, paint: Callable[[], None]) -> None:
        task = self._loop.create_task(self._paint_and_flush(paint))
        self._tasks.add(task)  # an event loop holds its tasks only weakly
        task.add_done_callback(self._tasks.discard)

    async def _paint_and_flush(self, paint: Callable[[], None]) -> None:
        reactive = self._shiny.reactive
        async with reactive.lock():
            with self._shiny.session.session_context(self._session), reactive.isolate():
                paint()
            await reactive.flush()


def current_visit() -> Visit:
    """The visit that the calling code is serving."""
    if (solara := sys.modules.get("solara.server.kernel_context")) and solara.has_current_context():
        return _SolaraVisit(solara.get_current_context())
    if "panel.io.state" in sys.modules:  # an app may have a module of its own named panel
        document = sys.modules["panel"].state.curdoc
        if document and document.session_context:
            return _PanelVisit(document)
    shiny = sys.modules["shiny"] if "shiny.session" in sys.modules else None
    if shiny and (session := shiny.session.get_current_session()) and not session.is_stub_session():
        with suppress(RuntimeError):  # a worker thread has no event loop, and makes no widgets
            return _ShinyVisit(shiny, session)
    return Visit()
