"""The client for Mapaprop's chat stream."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from ..answers.answer import Answer
from ..answers.kinds import MapapropAnswer
from ..answers.leads import LEAD_FIELDS, note_leads
from ..arguments import did_you_mean
from ..errors import KaleidrError, RefusedError, UsageError
from ..protocol.capture import Capture
from ..protocol.error_body import code_and_message
from ..protocol.leads import Leads
from ..protocol.mapaprop import SearchResult
from ..protocol.redaction import REDACTED
from ..protocol.sse import Frame
from ..protocol.unions import MapapropEvent
from ..protocol.wire import Event
from .base import BaseClient
from .call import Call, Stream, new_capture
from .listings import Listings, wire_ids
from .messages import checked_question, with_extra
from .refusals import refusal
from .transport import Deliver, Transport, encode_body

PREFIX = "/api/action/mapaprop-chat-ai-v1"
STREAM_PATH, PLAIN_PATH = "/chat/stream", "/chat"
FIELDS = (
    *("question_id", "session_id", "mode", "property_ids", "use_vector_search", "search_criteria"),
    *("property_active", "search_context", "customer_search", "source_url", *LEAD_FIELDS),
)
_STARTS_A_SEARCH = ("property_ids", "use_vector_search", "property_active")
_SEARCH_FIELDS = (*_STARTS_A_SEARCH, "search_criteria", "search_context", "customer_search", "mode")
# Only a chat turn can offer a human contact, so asking for one, in English or Spanish, leaves the search.
_ASKS_FOR_A_PERSON = re.compile(
    r"\b(?:agente?s?|asesor\w*|broker|humano?|cont[aá]ct\w*"
    r"|call me|ll[aá]m[ae]n?me|(?:talk|speak) to|hablar con)\b",
    re.I,
)

Fields = Mapping[str, Any]


class MapapropClient(BaseClient):
    """Asks Mapaprop's property chat. Each call is billed once, and is never retried.

    >>> client = MapapropClient(locate=listings, use_vector_search=True)
    >>> client.ask("two rooms in Palermo").places

    Args:
        token: The token. It defaults to MAPAPROP_TOKEN.
        base_url: The service's address.
        locate: What turns the ids of results into pins: a table, a mapping or a function of the id.
        public_columns: The columns of `locate` that recordings and saved pages may hold, besides the id,
            the name and the position.
        idle_timeout: Seconds to wait with no bytes at all.
        total_timeout: Seconds for a whole stream.
        budget: The tokens after which no request starts.
        **defaults: Fields sent with every message: those of `ask`, but for `question_id`.

    Raises:
        ConfigurationError: The token, the address or `locate` is unusable.
        UsageError: Mapaprop has no such field.
    """

    service = "Mapaprop"
    _sends_history = False
    _prefix = PREFIX
    _key_header = ("Authorization", "Bearer ")
    _key_variable = "MAPAPROP_TOKEN"
    _key_advice = 'Set MAPAPROP_TOKEN or pass token=. To try sample data, use KaleidrMap.demo("mapaprop").'

    def __init__(
        self,
        token: str | None = None,
        base_url: str = "https://mapaprop.app",
        locate: Any = None,
        *,
        public_columns: str | Iterable[str] = (),
        idle_timeout: float = 60,
        total_timeout: float = 660,
        budget: float | None = None,
        **defaults: Any,
    ) -> None:
        try:
            super().__init__(token, base_url, None, idle_timeout, total_timeout)
        finally:
            del token  # a verbose traceback prints each frame's variables
        self._defaults = _checked(defaults)
        if defaults.get("question_id") is not None:
            raise UsageError("question_id cannot be a default, or Clear could not end it.", "Pass it to ask.")
        self.budget = budget
        self._leads = Leads()  # the server remembers them, and may repeat them in any later turn
        self._listings = Listings(locate, public_columns)

    def ask(self, message: str, *, extra_body: Fields | None = None, **fields: Any) -> MapapropAnswer:
        """Ask, and wait for the whole answer. An interrupt closes the connection.

        >>> first = client.ask("two rooms in Palermo", use_vector_search=True)
        >>> client.ask("cheaper ones", use_vector_search=True, question_id=first.question_id)

        Args:
            message: What to ask.
            extra_body: Further fields of the request, sent as they are.
            **fields: `question_id`, `session_id`, `mode`, `property_ids`, `use_vector_search`,
                `search_criteria`, `property_active`, `search_context`, `customer_search`, `source_url`,
                `lead_name`, `lead_email` and `lead_phone`. None leaves a default out.

        Raises:
            UsageError: The message is empty, a field is misspelt, or an id is missing. Nothing was sent.
            BudgetSpentError: The client's budget allows no further request.
            RefusedError: The service turned the request down.
            StreamError: The stream failed or broke off. The error's `answer` holds what came.
        """
        return self._call(message, {**fields, "extra_body": extra_body}).wait()

    async def ask_async(
        self, message: str, *, extra_body: Fields | None = None, **fields: Any
    ) -> MapapropAnswer:
        """Await the whole answer. It takes and raises what `ask` does. Cancelling closes the connection."""
        return await self._call(message, {**fields, "extra_body": extra_body}).wait_async()

    def stream(
        self, message: str, *, extra_body: Fields | None = None, **fields: Any
    ) -> Stream[MapapropAnswer, MapapropEvent]:
        """Give an answer's events as they come, to `for` or `async for`. It takes what `ask` does.

        The request is sent when the first event is asked for. A failure is raised after the last one.

        >>> with client.stream("Hola") as stream:
        ...     for event in stream:
        ...         print(event.type)
        """
        return self._call(message, {**fields, "extra_body": extra_body}).stream()

    def _check_fields(self, fields: Fields) -> None:
        _checked(fields)

    def _guard(self, capture: Capture, fields: Fields) -> None:
        capture.leads = self._leads
        given = self._defaults | _checked(fields)
        note_leads(capture, {to_camel(key): given.get(key) for key in LEAD_FIELDS})

    def _turn(self, question: str, earlier: Sequence[Answer], refresh: bool, **fields: Any) -> Call[Answer]:
        """Goes on with the conversation, and with the last turn's search unless `fields` replace it."""
        answers = [answer for answer in earlier if isinstance(answer, MapapropAnswer)]
        ids = [answer.question_id for answer in answers if answer.question_id is not None]
        search = answers[-1].capture.context.get("search", {}) if answers else {}
        # A resumed journal has lost any value that named a lead.
        search = {key: value for key, value in search.items() if REDACTED not in str(value)}
        leaves = fields.keys() & {*_STARTS_A_SEARCH, *LEAD_FIELDS} or _ASKS_FOR_A_PERSON.search(
            checked_question(question)
        )
        carried = {} if leaves else search
        call = self._call(question, {**({"question_id": ids[-1]} if ids else {}), **carried, **fields})
        offers = answers[-1].options if answers else []
        if search and any(offer.send_text == question and "property_ids" in offer.fields for offer in offers):
            call.reader.capture.context["search"] = search  # listing the rest does not narrow the search
        return call

    def _call(self, message: str, given: Fields) -> Call[MapapropAnswer]:
        fields = {
            key: value for key, value in (self._defaults | _checked(given)).items() if value is not None
        }
        extra_body = fields.pop("extra_body", self._defaults.get("extra_body"))
        body = {"message": checked_question(message), **{to_camel(key): fields[key] for key in fields}}
        content = encode_body(with_extra(body, extra_body))
        transport, sent = self._transport(), json.loads(content)
        capture = new_capture("mapaprop", transport.redact(message), transport.url(STREAM_PATH))
        capture.leads = self._leads
        note_leads(capture, sent)
        capture.context["question_id"] = fields.get("question_id")
        if any(fields.get(key) for key in _STARTS_A_SEARCH):
            capture.context["search"] = {key: sent[to_camel(key)] for key in _SEARCH_FIELDS if key in fields}
        return _Call(capture, partial(_receive, transport, content, capture), partial(self._locate, capture))

    def _locate(self, capture: Capture, event: Event) -> None:
        """Note the listings in the capture, so that its recording has the pins too."""
        if not isinstance(event, SearchResult):
            return
        ids, faults = event.payload.shown_ids, []
        public, private = {}, {}
        for key in ids:
            try:
                if found := self._listings.find(key):
                    whole, public[key] = found
                    if whole != public[key]:
                        private[key] = whole
            except Exception as fault:  # the answer is paid for, so the user's bug must not lose it
                faults.append(f"locate failed for property {key}: {type(fault).__name__}: {fault}")
        if ids and not faults and not any("lat" in listing for listing in public.values()):
            faults.append(self._listings.why_no_pins(ids, bool(public)))
        # Replaced and not changed, since another thread may be writing the capture out.
        capture.context = capture.context | {"listings": capture.context.get("listings", {}) | public}
        capture.private_listings = capture.private_listings | private
        capture.notices += faults[:3]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy has no token and no lead."""
        defaults = {key: value for key, value in self._defaults.items() if key not in LEAD_FIELDS}
        return super().__getstate__() | {"_defaults": defaults}


class _Call(Call[MapapropAnswer]):
    def result(self) -> MapapropAnswer:
        """A notebook saves a traceback, so a raised error names no lead. Its `answer` is as it came."""
        try:
            return super().result()
        except KaleidrError as error:
            if leads := self.reader.capture.leads:
                error.message = leads.text(error.message)
                error.body = error.body and leads.frames([("", error.body, None)])[0][1]
                error.args = (f"{error.message} {error.advice}".strip(),)
            raise


async def _receive(transport: Transport, content: bytes, capture: Capture, deliver: Deliver) -> None:
    began = time.monotonic()
    try:
        await transport.stream(STREAM_PATH, content, capture, deliver)
        return
    except RefusedError as refused:
        if refused.code != "STREAMING_DISABLED":
            raise
    capture.endpoint = transport.url(PLAIN_PATH)
    capture.context = capture.context | {"plain": True}
    reply = await transport.fetch_json(PLAIN_PATH, content, capture)
    try:
        frames = _as_frames(reply, time.monotonic() - began)
    except RefusedError:
        capture.billed = False
        raise
    await deliver(frames)


def _as_frames(reply: str, time: float) -> list[Frame]:
    """The plain endpoint's JSON as the search turn that the stream would have sent."""
    try:
        payload = json.loads(reply)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict) or (
        code_and_message(reply)[0] and not {"response", "success"} & set(payload)
    ):
        raise refusal(200, {}, reply)
    result = json.dumps({"type": SearchResult.type, "payload": payload})
    return [("", result, time), ("", '{"type": "done"}', time)]


def _checked(fields: Fields) -> dict[str, Any]:
    """The fields as plain values. A misspelt field or a missing id raises `UsageError`."""
    known = (*FIELDS, "extra_body")
    for key in fields:
        if key not in known:
            advice = did_you_mean(to_snake(key), known) or f"The fields are: {', '.join(known)}."
            raise UsageError(f"Mapaprop has no field called {key}.", advice)
    plain = {key: _as_python(value) for key, value in fields.items()}
    if plain.get("property_ids") is not None:
        plain["property_ids"] = wire_ids(plain["property_ids"])
    return plain


def _as_python(value: Any) -> Any:
    """A column or a scalar of NumPy, pandas, polars or pyarrow as a list or a number."""
    methods = (name for name in ("tolist", "to_list", "to_pylist") if hasattr(type(value), name))
    return getattr(value, name)() if (name := next(methods, None)) else value
