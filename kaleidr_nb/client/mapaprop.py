"""The client for Mapaprop's chat stream."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from difflib import get_close_matches
from functools import partial
from typing import Any

from pydantic.alias_generators import to_camel, to_snake

from ..answers.answer import Answer
from ..answers.kinds import MapapropAnswer
from ..answers.leads import LEAD_FIELDS, LeadFilter, lead_details
from ..errors import KaleidrError, RefusedError, UsageError
from ..protocol.capture import Capture
from ..protocol.error_body import code_and_message
from ..protocol.mapaprop import SearchResult, listing_id
from ..protocol.sse import Frame
from ..protocol.wire import Event
from .base import BaseClient
from .call import Call, Stream, new_capture
from .listings import lookup_in
from .messages import checked_question
from .refusals import refusal
from .transport import Deliver, Transport, encode_body

PREFIX = "/api/action/mapaprop-chat-ai-v1"
STREAM_PATH, PLAIN_PATH = "/chat/stream", "/chat"
FIELDS = (
    *("question_id", "session_id", "mode", "property_ids", "use_vector_search", "search_criteria"),
    *("property_active", "search_context", "customer_search", "source_url", *LEAD_FIELDS),
)


class MapapropClient(BaseClient):
    """Asks Mapaprop. The token defaults to MAPAPROP_TOKEN.

    `locate` turns the ids of results into pins. Other keywords are fields sent with every message.

    >>> client = MapapropClient(locate=listings, use_vector_search=True)
    >>> client.ask("two rooms in Palermo").places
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
        idle_timeout: float = 60,
        total_timeout: float = 660,
        **defaults: Any,
    ) -> None:
        try:
            super().__init__(token, base_url, None, idle_timeout, total_timeout)
        finally:
            del token  # a verbose traceback prints each frame's variables
        self._defaults = _checked(defaults)
        if defaults.get("question_id") is not None:
            raise UsageError("question_id cannot be a default, or Clear could not end it.", "Pass it to ask.")
        self._leads: set[str] = set()  # the server remembers them, and may repeat them in any later turn
        self._lookup = lookup_in(locate)

    def ask(self, message: str, **fields: Any) -> MapapropAnswer:
        """Wait for the whole answer. To follow one up, pass its `question_id`."""
        return self._call(message, fields).wait()

    async def ask_async(self, message: str, **fields: Any) -> MapapropAnswer:
        return await self._call(message, fields).wait_async()

    def stream(self, message: str, **fields: Any) -> Stream[MapapropAnswer]:
        return self._call(message, fields).stream()

    def _turn(self, question: str, earlier: Sequence[Answer], refresh: bool, **fields: Any) -> Call[Answer]:
        ids = [a.question_id for a in earlier if isinstance(a, MapapropAnswer) and a.question_id is not None]
        return self._call(question, {"question_id": ids[-1], **fields} if ids else fields)

    def _call(self, message: str, given: dict[str, Any]) -> Call[MapapropAnswer]:
        fields = {
            key: value for key, value in (self._defaults | _checked(given)).items() if value is not None
        }
        if "property_ids" in fields:
            fields["property_ids"] = _wire_ids(fields["property_ids"])
        body = {"message": checked_question(message), **{to_camel(key): fields[key] for key in fields}}
        transport = self._transport()
        self._leads |= lead_details(fields)
        leads = LeadFilter(self._leads)
        capture = new_capture("mapaprop", transport.redact(message), transport.url(STREAM_PATH))
        capture.context["question_id"] = fields.get("question_id")
        source = partial(_receive, transport, encode_body(body), capture, leads)
        return Call(capture, source, partial(self._locate, capture))

    def _locate(self, capture: Capture, event: Event) -> None:
        """Note the listings in the capture, so that its recording has the pins too."""
        if not isinstance(event, SearchResult):
            return
        listings, faults = capture.context.setdefault("listings", {}), []
        for key in event.payload.shown_ids:
            try:
                if listing := self._lookup(key):
                    listings[key] = listing
            except Exception as fault:  # the answer is paid for, so the user's bug must not lose it
                faults.append(f"locate failed for property {key}: {type(fault).__name__}: {fault}")
        capture.notices += faults[:3]


async def _receive(
    transport: Transport, content: bytes, capture: Capture, leads: LeadFilter, deliver: Deliver
) -> None:
    async def filtered(frames: list[Frame]) -> None:
        await deliver(leads.frames(frames))

    began = time.monotonic()
    try:
        try:
            await transport.stream(STREAM_PATH, content, capture, filtered)
        except RefusedError as refused:
            if refused.code != "STREAMING_DISABLED":
                raise
            capture.endpoint = transport.url(PLAIN_PATH)
            reply = await transport.fetch_json(PLAIN_PATH, content, capture)
            await filtered(_as_frames(reply, time.monotonic() - began))
    except KaleidrError as error:
        error.message, error.body = leads.text(error.message), error.body and leads.text(error.body)
        error.args = (leads.text(str(error)),)
        error.__context__ = None
        raise
    finally:
        await deliver(leads.flush())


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


def _checked(fields: dict[str, Any]) -> dict[str, Any]:
    for key in fields:
        if key not in FIELDS:
            close = get_close_matches(to_snake(key), FIELDS, n=1)
            advice = f"Did you mean {close[0]}?" if close else f"The fields are: {', '.join(FIELDS)}."
            raise UsageError(f"Mapaprop has no field called {key}.", advice)
    return {key: value.tolist() if hasattr(value, "tolist") else value for key, value in fields.items()}


def _wire_ids(ids: Any) -> list[int | str]:
    if hasattr(type(ids), "columns"):
        raise UsageError("property_ids cannot be a whole table.", "Pass one column of it.")
    spelt = [str(listing_id(key)) for key in ([ids] if isinstance(ids, str | int | float) else ids)]
    return [int(key) if key.isdecimal() else key for key in spelt]
