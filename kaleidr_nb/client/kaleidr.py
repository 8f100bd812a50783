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
from ..protocol.unions import KaleidrEvent, SummaryEvent
from .base import BaseClient
from .batch import Asker, BatchRun
from .cache import Cache, request_name
from .call import Call, Stream, new_capture
from .messages import Message, checked_messages, with_extra, with_history
from .questions import RowQuestion, labelled
from .template import filled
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
        self._left_over: dict[str, dict[str, Capture]] = {}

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
    ) -> Stream[Answer, KaleidrEvent]:
        """Give an answer's events as they come, to `for` or `async for`. It takes what `ask` does.

        The request is sent when the first event is asked for. A failure is raised after the last one.

        >>> with client.stream("trams near the station") as stream:
        ...     for event in stream:
        ...         print(event.type, len(stream.answer.places))
        """
        return self._control(question, refresh, extra_body).stream()

    def ask_many(
        self,
        questions: Iterable[str] | Mapping[Any, str],
        concurrency: int = 4,
        *,
        refresh: bool = False,
        progress: bool = True,
        extra_body: Fields | None = None,
    ) -> Batch:
        """Ask several at a time. The `Batch` has an answer for each question, in order, failed or not.

        A repeated question is asked once. One warning counts the answers that are not complete. An
        interrupt lets the open streams finish and a second cuts them; `last_batch` then holds what came,
        and a rerun reuses it.

        >>> table["answer"] = client.ask_many(table["question"]).to_dataframe("answers")["text"]

        Args:
            questions: Any iterable of them. A pandas column's index and a dict's keys become their labels.
            concurrency: How many streams may be open at once, from 1 to 64.
            refresh: Ask again, and pay again, even where an answer is saved.
            progress: Whether to show a bar.
            extra_body: Further fields of every request, sent as they are.

        Raises:
            UsageError: `questions` or an option cannot be used. Nothing was sent.
            ConfigurationError: The key is missing or the cache is unusable, and no answer is saved.
        """
        return self._ask_all(labelled(questions), concurrency, refresh, progress, extra_body)

    def ask_rows(
        self,
        table: Any,
        template: str,
        concurrency: int = 4,
        *,
        refresh: bool = False,
        progress: bool = True,
        extra_body: Fields | None = None,
    ) -> Batch:
        """Ask a question about each row of a table. The options and the `Batch` are those of `ask_many`.

        A row with a blank in a column that the template uses is not asked, and its error says so.

        >>> cafes = client.ask_rows(sites, "Cafés near {name}").to_dataframe()
        >>> cafes.merge(sites, left_on="row", right_index=True, suffixes=("", "_site"))

        Args:
            table: A pandas, GeoPandas or polars table, or a list of dicts.
            template: The question, with column names in braces. `{lat}` and `{lng}` come from the
                geometry, in any CRS, and the places' `distance_m` is measured from there.

        Raises:
            UsageError: The template cannot be filled in, as when a column is misspelt. Nothing was sent.
        """
        return self._ask_all(filled(table, template), concurrency, refresh, progress, extra_body)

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
    ) -> Stream[Summary, SummaryEvent]:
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
    ) -> Stream[Summary, SummaryEvent]:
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
    ) -> Stream[ButtonReply, SummaryEvent]:
        """Give the events of a `button` reply as they come, as `stream` does for a question."""
        return self._button(fields, refresh, extra_body).stream()

    def _check_fields(self, fields: Fields) -> None:
        for name in fields:
            if name != "extra_body":
                advice = did_you_mean(name, _OPTIONS) or "Leave it out, or send it in extra_body."
                raise UsageError(f"Kaleidr's chat takes no field called {name}.", advice)
        _chat_body([], fields.get("extra_body"))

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

    def _ask_all(
        self,
        rows: list[RowQuestion],
        concurrency: int,
        refresh: bool,
        progress: bool,
        extra_body: Fields | None,
    ) -> Batch:
        def cached(question: Question) -> Capture | None:
            content = _chat_body(checked_messages(question), extra_body)
            return None if refresh else self._cached("control", content)

        def check_ready() -> None:
            self._meter.check()
            self._transport()
            if self._cache:
                self._cache.check_writable()

        same_extras = self._request_name("control", _chat_body([], extra_body))
        left_over = {} if self._cache else self._left_over.setdefault(same_extras, {})
        call = partial(self._control, refresh=True, extra_body=extra_body)
        asker = Asker(cached, call, check_ready, self._meter, left_over, refresh)
        return BatchRun(rows, asker, concurrency).ask(progress, partial(setattr, self, "last_batch"))

    def _control(self, question: Question, refresh: bool, extra_body: Fields | None) -> Call[Answer]:
        messages = checked_messages(question)
        return self._call("control", _chat_body(messages, extra_body), messages[-1]["content"], refresh)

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


def _chat_body(messages: Sequence[Message], extra_body: Fields | None) -> bytes:
    return encode_body(with_extra({"messages": messages}, extra_body))


def _free_body(fields: Fields, extra_body: Fields | None) -> bytes:
    """The body of a stream that takes any field, where a misspelt option would be sent and billed."""
    for name in fields:
        if advice := did_you_mean(name, _OPTIONS, cutoff=0.8):
            raise UsageError(
                f"There is no option called {name}.", f"{advice} To send it, put it in extra_body."
            )
    return encode_body(with_extra(fields, extra_body))
