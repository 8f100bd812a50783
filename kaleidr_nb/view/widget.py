"""The chat widget."""

from __future__ import annotations

import os
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from ..answers.answer import Answer
from ..answers.batch import Batch
from ..answers.loading import Recorded, answers_in, as_recording
from ..answers.recording import Recording
from ..arguments import positive
from ..client.base import BaseClient
from ..client.cells import CellRun, running_cell, watch_cells
from ..client.conversation import Conversation, Turn
from ..client.kaleidr import Client
from ..errors import UsageError
from ..protocol.content import Place
from ..render.marks import PALETTE
from .basemap import DEFAULT
from .callbacks import Callback
from .chat import ChatPainter
from .runner import Runner, cancel, refuse_in_callback, stop
from .stage import DEFAULT_HEIGHT, Stage

if TYPE_CHECKING:
    from ..sandbox.sandbox import Sandbox
    from .inspector import Inspector

C = TypeVar("C", bound=Callback)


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
        self._client = client or Client()
        self.sandbox: Sandbox | None = None
        """The server behind `demo`."""
        self._basemap = basemap
        self._conversation = Conversation()
        super().__init__(basemap=basemap, height=height)
        self._painter = ChatPainter(self._conversation, self.client, self._panel, self._drawing)
        self._runner = Runner(self._conversation, self._lock, self._paint)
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
    def client(self) -> BaseClient:
        return self._client

    @property
    def answers(self) -> Batch:
        return Batch(turn.answer for turn in self._conversation.turns if not turn.is_aside)

    @property
    def recording(self) -> Recording:
        """The whole conversation."""
        turns = [turn for turn in self._conversation.turns if not turn.is_aside]
        is_batch = len(turns) > 1 and turns[0].step is turns[-1].step
        return Recording([turn.answer.capture for turn in turns], is_batch)

    def ask(self, question: str, *, history: bool = True, refresh: bool = False, **fields: Any) -> Answer:
        """Stream the answer into the widget, and return it when it is complete."""
        make_turn = partial(self._question, question, fields, history, running_cell())
        return self._runner.run_blocking(make_turn, refresh).result()

    async def ask_async(
        self, question: str, *, history: bool = True, refresh: bool = False, **fields: Any
    ) -> Answer:
        refuse_in_callback()
        with self._lock:
            turn = self._question(question, fields, history, running_cell())
            job = self._runner.start(turn, refresh)
        await job.wait_async()
        return turn.result()

    def submit(
        self, question: str, *, history: bool = True, refresh: bool = False, **fields: Any
    ) -> Future[Answer]:
        """Ask in the background, as the text box does. A failure is the answer's status, not an exception."""
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()
        with self._lock:
            turn = self._question(question, fields, history, running_cell())
            self._runner.start(turn, refresh).when_done(lambda: answer.set_result(turn.snapshot))
        return answer

    def retry(self) -> Answer:
        """Ask the last question again, in its old context. It is billed again."""

        def last_again() -> Turn:
            self._refuse_if_closed()
            asked = [turn for turn in self._conversation.turns if turn.is_billed and not turn.is_aside]
            if not asked:
                raise UsageError("There is nothing to retry.", "Ask a question first.")
            return self._conversation.again(asked[-1])

        return self._runner.run_blocking(last_again, refresh=True).result()

    def stop(self) -> None:
        """Close the connection, keep what came, and drop the questions that are waiting."""
        stop(self._conversation.turns)

    def clear(self) -> None:
        """Stop, empty the transcript and the map, and start a new conversation."""
        with self._lock:
            turns = self._forget()
        stop(turns)

    def show(self, source: Recorded, *, client: BaseClient | None = None) -> None:
        """Draw an answer, a recording or a batch at once. It is not sent as history."""
        answers, is_batch = answers_in(source)
        turns = [Turn(answer, client=client or self._own_client_for(answer)) for answer in answers]
        if is_batch:
            _colour_as_batch(turns)
        with self._lock:
            self._refuse_if_closed()
            self._conversation.add(*turns)
            self._painter.paint_all()

    def replay(
        self, source: Recorded, speed: float | None = 1, *, client: BaseClient | None = None
    ) -> Answer:
        """Play a recording at `speed` times its pace, or at once for None. It makes no request."""
        self._refuse_if_closed()
        pace = None if speed is None else positive("speed", speed)
        recording = as_recording(source)
        turns = [Turn.replaying(capture, pace, client) for capture in recording.captures]
        if recording.batch:
            _colour_as_batch(turns)
        for turn in turns:
            self._runner.run_blocking(lambda turn=turn: turn)  # type: ignore[misc]
            if turn.was_stopped:
                break
        return turn.snapshot

    def inspect(self) -> Inspector:
        """Step through the last answer."""
        from .inspector import Inspector

        last = self.recording[-1]
        return Inspector(last, client=self._own_client_for(self.answers[-1]), basemap=self._basemap)

    def on_event(self, callback: C, remove: bool = False) -> C:
        """Call `callback` with each typed event. It may block on the client, but must `submit`, not `ask`."""
        if not callable(callback):
            raise UsageError("on_event takes a function.", "Pass one that takes an event.")
        others = [other for other in self._runner.callbacks if other != callback]
        self._runner.callbacks = others if remove else [*others, callback]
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
        stop(turns)
        if self.sandbox:
            self.sandbox.close()

    def _answers_on_show(self) -> list[Answer]:
        return self.answers

    def _own_client_for(self, answer: Answer) -> BaseClient | None:
        """A file must not be able to make the kernel fetch anything."""
        return None if answer.capture.origin == "file" else self.client

    def _refuse_if_closed(self) -> None:
        if self.comm is None:
            raise UsageError("This widget is closed.", "Make a new one.")

    def _forget(self, undoable: bool = False) -> list[Turn]:
        turns = self._conversation.turns
        cancel(turns)
        self._conversation.clear(undoable)
        self._drawing.clear()
        self._painter.paint_all()
        return turns

    def _question(
        self, text: str, fields: dict[str, Any], history: bool = True, cell: CellRun | None = None
    ) -> Turn:
        self._refuse_if_closed()
        return self._conversation.question(self.client, text, fields, history, cell)

    def _paint(self, turn: Turn | None) -> None:
        with self._lock:
            if self.comm is not None:
                self._painter.paint(turn) if turn else self._painter.paint_all()

    def _on_click(self, act: str, turn_id: int | None, value: Any) -> None:
        turns = self._conversation.turns
        turn = next((turn for turn in turns if turn.id == turn_id), None)
        entry = next((entry for entry in self._painter.entries() if entry.id == turn_id), None)
        if act == "ask":
            self._runner.start(self._question(value, {}))
        elif act == "clear":
            self._forget(undoable=True)  # one stray click must not cost answers that were paid for
        elif act == "undo":
            self._conversation.undo_clear()
            self._painter.paint_all()
        elif act == "more":
            self._describe(value["title"], value["lat"])
        elif turn is None or entry is None:
            return  # a late click, on a turn that has been cleared
        elif act == "stop" and turn.is_open:
            cancel(turns)
        elif act == "retry" and entry.can_retry:
            self._runner.start(self._conversation.again(turn), refresh=True)
            if turn.is_aside:
                turn.begin = None  # its place is taken, and a second click must not bill it twice
                self._painter.paint_all()
        elif act == "choose" and entry.can_choose:
            option = turn.snapshot.options[int(value)]
            self._runner.start(self._question(option.send_text, turn.fields | option.fields))
        elif act == "pick":
            route, way = map(int, value.split(":"))
            turn.picked = {**turn.picked, route: way}
            self._painter.paint_all()

    def _describe(self, name: str, lat: float) -> None:
        places = (place for answer in reversed(self.answers) for place in answer.places)
        place: Place | None = next(
            (place for place in places if (place.name, place.lat) == (name, lat)), None
        )
        if place is None or not self.client._describes_places:
            return
        described = self._conversation.described
        if (name, lat) not in described:
            turn = Turn.pending(
                f"More about {name}", lambda *_: self.client._more_about(place), is_aside=True
            )
            described[name, lat] = turn
            self._runner.start(turn)
        self._panel.send({"reveal": described[name, lat].id})


def _colour_as_batch(turns: list[Turn]) -> None:
    for number, turn in enumerate(turns if len(turns) > 1 else []):
        turn.step, turn.color = turns[0].step, PALETTE[number % len(PALETTE)]
