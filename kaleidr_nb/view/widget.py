"""The chat widget."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from ..client.base import BaseClient
from ..client.call import Call
from ..client.cells import CellRun, running_cell, watch_cells
from ..client.conversation import Conversation, Turn
from ..client.kaleidr import Client
from ..client.loop import Job, on_loop_thread
from ..errors import UsageError
from ..protocol.answer import Answer, Place
from ..protocol.wire import Event
from ..render.marks import PALETTE
from ..trace.loading import Recorded, answers_in, as_recording
from ..trace.recording import Recording
from .basemap import DEFAULT
from .callbacks import Callback, call_back
from .chat import ChatPainter
from .pacer import Pacer
from .stage import DEFAULT_HEIGHT, Stage

if TYPE_CHECKING:
    from ..sandbox.sandbox import Sandbox
    from .inspector import Inspector

C = TypeVar("C", bound=Callback)
_LARGE_FRAME = 100_000  # characters


class KaleidrMap(Stage):
    """A conversation beside a live map.

    >>> m = KaleidrMap.demo()
    >>> m.ask("cafés near the Ateneum")
    """

    def __init__(
        self, client: BaseClient | None = None, *, basemap: Any = DEFAULT, height: int | str = DEFAULT_HEIGHT
    ) -> None:
        if not isinstance(client, BaseClient | None):
            raise UsageError("The first argument must be a client.", "Use KaleidrMap(Client(api_key=...)).")
        self.client = client or Client()
        self.sandbox: Sandbox | None = None
        """The server behind `demo`."""
        self._look = {"basemap": basemap, "height": height}
        self._conversation = Conversation()
        self._callbacks: list[Callback] = []
        self._described: dict[tuple[str, float | None], Turn] = {}
        super().__init__(basemap=basemap, height=height)
        self._painter = ChatPainter(self._conversation, self.client, self._panel, self._drawing)
        self._painter.paint_all()
        watch_cells()

    @classmethod
    def demo(
        cls, service: Literal["kaleidr", "mapaprop"] = "kaleidr", *, pace: float | None = 45, **look: Any
    ) -> Self:
        """A widget on a sandbox of its own: sample data and no key. `pace` is in tokens a second."""
        from ..sandbox.sandbox import SAMPLE_VIEW, Sandbox

        if service not in ("kaleidr", "mapaprop"):
            raise UsageError(f"There is no demo of {service!r}.", 'Pass "kaleidr" or "mapaprop".')
        sandbox = Sandbox(pace=pace)
        try:
            widget = cls(sandbox.client() if service == "kaleidr" else sandbox.mapaprop_client(), **look)
        except BaseException:
            sandbox.close()
            raise
        widget.sandbox = sandbox
        widget.map.move(*SAMPLE_VIEW)
        return widget

    @property
    def answers(self) -> list[Answer]:
        return [turn.answer for turn in self._conversation.turns if not turn.is_aside]

    @property
    def recording(self) -> Recording:
        """The whole conversation."""
        turns = [turn for turn in self._conversation.turns if not turn.is_aside]
        is_batch = len(turns) > 1 and turns[0].step is turns[-1].step
        return Recording([turn.answer.capture for turn in turns], is_batch)

    def ask(self, question: str, *, history: bool = True, refresh: bool = False, **fields: Any) -> Answer:
        """Stream the answer into the widget, and return it when it is complete."""
        self._refuse_in_callback("ask")
        with self._lock:
            turn = self._question(question, fields, history, running_cell())
            job = self._start(turn, refresh, blocking=True)
        self._wait(turn, job)
        return _result(turn)

    async def ask_async(
        self, question: str, *, history: bool = True, refresh: bool = False, **fields: Any
    ) -> Answer:
        self._refuse_in_callback("ask_async")
        with self._lock:
            turn = self._question(question, fields, history, running_cell())
            job = self._start(turn, refresh)
        await job.wait_async()
        return _result(turn)

    def submit(
        self, question: str, *, history: bool = True, refresh: bool = False, **fields: Any
    ) -> Future[Answer]:
        """Ask in the background, as the text box does. A failure is the answer's status, not an exception."""
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()
        with self._lock:
            turn = self._question(question, fields, history, running_cell())
            self._start(turn, refresh).when_done(lambda: answer.set_result(turn.snapshot))
        return answer

    def retry(self) -> Answer:
        """Ask the last question again, in its old context. It is billed again."""
        self._refuse_in_callback("retry")
        with self._lock:
            asked = [
                turn
                for turn in self._conversation.turns
                if turn.begin and not turn.is_aside and not turn.is_replay
            ]
            if not asked:
                raise UsageError("There is nothing to retry.", "Ask a question first.")
            turn = self._conversation.again(asked[-1])
            job = self._start(turn, refresh=True, blocking=True)
        self._wait(turn, job)
        return _result(turn)

    def stop(self) -> None:
        """Close the connection, keep what came, and drop the questions that are waiting."""
        _stop(self._conversation.turns)

    def clear(self) -> None:
        """Stop, empty the transcript and the map, and start a new conversation."""
        with self._lock:
            turns = self._forget()
        _stop(turns)

    def show(self, source: Recorded, *, client: BaseClient | None = None) -> None:
        """Draw an answer, a recording or a batch at once. It is not sent as history."""
        answers, is_batch = answers_in(source)
        turns = [Turn(answer, client=client or self._own_client_for(answer)) for answer in answers]
        if is_batch and len(turns) > 1:
            for number, turn in enumerate(turns):
                turn.step, turn.color = turns[0].step, PALETTE[number % len(PALETTE)]
        with self._lock:
            self._refuse_if_closed()
            self._conversation.turns += turns
            self._painter.paint_all()

    def replay(
        self, source: Recorded, speed: float | None = 1, *, client: BaseClient | None = None
    ) -> Answer:
        """Play a recording at `speed` times its pace, or at once for None. It makes no request."""
        self._refuse_in_callback("replay")
        if speed is not None and not speed > 0:
            raise UsageError(f"speed is {speed!r}.", "Pass a positive number, or None for at once.")
        for capture in as_recording(source).captures:
            call = Call.replaying(capture, speed)
            turn = Turn.pending(capture.question, lambda *_, call=call: call, client=client, is_replay=True)
            with self._lock:
                self._refuse_if_closed()
                job = self._start(turn, blocking=True)
            self._wait(turn, job)
            if job.cancelled:
                break
        return turn.snapshot

    def inspect(self) -> Inspector:
        """Step through the last answer."""
        from .inspector import Inspector

        last = self.recording[-1]
        return Inspector(last, client=self._own_client_for(self.answers[-1]), basemap=self._look["basemap"])

    def on_event(self, callback: C, remove: bool = False) -> C:
        """Call `callback` with each typed event. It may block on the client, but must `submit`, not `ask`."""
        self._callbacks = [other for other in self._callbacks if other != callback] + [callback] * (
            not remove
        )
        return callback

    def save_html(
        self, path: str | os.PathLike[str], *, basemap: Any = DEFAULT, title: str | None = None
    ) -> None:
        """Write the map and transcript as one page that needs no kernel."""
        from .export import save_page

        with self._lock:
            self._refuse_if_closed()
            entries, controls = list(self._painter.entries()), self._painter.controls(public=True)
            save_page(path, self.map, entries, controls, basemap, title)

    def close(self) -> None:
        if self.comm is None:
            return
        with self._lock:
            turns = self._forget()
            super().close()
        _stop(turns)
        if self.sandbox:
            self.sandbox.close()

    def _answers_on_show(self) -> list[Answer]:
        return self.answers

    def _own_client_for(self, answer: Answer) -> BaseClient | None:
        """A file must not be able to make the kernel fetch anything."""
        return None if answer.capture.origin == "file" else self.client

    def _refuse_in_callback(self, name: str) -> None:
        if on_loop_thread():
            raise UsageError(
                f"{name} cannot wait for its turn inside an event callback.", "Use submit there."
            )

    def _refuse_if_closed(self) -> None:
        if self.comm is None:
            raise UsageError("This widget is closed.", "Make a new one.")

    def _forget(self) -> list[Turn]:
        turns = self._conversation.turns
        for turn in turns:
            if job := turn.job:
                job.cancel()
        self._conversation.clear()
        self._described.clear()
        self._drawing.clear()
        self._painter.paint_all()
        return turns

    def _question(
        self, text: str, fields: dict[str, Any], history: bool = True, cell: CellRun | None = None
    ) -> Turn:
        self._refuse_if_closed()
        return self._conversation.question(self.client, text, fields, history, cell)

    def _start(self, turn: Turn, refresh: bool = False, blocking: bool = False) -> Job[None]:
        turn.errands = SimpleQueue() if blocking else None
        self._conversation.turns.append(turn)
        job = turn.job = Job(self._run(turn, refresh))
        self._painter.paint_all()
        return job

    async def _run(self, turn: Turn, refresh: bool) -> None:
        def prepare() -> Callable[[], None]:
            turn.snapshot = turn.answer
            return partial(self._paint, turn)

        def dispatch(paint: Callable[[], None]) -> None:
            turn.errands.put(paint) if turn.errands else paint()  # Colab drops other threads' updates

        def on_event(event: Event) -> Awaitable[None] | None:
            if self._callbacks and not turn.is_aside:
                pacer.request()
                return call_back(self._callbacks, event, turn)
            assert turn.call is not None
            is_large = len(turn.call.reader.capture.frames[-1][1]) > _LARGE_FRAME
            return pacer.at_once() if is_large and not turn.call.reader.fold.ended else pacer.gather()

        pacer = Pacer(prepare, dispatch)
        try:
            await self._conversation.run(turn, refresh, lambda: dispatch(prepare()), on_event)
        except asyncio.CancelledError:
            pass  # Stop is an ordinary end: whoever waits gets the partial answer
        finally:
            pacer.cancel()
            with self._lock:
                turn.job = None
            if turn.errands is None:
                self._paint()

    def _wait(self, turn: Turn, job: Job[None]) -> None:
        try:
            job.wait(turn.errands)
        finally:
            turn.errands = None
            self._paint()

    def _paint(self, turn: Turn | None = None) -> None:
        with self._lock:
            if self.comm is not None:
                self._painter.paint(turn) if turn else self._painter.paint_all()

    def _on_click(self, act: str, turn_id: int | None, value: Any) -> None:
        turns = self._conversation.turns
        turn = next((turn for turn in turns if turn.id == turn_id), None)
        entry = next((entry for entry in self._painter.entries() if entry.id == turn_id), None)
        if act == "ask":
            self._start(self._question(value, {}))
        elif act == "clear":
            self._forget()
        elif act == "more":
            self._describe(value["title"], value["lat"])
        elif turn is None or entry is None:
            return  # a late click, on a turn that has been cleared
        elif act == "stop" and turn.job:
            turn.job.cancel()
        elif act == "retry" and entry.can_retry:
            self._start(self._conversation.again(turn), refresh=True)
            if turn.is_aside:
                turn.begin = None  # its place is taken, and a second click must not bill it twice
                self._painter.paint_all()
        elif act == "choose" and entry.can_choose:
            option = turn.snapshot.options[int(value)]
            self._start(self._question(option.send_text, option.fields))
        elif act == "pick":
            route, way = map(int, value.split(":"))
            turn.picked = {**turn.picked, route: way}
            self._painter.paint_all()

    def _describe(self, name: str, lat: float) -> None:
        places = (place for answer in reversed(self.answers) for place in answer.places)
        place: Place | None = next(
            (place for place in places if (place.name, place.lat) == (name, lat)), None
        )
        if place is None or not self.client.describes_places:
            return
        if (name, lat) not in self._described:
            turn = Turn.pending(f"More about {name}", lambda *_: self.client.more_about(place), is_aside=True)
            self._described[name, lat] = turn
            self._start(turn)
        self._panel.send({"reveal": self._described[name, lat].id})


def _stop(turns: list[Turn]) -> None:
    jobs = [job for turn in reversed(turns) if (job := turn.job)]
    for job in jobs:  # all of them first, or a waiting question would start when the running one stops
        job.cancel()
    for job in jobs:
        job.stop()


def _result(turn: Turn) -> Answer:
    return turn.call.result() if turn.call else turn.snapshot
