"""The client for Kaleidr's four streams."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, cast

import httpx

from ..answers.answer import Answer
from ..answers.batch import Batch
from ..answers.kinds import ButtonReply, Summary
from ..errors import UsageError
from ..protocol.content import Place
from .base import BaseClient
from .batch import BatchRun
from .cache import Cache
from .call import Call, Stream, new_capture
from .messages import Message, checked_messages, with_history
from .transport import encode_body

PREFIX = "/inference-api/b2b/v1"
PATHS = {
    "control": "/chat/control/stream",
    "summary": "/chat/summary/stream",
    "button": "/chat/button/stream",
    "overview": "/spot/overview/stream",
}


class Client(BaseClient):
    """Asks Kaleidr. Each call stands alone, is billed once, and is never retried.

    The key and the address default to KALEIDR_API_KEY and KALEIDR_BASE_URL.

    >>> Client().ask("cafés near the Ateneum").places
    """

    service = "Kaleidr"
    _prefix = PREFIX
    _key_header = ("X-Api-Key", "")
    _key_variable = "KALEIDR_API_KEY"
    _url_variable = "KALEIDR_BASE_URL"
    _key_advice = "Set KALEIDR_API_KEY or use Client(api_key=...). To try sample data, use KaleidrMap.demo()."

    def __init__(
        self,
        api_key: str | None = None,
        base_url: str | None = None,
        auth: httpx.Auth | None = None,
        idle_timeout: float = 60,
        total_timeout: float = 660,
        cache: str | os.PathLike[str] | None = None,
    ) -> None:
        try:
            super().__init__(api_key, base_url, auth, idle_timeout, total_timeout)
        finally:
            del api_key, auth  # a verbose traceback prints each frame's variables
        self.last_batch: Batch | None = None
        """What the latest `ask_many` got, even if it was interrupted."""
        self._cache = None if cache is None else Cache(cache)

    def ask(self, question: str | Sequence[Message], *, refresh: bool = False) -> Answer:
        """Wait for the whole answer to a question, or to a list of `{"role", "content"}` messages."""
        return self._control(question, refresh).wait()

    async def ask_async(self, question: str | Sequence[Message], *, refresh: bool = False) -> Answer:
        return await self._control(question, refresh).wait_async()

    def stream(self, question: str | Sequence[Message], *, refresh: bool = False) -> Stream[Answer]:
        return self._control(question, refresh).stream()

    def ask_many(
        self, questions: Iterable[str], concurrency: int = 4, *, refresh: bool = False, progress: bool = True
    ) -> Batch:
        """Ask several at a time. There is an answer for each question, in order, failed or not.

        >>> client.ask_many(table["question"]).to_dataframe()
        """
        self._transport()  # a missing key is one error, not one for each question
        run = BatchRun(
            questions, partial(self._control, refresh=refresh), concurrency, self._cache is not None
        )
        try:
            run.wait(progress)
        finally:
            self.last_batch = run.batch()
        return self.last_batch

    def summary(self, **fields: Any) -> Summary:
        """Describe a place, or with `type="building"` a building. The fields are sent as they are."""
        return self._summary("summary", fields).wait()

    async def summary_async(self, **fields: Any) -> Summary:
        return await self._summary("summary", fields).wait_async()

    def summary_stream(self, **fields: Any) -> Stream[Summary]:
        return self._summary("summary", fields).stream()

    def overview(self, ref: Any, **fields: Any) -> Summary:
        """Describe the place or region that `ref` names."""
        return self._summary("overview", {"ref": ref, **fields}).wait()

    async def overview_async(self, ref: Any, **fields: Any) -> Summary:
        return await self._summary("overview", {"ref": ref, **fields}).wait_async()

    def overview_stream(self, ref: Any, **fields: Any) -> Stream[Summary]:
        return self._summary("overview", {"ref": ref, **fields}).stream()

    def button(self, **fields: Any) -> ButtonReply:
        """Answer one of a place card's buttons. The fields are sent as they are."""
        return self._button(fields).wait()

    async def button_async(self, **fields: Any) -> ButtonReply:
        return await self._button(fields).wait_async()

    def button_stream(self, **fields: Any) -> Stream[ButtonReply]:
        return self._button(fields).stream()

    def _turn(self, question: str, earlier: Sequence[Answer], refresh: bool, **fields: Any) -> Call[Answer]:
        if fields:
            raise UsageError(f"Kaleidr's chat takes no field called {', '.join(fields)}.", "Leave it out.")
        messages, notices = with_history(question, earlier)
        call = self._control(messages, refresh)
        call.reader.capture.notices[:] = notices
        return call

    def _more_about(self, place: Place) -> Call[Answer]:
        fields = {key: getattr(place, key) for key in ("name", "lat", "lng", "address", "category")}
        return self._summary("summary", {key: value for key, value in fields.items() if value is not None})

    def _control(self, question: str | Sequence[Message], refresh: bool) -> Call[Answer]:
        messages = checked_messages(question)
        return self._call("control", {"messages": messages}, messages[-1]["content"], refresh)

    def _summary(self, dialect: str, fields: dict[str, Any]) -> Call[Summary]:
        subject = fields.get("name") or fields.get("ref")
        return cast(
            "Call[Summary]", self._call(dialect, fields, f"More about {subject}" if subject else None)
        )

    def _button(self, fields: dict[str, Any]) -> Call[ButtonReply]:
        return cast("Call[ButtonReply]", self._call("button", fields, None))

    def _call(
        self, dialect: str, body: dict[str, Any], question: str | None, refresh: bool = False
    ) -> Call[Answer]:
        transport, content = self._transport(), encode_body(body)
        url = transport.url(PATHS[dialect])
        cache = self._cache if dialect == "control" else None
        if cache and not refresh and (kept := cache.get(url, content)):
            return Call.replaying(kept)
        capture = new_capture(dialect, question and transport.redact(question), url)
        call: Call[Answer] = Call(capture, partial(transport.stream, PATHS[dialect], content, capture))
        call.on_complete = partial(cache.put, url, content) if cache else None
        return call
