"""What a user can do with a conversation, with or without a widget."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, Generic, TypeVar, cast

from typing_extensions import TypeVar as DefaultedTypeVar

from ..answers.answer import Answer
from ..answers.batch import Batch
from ..answers.dialogue import Dialogue
from ..answers.recording import Recording, recording_of_turns
from ..answers.turn import Turn
from ..errors import UsageError
from ..protocol.content import Option
from ..protocol.geo import Box
from .about import is_same_area, located
from .base import BaseClient
from .call import Call
from .journal import Journal
from .kaleidr import Client
from .keeper import Callback, Keeper, Request, new_turn
from .loop import Job, on_loop_thread, running_cell, watch_cells
from .rerun import digest

C = TypeVar("C", bound=Callback)
AnyClient = DefaultedTypeVar("AnyClient", bound=BaseClient, default=Client)


class Asking(Generic[AnyClient]):
    """The methods that `Conversation` and `KaleidrMap` share."""

    _keeper: Keeper

    @property
    def client(self) -> AnyClient:
        """The client that asks."""
        return cast(AnyClient, self._keeper.client)

    @property
    def answers(self) -> Batch:
        """The answers so far, oldest first, with a batch's exports. Summaries of places are left out."""
        return Dialogue(self._keeper.snapshot.questions)

    @property
    def recording(self) -> Recording:
        """The whole conversation, to save, check or replay. It raises `RecordingError` if that is empty."""
        return recording_of_turns(self._keeper.snapshot.turns)

    def ask(
        self,
        question: str,
        *,
        history: bool = True,
        refresh: bool = False,
        near: Any = None,
        within: Any = None,
        **fields: Any,
    ) -> Answer:
        """Ask a follow-up, and return its answer when that is complete.

        A failure raises a `KaleidrError`, whose `answer` holds what came.

        Args:
            question: The text to send.
            history: False asks it on its own.
            refresh: True asks, and is billed, even if an answer is saved.
            near: A `(lat, lng)`, a `Place` or a geometry. It is sent as a sentence after the question.
            within: A geometry, whose bounding box is sent likewise, or "view" for what a widget's map shows.
            fields: These go to the client, as `extra_body` does.

        >>> chat.ask("Cafés near the Ateneum").places
        """
        return self._wait_for(self._coded(question, fields, history, refresh, near, within)).result()

    async def ask_async(
        self,
        question: str,
        *,
        history: bool = True,
        refresh: bool = False,
        near: Any = None,
        within: Any = None,
        **fields: Any,
    ) -> Answer:
        """`ask`, to be awaited. A widget's buttons go on working meanwhile."""
        _refuse_in_callback()
        request = self._coded(question, fields, history, refresh, near, within)
        await Job(self._keeper.run(request)).wait_async()
        self._keeper.command(tuple)  # so that the widget has drawn the end
        return request.result()

    def submit(
        self,
        question: str,
        *,
        history: bool = True,
        refresh: bool = False,
        near: Any = None,
        within: Any = None,
        **fields: Any,
    ) -> Future[Answer]:
        """`ask` in the background. A failure is the status of the future's answer, not an exception."""
        request = self._coded(question, fields, history, refresh, near, within)
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()

        def hand_over() -> None:
            self._keeper.command(tuple)  # so that the widget has drawn the end
            answer.set_result(request.turn.answer)

        self._keeper.command(lambda: self._keeper.add(request))
        # On a thread of its own: the future's lock and callbacks are the user's, and must not hold the loop.
        Job(request.ended.wait()).when_done(threading.Thread(target=hand_over, daemon=True).start)
        return answer

    def choose(self, option: Option | int | str, **fields: Any) -> Answer:
        """Ask one of the last answer's `options`, given as itself, its position or its label.

        >>> chat.choose(chat.ask("What is near the church?").options[0])
        """
        snapshot = self._keeper.snapshot
        offers = (snapshot.as_met.offer, snapshot.offer)
        offer = next((turn for turn in offers if turn and turn.answer.options), None)
        options = offer.answer.options if offer else []
        chosen = [one for at, one in enumerate(options) if option in (one, at, one.label, one.send_text)]
        if not offer or not chosen:
            advice = f"The choices are: {', '.join(repr(one.label) for one in options) or 'none'}."
            raise UsageError(f"The last answer does not offer {option!r}.", advice)
        return self.ask(chosen[0].send_text, **{**offer.fields, **chosen[0].fields, **fields})

    def retry(self) -> Answer:
        """Ask the last question again in its old context, and wait as `ask` does. It is billed again."""
        asked = [turn for turn in self._keeper.snapshot.as_met.questions if turn.is_asked]
        if not asked:
            raise UsageError("There is nothing to retry.", "Ask a question first.")
        return self._wait_for(self._again(asked[-1])).result()

    def stop(self) -> None:
        """Close the connection, keep what came, and drop the questions that are waiting."""
        self._until_closed(self._keeper.stop)

    def clear(self) -> None:
        """Stop, and start a new conversation. A journal keeps the old one's answers."""
        self._until_closed(lambda: self._keeper.clear(can_undo=False))

    def on_event(self, callback: C, remove: bool = False) -> C:
        """Call `callback` with each typed event, or with `remove=True` no longer. It works as a decorator.

        The stream waits for the callback, which may block on the client but must `submit`, not `ask`.
        """
        if not callable(callback):
            raise UsageError("on_event takes a function.", "Pass one that takes an event.")
        others = [other for other in self._keeper.callbacks if other != callback]
        self._keeper.callbacks = others if remove else [*others, callback]
        return callback

    def _view(self) -> tuple[Box, bool]:
        """What the map shows, and whether the user chose that and not an answer."""
        raise UsageError('within="view" needs a map.', "Ask a KaleidrMap, or pass a geometry.")

    def _typed(
        self,
        text: str,
        fields: Mapping[str, Any],
        history: bool = True,
        refresh: bool = False,
        near: Any = None,
        within: Any = None,
    ) -> Request:
        client, role, about = self._keeper.client, "follow-up" if history else "alone", None
        client._check_fields(fields)
        if near is not None and within is not None:
            raise UsageError("Both near and within were given.", "Pass one of them.")
        words = text
        if near is not None or within is not None:
            text, about = located(text, *(("near", near) if within is None else ("within", within)))
        # A rerun's map is seldom just where it was, so a view is not part of what tells questions apart.
        asked = [words, "view"] if isinstance(within, Box) else text
        request = digest(asked, {**getattr(client, "_defaults", {}), **fields})
        turn = new_turn(text, role=role, fields=fields, request=request, about=about)
        client._guard(turn.answer.capture, fields)
        return Request(turn, lambda earlier: client._turn(text, earlier, refresh, **fields), refresh=refresh)

    def _coded(
        self, text: str, fields: Mapping[str, Any], history: bool, refresh: bool, near: Any, within: Any
    ) -> Request:
        """A question from code, which a rerun will ask again."""
        within, is_own_view = (
            self._view() if isinstance(within, str) and within == "view" else (within, False)
        )
        request, run = self._typed(text, fields, history, refresh, near, within), running_cell()
        request.turn = replace(request.turn, cell=run.cell if run else None)
        request.cell_run = run
        asked = request.turn.answer.question
        request.may_reuse = lambda saved: not is_own_view or is_same_area(asked, saved.answer.question)
        return request

    def _again(self, old: Turn) -> Request:
        """The same question in the same context. If it completes, it takes the old turn's place."""
        question, client = old.answer.question or "", self._keeper.client

        def begin(earlier: Sequence[Answer]) -> Call[Answer]:
            return client._turn(question, earlier, True, **old.fields)

        fresh = new_turn(question)
        client._guard(fresh.answer.capture, old.fields)
        # After a retry that failed, the answer to replace is still the one before it.
        replaces = old.id if old.answer.status == "complete" else old.replaces or old.id
        return Request(
            replace(old, answer=fresh.answer, id=fresh.id, replaces=replaces, picked={}, notes=()), begin
        )

    def _wait_for(self, request: Request) -> Request:
        _refuse_in_callback()
        request.is_blocking = True
        return self._keeper.block_on(self._keeper.run(request))

    def _until_closed(self, stop: Callable[[], list[Request]]) -> None:
        async def closed() -> None:
            for request in stop():
                await request.ended.wait()

        if on_loop_thread():  # a callback cannot wait for the stream that is waiting for it
            stop()
        else:
            self._keeper.block_on(closed())


class Conversation(Asking[AnyClient]):
    """Questions that follow on from each other, with no widget.

    >>> chat = Conversation(client, journal="trip.jsonl")
    >>> chat.ask("Cafés near the Ateneum")
    >>> chat.ask("Which is the closest?")

    Args:
        client: A `Client` or a `MapapropClient`. The default is `Client()`.
        journal: A file in which each turn is saved as it ends. If it exists, the conversation goes on from
            it, and a question that the same code has asked before gets its saved answer at no cost. A file
            that is not a journal raises `RecordingError`, and is left as it is.
    """

    def __init__(
        self, client: AnyClient | None = None, journal: str | os.PathLike[str] | None = None
    ) -> None:
        if not isinstance(client, BaseClient | None):
            raise UsageError("The first argument must be a client.", "Pass Client(api_key=...).")
        asker = client or Client()
        self._keeper = Keeper(asker, None if journal is None else Journal(journal, asker))
        watch_cells()

    def __repr__(self) -> str:
        return f"<Conversation of {len(self._keeper.snapshot.questions)} turns>"


def _refuse_in_callback() -> None:
    if on_loop_thread():
        raise UsageError("A question cannot wait for its turn inside an event callback.", "Use submit there.")
