"""The one owner of a conversation's state.

1. A `Turn` is immutable, and only a `Keeper` replaces one. It does so on the loop thread alone: other
   threads send it commands through `command`, and read `snapshot`, which is immutable too.
2. Questions run one at a time, in order; summaries run beside them. A turn's place in the history is
   settled when it starts, so it follows whatever had completed by then.
3. Every open turn ends in `_end`, whether it completed, failed, was stopped or never started. The journal
   has it before anyone is told. A question that the journal can answer never becomes a turn.
4. After each change the watchers are called, to draw the newest snapshot. That happens on a thread that is
   blocked in a command if there is one, since Colab is reported to drop updates from other threads, and
   otherwise on the loop. The loop never waits for another thread.
"""

from __future__ import annotations

import asyncio
import inspect
import secrets
import traceback
import warnings
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from typing import Any, TypeVar

from ..answers.answer import Answer
from ..answers.reader import answer_of
from ..answers.turn import Snapshot, Turn, twins_of
from ..errors import KaleidrError, UsageError
from ..protocol.capture import STOPPED, Capture
from ..protocol.wire import Event
from . import history
from .base import BaseClient
from .call import Call, new_capture
from .journal import Journal
from .loop import CellRun, Errands, Job, on_loop_thread
from .pacing import Pacer
from .rerun import Rerun, digest
from .visits import current_visit

T = TypeVar("T")
Callback = Callable[[Any], object]


def new_turn(question: object, dialect: str = "control", **facts: Any) -> Turn:
    """A turn that has not been sent. Its id is random, since two processes may share a journal."""
    capture = new_capture(dialect, question if isinstance(question, str) else None)
    return Turn(Answer(capture=capture), str(secrets.randbits(52)), **facts)


@dataclass(eq=False)
class Request:
    """A turn from when it is asked for until it ends."""

    turn: Turn
    begin: Callable[[Sequence[Answer]], Call[Answer]]
    """Makes its call, given the answers that it follows."""
    cell_run: CellRun | None = None
    may_reuse: Callable[[Turn], bool] | None = None
    """Which saved turns could answer it. None for what a person types or clicks, which is always new."""
    refresh: bool = False
    is_reused: bool = False
    is_blocking: bool = False
    was_stopped: bool = False
    call: Call[Answer] | None = None
    job: Job[None] | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)

    def result(self) -> Answer:
        """The answer, or the exception for its failure. Stop is an ordinary end."""
        return self.call.result() if self.call else self.turn.answer


