"""The turns of a conversation: their order, their history, and their running one at a time."""

from __future__ import annotations

import asyncio
import copy
import itertools
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..answers.answer import Answer
from ..answers.reader import answer_of
from ..errors import KaleidrError
from ..protocol.capture import STOPPED, Capture
from ..protocol.wire import Event
from .base import BaseClient
from .call import Call, new_capture
from .cells import CellRun
from .loop import Errands, Job, on_loop_thread

_ids = itertools.count()


@dataclass(eq=False, repr=False)
class Turn:
    snapshot: Answer
    """The answer as of the last paint, which any thread may read."""
    begin: Callable[[Turn, bool], Call[Answer]] | None = None
    """Makes its call; the flag asks to bypass the cache. None for an answer that is only shown."""
    client: BaseClient | None = None
    previous: Turn | None = None
    is_history: bool = False
    is_aside: bool = False
    is_replay: bool = False
    was_stopped: bool = False
    rank: int = 0
    """Its place in the history's order. A cell keeps the rank of its first turn ever."""
    fields: dict[str, Any] = field(default_factory=dict)
    step: object = field(default_factory=object)
    """Shared by the answers of a batch."""
    color: str | None = None
    picked: dict[int, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    call: Call[Answer] | None = None
    job: Job[None] | None = None
    errands: Errands | None = None
    """Set while a cell blocks on the turn: that cell's thread then does the painting."""
    id: int = field(default_factory=lambda: next(_ids))

    @classmethod
    def pending(
        cls, question: str | None, begin: Callable[[Turn, bool], Call[Answer]], **fields: Any
    ) -> Turn:
        return cls(Answer(capture=new_capture("control", question)), begin, **fields)

    @classmethod
    def replaying(cls, capture: Capture, speed: float | None, client: BaseClient | None) -> Turn:
        return cls.pending(
            capture.question, lambda *_: Call.replaying(capture, speed), client=client, is_replay=True
        )

    @property
    def is_billed(self) -> bool:
        """Whether beginning it makes a request."""
        return self.begin is not None and not self.is_replay

    def result(self) -> Answer:
        return self.call.result() if self.call else self.snapshot

    @property
    def answer(self) -> Answer:
        return self.call.answer if self.call and on_loop_thread() else self.snapshot

    @property
    def is_open(self) -> bool:
        """Still connected or queued. That outlasts `end`, since `quota` follows it."""
        return self.job is not None

    def lineage(self) -> Iterator[Turn]:
        """This turn and those that it follows, newest first."""
        turn: Turn | None = self
        while turn:
            yield turn
            turn = turn.previous


class Conversation:
    def __init__(self) -> None:
        self.turns: list[Turn] = []
        self.described: dict[tuple[str, float], Turn] = {}
        """The summary of each place, by name and latitude, so that none is billed twice."""
        self._head: Turn | None = None
        self._cells: dict[str, tuple[object, int]] = {}  # each one's latest run, and its rank
        self._one_at_a_time = asyncio.Lock()
        self._before_clear: Conversation | None = None

    def add(self, *turns: Turn) -> None:
        self.turns += turns
        self._before_clear = None

    def question(
        self, client: BaseClient, text: str, fields: dict[str, Any], history: bool, cell: CellRun | None
    ) -> Turn:
        def begin(turn: Turn, refresh: bool) -> Call[Answer]:
            earlier = [other.answer for other in turn.lineage() if other is not turn][::-1]
            return client._turn(text, earlier, refresh, **fields)

        turn = Turn.pending(text if isinstance(text, str) else None, begin, client=client, is_history=history)
        turn.rank, turn.fields = turn.id, fields
        if history:
            if cell:
                self._rewind_if_run_again(cell, turn)
            turn.previous, self._head = self._head, turn
        return turn

    def again(self, old: Turn) -> Turn:
        """The same question in the same context, taking the old turn's place in the history."""
        assert old.begin is not None
        kept = {
            key: getattr(old, key)
            for key in ("client", "previous", "is_history", "is_aside", "rank", "fields")
        }
        turn = Turn.pending(old.snapshot.question, old.begin, **kept)
        if old.is_history:
            self._head = turn
        return turn

    def in_history(self) -> set[Turn]:
        return set(self._head.lineage()) if self._head else set()

    def clear(self, undoable: bool = False) -> None:
        if not undoable:
            self._before_clear = None
        elif self.turns:  # a double click must not replace it with the empty one
            self._before_clear = copy.copy(self)
        self.turns, self.described, self._head, self._cells = [], {}, None, {}

    @property
    def can_undo_clear(self) -> bool:
        return self._before_clear is not None

    def undo_clear(self) -> None:
        if self._before_clear:
            vars(self).update(vars(self._before_clear))

    def _rewind_if_run_again(self, cell: CellRun, turn: Turn) -> None:
        run, turn.rank = self._cells.get(cell.cell, (cell.run, turn.rank))
        self._cells[cell.cell] = (cell.run, turn.rank)
        if run is not cell.run and self._head:
            for later in list(self._head.lineage()):
                if later.rank >= turn.rank:
                    self._head = later.previous

    async def run(
        self,
        turn: Turn,
        refresh: bool,
        on_start: Callable[[], None],
        on_event: Callable[[Event], Awaitable[None] | None],
    ) -> None:
        assert turn.begin is not None
        try:
            async with asyncio.Lock() if turn.is_aside else self._one_at_a_time:
                try:
                    turn.call = turn.begin(turn, refresh)
                except KaleidrError as error:
                    turn.call = Call.refused(turn.snapshot.question, error)
                on_start()
                await turn.call.run(on_event)
        finally:
            turn.snapshot = turn.call.answer if turn.call else _never_sent(turn.snapshot.capture)


def _never_sent(capture: Capture) -> Answer:
    capture.outcome = STOPPED
    return answer_of(capture)
