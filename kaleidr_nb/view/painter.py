"""Lets one thread at a time draw a view, without ever making the loop thread wait."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable

from ..client.loop import on_loop_thread
from ..client.visits import current_visit


class Painter:
    """`draw(afresh)` brings the widgets up to date. `afresh` says that the last paint did not finish."""

    def __init__(self, draw: Callable[[bool], None]) -> None:
        self._draw = draw
        self._changes: deque[Callable[[], object]] = deque()
        self._turn = threading.RLock()
        self._drawing = threading.Lock()  # not a flag: `with` lets go of it even on an interrupt
        self._is_whole = True
        self._visit = current_visit()

    def paint(self, change: Callable[[], object] = tuple) -> None:
        """Make a change to the view's own state, then draw.

        If another thread is drawing, the loop leaves both to it: that thread may be in a user's observer,
        making a call that only the loop can finish.
        """
        self._changes.append(change)
        if on_loop_thread():
            self._visit.send(self._catch_up)
        else:
            self._catch_up()

    def _catch_up(self) -> None:
        while self._changes and not self._visit.is_over and self._take_turn():
            pass

    def _take_turn(self) -> bool:
        if not on_loop_thread():
            with self._turn:
                return self._paint()
        if not self._turn.acquire(blocking=False):
            return False
        try:
            return self._paint()
        finally:
            self._turn.release()

    def _paint(self) -> bool:
        if self._drawing.locked():  # this thread is in an observer, and paints again when that returns
            return False
        with self._drawing:
            afresh, self._is_whole = not self._is_whole, False
            while self._changes:
                self._changes.popleft()()
            self._draw(afresh)
            self._is_whole = True
        return True