class Keeper:
    def __init__(self, client: BaseClient, journal: Journal | None) -> None:
        self.client = client
        self.callbacks: list[Callback] = []
        self.watchers: list[Callable[[], None]] = []
        self.is_closed = False
        self._journal = journal
        self._turns = (
            {t.id: t for t in journal.turns.values() if t.id not in journal.cleared} if journal else {}
        )
        self._focus: list[tuple[str, str | None]] = []
        self._rerun = Rerun(client)
        self._cleared: dict[str, Turn] = {}
        self._open: dict[str, Request] = {}
        self._cell_runs: dict[str, CellRun | None] = {}
        self._blocked: list[Errands] = []
        self._visit = current_visit()
        self._pacer = Pacer(self._publish)
        self._snapshot = self._take_snapshot()

    # From any thread.

    @property
    def snapshot(self) -> Snapshot:
        """The newest one. An event callback sees the state after its own event."""
        return self._take_snapshot() if on_loop_thread() else self._snapshot

    def command(self, change: Callable[[], T]) -> T:
        """Run one of the methods below on the loop, and return when the watchers have drawn its result."""

        async def work() -> T:
            return change()

        return change() if on_loop_thread() else self.block_on(work())

    def block_on(self, work: Coroutine[Any, Any, T]) -> T:
        errands: Errands = SimpleQueue()
        try:
            self._blocked = [*self._blocked, errands]
            return Job(work).wait(errands)
        finally:
            self._blocked = [other for other in self._blocked if other is not errands]
            self._tell_watchers()

    def refuse_if_closed(self) -> None:
        if self.is_closed:
            raise UsageError("This widget is closed.", "Make a new one.")

    def _tell_watchers(self) -> None:
        for watcher in self.watchers:
            self._pacer.timed(watcher)

    # On the loop thread only.

    async def run(self, request: Request) -> Request:
        """Add a turn and wait for its end. Cancelling this stops it."""
        self.add(request)
        try:
            await request.ended.wait()
        finally:
            self._stop(request)
            await request.ended.wait()
        return request

    def add(self, request: Request) -> Request:
        self.refuse_if_closed()
        self._cleared = {}
        self._turns[request.turn.id], self._open[request.turn.id] = request.turn, request
        self._rerun.met.append(request.turn.id)
        if not request.turn.is_summary:
            self._focus = []
        if self._journal and request.turn.is_asked:
            self._journal.reserve(request.turn)
        self._advance()
        return request

    def show(self, turns: Sequence[Turn]) -> None:
        """Put these last on the map. An answer that is in the transcript already is not listed twice."""
        self.refuse_if_closed()
        self._cleared, self._focus = {}, []
        for turn, twin in zip(turns, twins_of(turns, list(self._turns.values())), strict=True):
            if twin and (twin.is_asked or twin.id in self._open):
                self._focus.append((twin.id, turn.batch))
                continue
            self._turns.pop(twin.id if twin else "", None)
            self._turns[turn.id] = turn
            self._rerun.met.append(turn.id)
            self._focus.append((turn.id, turn.batch))
        self._publish()

    def pick(self, turn: Turn, route: int, way: int) -> None:
        turn = self._change(turn.id, picked={**turn.picked, route: way})
        if self._journal:
            self._journal.set_picked(turn)
        self._publish()

    def stop(self) -> list[Request]:
        """Stop every open turn. Newest first, or a waiting one would start as the running one ends."""
        stopped = list(self._open.values())[::-1]
        for request in stopped:
            self._stop(request)
        return stopped

    def clear(self, can_undo: bool) -> list[Request]:
        stopped = self.stop()
        if self._journal:
            self._journal.set_cleared(self._turns, True)
        if self._turns or not can_undo:  # a double click must not leave nothing to undo
            self._cleared, self._turns = self._turns if can_undo else {}, {}
        self._rerun = Rerun(self.client)
        self._cell_runs = self._cell_runs if self._journal else {}
        self._publish()
        return stopped

    def undo_clear(self) -> None:
        if self._journal:
            self._journal.set_cleared(self._cleared, False)
        self._turns, self._cleared = self._cleared | self._turns, {}
        self._publish()

    def _stop(self, request: Request) -> None:
        if request.turn.id not in self._open:
            return
        request.was_stopped = True
        if request.job:
            request.job.cancel()
        else:
            self._place(request)
            self._end(request)

    def _advance(self) -> None:
        """Start the first question and every summary, unless they have started."""
        requests = list(self._open.values())
        first = next((request for request in requests if not request.turn.is_summary), None)
        for request in requests:
            if request.job is None and (request is first or request.turn.is_summary):
                if self._journal and request.may_reuse:
                    self._look_up(request, self._journal)
                request.job = Job(self._stream(request))
                request.job.when_done(lambda ended=request: self._end(ended))  # type: ignore[misc]
        self._publish()

    def _look_up(self, request: Request, journal: Journal) -> None:
        """Have the journal answer a request if it can; with `refresh`, ask that turn again in its place."""
        turn, run, rerun = request.turn, request.cell_run, self._rerun
        if turn.role == "follow-up":
            rerun.trail = digest(rerun.trail, turn.request)
            turn = self._change(turn.id, trail=rerun.trail)
        sent = self._sent()
        saved = rerun.match(
            turn,
            run,
            filter(request.may_reuse, journal.turns.values()),
            sent,
            self._parent_for(request),
            self._cell_runs,
        )
        if not saved:
            return
        # One that was cleared or left out of the history comes back last, for what follows to go on from.
        is_current = saved.id in (sent if turn.role == "follow-up" else self._turns)
        line = [] if is_current else history.lineage(list(journal.turns.values()), saved.id)
        for back in (earlier for earlier in line if earlier.id not in self._turns or earlier is saved):
            journal.set_cleared([back.id], False, move_to_end=True)
            self._turns[back.id] = self._turns.pop(back.id, back)
        del self._turns[turn.id]
        if request.refresh:
            self._turns[turn.id] = self._change(turn.id, parent=saved.parent, replaces=saved.id)
            journal.reserve(turn)
            return
        self._cell_runs[saved.id] = run
        if saved.id not in rerun.met:
            self._move_shown_before(saved.id)
        rerun.met = [saved.id if key == turn.id else key for key in rerun.met]
        self._change(saved.id, fields=turn.fields)  # the journal keeps no lead, and a choice needs it
        if turn.role == "follow-up":
            rerun.trail, rerun.last = saved.trail or rerun.trail, saved.id
        request.is_reused, request.call = True, Call.replaying(replace(saved.answer.capture, origin="cache"))
        request.call.on_close.append(self.client._meter.count)

    def _move_shown_before(self, key: str) -> None:
        """The journal's turns are there from the start, but what the code has shown so far came first."""
        turns = list(self._turns.values())
        later = turns[list(self._turns).index(key) :]
        for turn in later:
            if turn.is_asked:
                self._turns[turn.id] = self._turns.pop(turn.id)

    def _parent_for(self, request: Request) -> str | None:
        this_run = {key for key, run in self._cell_runs.items() if run is request.cell_run}
        met = self._rerun.met if request.may_reuse else []  # a click follows what is on the screen
        return history.parent_of(request.turn, list(self._turns.values()), self._head(), this_run, met)

    def _place(self, request: Request) -> list[Answer]:
        """Settle what a turn follows. Returns the answers to send before it."""
        turns, turn = list(self._turns.values()), request.turn
        self._cell_runs[turn.id] = request.cell_run
        if turn.role == "follow-up" and not turn.replaces:
            turn = self._change(turn.id, parent=self._parent_for(request))
        line = [*history.lineage(turns, turn.parent), turn]
        return [t.answer for t in (history.sent_before(line) if self.client._sends_history else line[:-1])]

    async def _stream(self, request: Request) -> None:
        def on_event(event: Event) -> Awaitable[None] | None:
            self._pacer.request()
            return self._call_back(event, request) if self.callbacks and not request.turn.is_summary else None

        if request.was_stopped:
            return
        try:
            if not request.is_reused:
                earlier = self._place(request)
                if self._journal and request.turn.is_asked:
                    self._journal.flush()  # an answer that could not be saved is not paid for
                request.call = request.begin(earlier)
        except Exception as error:
            unsent = request.turn.answer.capture
            request.call = Call.refused(unsent.question, error)
            request.call.reader.capture.dialect = unsent.dialect
            request.call.reader.capture.leads = unsent.leads
        assert request.call
        await request.call.run(on_event)

    async def _call_back(self, event: Event, request: Request) -> None:
        """A callback's exception is shown under the answer and printed, once, and the stream goes on."""
        for callback in self.callbacks:
            try:
                with self._visit.entered():
                    result = callback(event)
                if inspect.isawaitable(result):
                    await result
            except (Exception, SystemExit) as fault:  # SystemExit would end the loop for every widget
                name = getattr(callback, "__name__", type(callback).__name__)
                lead = f"The callback {name} raised {type(fault).__name__}"
                if not any(note.startswith(lead) for note in request.turn.notes):
                    self._change(request.turn.id, notes=(*request.turn.notes, f"{lead}: {fault}"))
                    traceback.print_exception(fault)
        await asyncio.sleep(0)  # lets a paint or a Stop in between two events

    def _end(self, request: Request) -> None:
        answer = request.call.answer if request.call else _never_sent(request.turn.answer.capture)
        turn = self._change(request.turn.id, answer=answer)
        goes_on = turn.role == "follow-up" and answer.status == "complete" and not request.is_reused
        if goes_on and (request.may_reuse or (turn.replaces and turn.replaces == self._rerun.last)):
            self._rerun.last = turn.id
        if self._journal and turn.is_asked and not request.is_reused:
            self._save(turn, self._journal)
        del self._open[request.turn.id]
        request.ended.set()
        self._advance()

    def _save(self, turn: Turn, journal: Journal) -> None:
        try:
            journal.save(turn, cleared=turn.id not in self._turns)
        except KaleidrError as error:
            if turn.has_begun:  # it is paid for, so it is handed over, and saved when the file allows
                self._change(turn.id, notes=(*turn.notes, f"This turn is not saved yet. {error}"))
                with suppress(Warning):  # where warnings are errors
                    warnings.warn(f"A turn is not saved yet. {error}", stacklevel=1)

    def _change(self, key: str, **facts: Any) -> Turn:
        request = self._open.get(key)
        turn = replace(request.turn if request else self._turns[key], **facts)
        if request:
            request.turn = turn
        for turns in (self._turns, self._cleared):
            if key in turns:
                turns[key] = turn
        return turn

    def _head(self) -> str | None:
        return history.head(list(self._turns.values()), not self.client._sends_history)

    def _sent(self) -> frozenset[str]:
        return frozenset(turn.id for turn in history.lineage(list(self._turns.values()), self._head()))

    def _take_snapshot(self) -> Snapshot:
        requests = {key: request for key, request in self._open.items() if key in self._turns}
        for key, request in requests.items():
            if request.call and request.call.answer is not request.turn.answer:
                self._change(key, answer=request.call.answer)
        return Snapshot(
            tuple(self._turns.values()),
            open=list(requests),
            waiting=[key for key, request in requests.items() if request.job is None],
            history=self._sent() if self.client._sends_history else None,
            focus=self._focus,
            met=tuple(self._rerun.met),
            can_undo=bool(self._cleared),
            is_blocked=any(request.is_blocking for request in requests.values()),
        )

    def _publish(self) -> None:
        self._snapshot = self._take_snapshot()
        if blocked := self._blocked:
            blocked[-1].put(self._tell_watchers)
        else:
            self._tell_watchers()


def _never_sent(capture: Capture) -> Answer:
    return answer_of(replace(capture, outcome=STOPPED))
