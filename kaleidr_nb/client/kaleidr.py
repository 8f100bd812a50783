"""The client for Kaleidr's four streams."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import httpx

from ..answers.answer import Answer
from ..answers.batch import Batch
from ..answers.kinds import ButtonReply, Summary
from ..arguments import did_you_mean
from ..errors import UsageError
from ..protocol.capture import Capture
from ..protocol.content import Place
from .base import BaseClient
from .batch import BatchRun
from .cache import Cache, request_name
from .call import Call, Stream, new_capture
from .messages import Message, checked_messages, with_extra, with_history
from .transport import encode_body

PREFIX = "/inference-api/b2b/v1"
PATHS = {
    "control": "/chat/control/stream",
    "summary": "/chat/summary/stream",
    "button": "/chat/button/stream",
    "overview": "/spot/overview/stream",
}
_OPTIONS = ("refresh", "extra_body")

Question = str | Sequence[Message]
Fields = Mapping[str, Any]


class Client(BaseClient):
    """Asks Kaleidr. Each call stands alone, is billed once, and is never retried.

    >>> Client().ask("cafés near the Ateneum").places

    Args:
        api_key: The key. It defaults to KALEIDR_API_KEY, and a saved answer needs none.
        base_url: The service's address. It defaults to KALEIDR_BASE_URL.
        auth: An `httpx.Auth`, in place of `api_key`.
        idle_timeout: Seconds to wait with no bytes at all.
        total_timeout: Seconds for a whole stream.
        cache: A folder that keeps each complete answer, so that asking it again costs nothing.
        budget: The tokens after which no request starts. 0 allows saved answers only.

    Raises:
        ConfigurationError: The key, the address or the cache folder is unusable.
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
        budget: float | None = None,
    ) -> None:
        try:
            super().__init__(api_key, base_url, auth, idle_timeout, total_timeout)
        finally:
            del api_key, auth  # a verbose traceback prints each frame's variables
        self.budget = budget
        self.last_batch: Batch | None = None
        """What the latest `ask_many` or `ask_rows` got, even if it was interrupted."""
        self._cache = None if cache is None else Cache(cache)

    def ask(self, question: Question, *, refresh: bool = False, extra_body: Fields | None = None) -> Answer:
        """Ask, and wait for the whole answer. An interrupt closes the connection.

        >>> client.ask("cafés near the Ateneum").places

        Args:
            question: Text, or a conversation as a list of `{"role", "content"}` messages.
            refresh: Ask again, and pay again, even if the cache has the answer.
            extra_body: Further fields of the request, sent as they are.

        Raises:
            UsageError: The question is empty or too long. Nothing was sent.
            BudgetSpentError: The client's budget allows no further request.
            RefusedError: The service turned the request down.
            StreamError: The stream failed or broke off. The error's `answer` holds what came.
        """
        return self._control(question, refresh, extra_body).wait()

    async def ask_async(
        self, question: Question, *, refresh: bool = False, extra_body: Fields | None = None
    ) -> Answer:
        """Await the whole answer. It takes and raises what `ask` does. Cancelling closes the connection."""
        return await self._control(question, refresh, extra_body).wait_async()

    def stream(
        self, question: Question, *, refresh: bool = False, extra_body: Fields | None = None
    ) -> Stream[Answer]:
        """Give an answer's events as they come, to `for` or `async for`. It takes what `ask` does.

        The request is sent when the first event is asked for. A failure is raised after the last one.

        >>> with client.stream("trams near the station") as stream:
        ...     for event in stream:
        ...         print(event.type, len(stream.answer.places))
        """
        return self._control(question, refresh, extra_body).stream()

    def ask_many(
        self, questions: Iterable[str], concurrency: int = 4, *, refresh: bool = False, progress: bool = True
    ) -> Batch:
        """Ask several at a time. There is an answer for each question, in order, failed or not."""
        self._transport()  # a missing key is one error, not one for each question
        run = BatchRun(
            questions,
            partial(self._control, refresh=refresh, extra_body=None),
            concurrency,
            self._cache is not None,
        )
        try:
            run.wait(progress)
        finally:
            self.last_batch = run.batch()
        return self.last_batch

    def summary(self, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any) -> Summary:
        """Describe a place, or with `type="building"` a building, and wait for the whole `Summary`.

        `fields` are sent as they are. `refresh`, `extra_body` and the errors are those of `ask`.

        >>> client.summary(name="Kiasma").website
        """
        return self._summary("summary", fields, refresh, extra_body).wait()

    async def summary_async(
        self, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> Summary:
        """Await the `Summary` of a place or a building. It takes and raises what `summary` does."""
        return await self._summary("summary", fields, refresh, extra_body).wait_async()

    def summary_stream(
        self, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> Stream[Summary]:
        """Give the events of a `summary` as they come, as `stream` does for a question."""
        return self._summary("summary", fields, refresh, extra_body).stream()

    def overview(
        self, ref: Any, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> Summary:
        """Describe the place or region that `ref` names, and wait for the whole `Summary`.

        `ref` and `fields` are sent as they are. `refresh`, `extra_body` and the errors are those of `ask`.

        >>> client.overview("Senaatintori").text
        """
        return self._summary("overview", {"ref": ref, **fields}, refresh, extra_body).wait()

    async def overview_async(
        self, ref: Any, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> Summary:
        """Await the `Summary` of a place or a region. It takes and raises what `overview` does."""
        return await self._summary("overview", {"ref": ref, **fields}, refresh, extra_body).wait_async()

    def overview_stream(
        self, ref: Any, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> Stream[Summary]:
        """Give the events of an `overview` as they come, as `stream` does for a question."""
        return self._summary("overview", {"ref": ref, **fields}, refresh, extra_body).stream()

    def button(
        self, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> ButtonReply:
        """Answer one of a place card's buttons, and wait for the whole `ButtonReply`.

        `fields` are sent as they are. `refresh`, `extra_body` and the errors are those of `ask`.

        >>> client.button(name="Kiasma", query_type="about").reply
        """
        return self._button(fields, refresh, extra_body).wait()

    async def button_async(
        self, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> ButtonReply:
        """Await the `ButtonReply` to a place card's button. It takes and raises what `button` does."""
        return await self._button(fields, refresh, extra_body).wait_async()

    def button_stream(
        self, *, refresh: bool = False, extra_body: Fields | None = None, **fields: Any
    ) -> Stream[ButtonReply]:
        """Give the events of a `button` reply as they come, as `stream` does for a question."""
        return self._button(fields, refresh, extra_body).stream()

    def _check_fields(self, fields: Fields) -> None:
        for name in fields:
            if name != "extra_body":
                advice = did_you_mean(name, _OPTIONS) or "Leave it out, or send it in extra_body."
                raise UsageError(f"Kaleidr's chat takes no field called {name}.", advice)
        encode_body(with_extra({"messages": []}, fields.get("extra_body")))

    def _turn(self, question: str, earlier: Sequence[Answer], refresh: bool, **fields: Any) -> Call[Answer]:
        self._check_fields(fields)
        messages, notices = with_history(question, earlier)
        call = self._control(messages, refresh, fields.get("extra_body"))
        call.reader.capture.notices[:] = notices
        return call

    def _more_about(self, place: Place, refresh: bool = False) -> Call[Answer]:
        fields = {key: getattr(place, key) for key in ("name", "lat", "lng", "address", "category")}
        known = {key: value for key, value in fields.items() if value is not None}
        return self._summary("summary", known, refresh, None)

    def _control(self, question: Question, refresh: bool, extra_body: Fields | None) -> Call[Answer]:
        messages = checked_messages(question)
        content = encode_body(with_extra({"messages": messages}, extra_body))
        return self._call("control", content, messages[-1]["content"], refresh)

    def _summary(
        self, dialect: str, fields: Fields, refresh: bool, extra_body: Fields | None
    ) -> Call[Summary]:
        subject = fields.get("name") or fields.get("ref")
        question = f"More about {subject}" if subject else None
        return cast("Call[Summary]", self._call(dialect, _free_body(fields, extra_body), question, refresh))

    def _button(self, fields: Fields, refresh: bool, extra_body: Fields | None) -> Call[ButtonReply]:
        return cast("Call[ButtonReply]", self._call("button", _free_body(fields, extra_body), None, refresh))

    def _call(self, dialect: str, content: bytes, question: str | None, refresh: bool) -> Call[Answer]:
        if not refresh and (cached := self._cached(dialect, content)):
            call = Call.replaying(cached)
            call.on_close.append(self._meter.count)
            return call
        if self._auth is None:
            self._meter.check()  # with the budget spent, a key would not help
        transport = self._transport()
        capture = new_capture(dialect, question and transport.redact(question), transport.url(PATHS[dialect]))
        call = Call(capture, partial(transport.stream, PATHS[dialect], content, capture))
        if self._cache:
            call.save = partial(self._cache.put, self._request_name(dialect, content))
        return call

    def _cached(self, dialect: str, content: bytes) -> Capture | None:
        return self._cache.get(self._request_name(dialect, content)) if self._cache else None

    def _request_name(self, dialect: str, content: bytes) -> str:
        self._read_environment()
        return request_name(f"{self._root}{PATHS[dialect]}", content)


def _free_body(fields: Fields, extra_body: Fields | None) -> bytes:
    """The body of a stream that takes any field, where a misspelt option would be sent and billed."""
    for name in fields:
        if advice := did_you_mean(name, _OPTIONS, cutoff=0.8):
            raise UsageError(
                f"There is no option called {name}.", f"{advice} To send it, put it in extra_body."
            )
    return encode_body(with_extra(fields, extra_body))
