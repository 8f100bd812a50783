"""The sandbox: its options, its routes, and its lifetime."""

from __future__ import annotations

import re
import secrets
import socket
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Self, cast

from ..answers.answer import Answer
from ..answers.loading import Recorded
from ..arguments import positive
from ..client import kaleidr, mapaprop
from ..client.messages import checked_messages
from ..errors import ConfigurationError, UsageError
from ..protocol import whereabouts
from . import gazetteer, scenarios, summaries
from . import mapaprop as estate
from .connection import Play, Request, Server
from .faults import REFUSALS, Reply, json_reply, refusal_for, refuse
from .rehearsal import Rehearsal, cues_of, plain_reply
from .script import Cue, named
from .understudies import KaleidrUnderstudy, MapapropUnderstudy, Understudy, recorded_listings
from .weather import temperature_tile

Fault = str | int | None
Scripts = Mapping[str, bytes | Iterable[Cue]]
SAMPLE_VIEW = (60.1705, 24.9443, 15)  # central Helsinki, where the sample data is

_TILE = re.compile(
    re.escape(kaleidr.PREFIX) + scenarios.TILE_PATH.format(z=r"(\d\d?)", x=r"(\d{1,9})", y=r"(\d{1,9})")
)
_SMALL = {"summary": summaries.summary, "button": summaries.button, "overview": summaries.overview}
_DIALECT_AT = {kaleidr.PREFIX + path: dialect for dialect, path in kaleidr.PATHS.items()}
_LONGEST_FIELD = 2000
_CREDITS = 1_000_000


class Sandbox:
    """A real HTTP server on loopback that plays sample answers, or a recording.

    >>> with Sandbox(fault="stall") as sandbox:
    ...     sandbox.client().ask("cafés near the Ateneum")

    Args:
        pace: A script's tokens a second, or None for full speed.
        delay: Seconds before each stream's first frame.
        fault: The name or status of a fault to rehearse, or a function from the request to one or None.
        max_streams: More open streams than this are refused as a rate limit.
        scripts: Your own stream for each question. A recording, its path, an answer or a batch is played
            in place of all the sample data.
        speed: How many times faster than it came a recording is played, or None for at once.
        session_token: Whether to send the `quota` event that a session token gets.
        streaming: Whether Mapaprop's streaming is on.
        api_key: The key that it accepts. The default is random.
        port: The default is any free one. All but this and the key can be changed as it runs.

    Raises:
        UsageError: There is no such fault, or `speed` is not positive.
        RecordingError: The recording cannot be read, or has no complete answer.
        ConfigurationError: The port cannot be used.
    """

    def __init__(
        self,
        *,
        pace: float | None = None,
        delay: float = 0,
        fault: Fault | Callable[[Request], Fault] = None,
        max_streams: int | None = None,
        scripts: Scripts | Recorded | None = None,
        speed: float | None = 1,
        session_token: bool = False,
        streaming: bool = True,
        api_key: str | None = None,
        port: int = 0,
    ) -> None:
        if not callable(fault):
            refusal_for(_name(fault))
        self.pace = pace
        """Tokens a second, or None for full speed."""
        self.delay = delay
        """Seconds before each stream's first frame."""
        self.fault = fault
        self.max_streams = max_streams
        """More open streams than this are refused as a rate limit."""
        self._rehearsal: Rehearsal | None
        self.scripts = scripts
        self.speed = None if speed is None else positive("speed", speed)
        """How many times faster than it came a recording is played, or None for at once."""
        self.session_token = session_token
        self.streaming = streaming
        """Whether Mapaprop's streaming is on."""
        self.api_key = api_key or f"sandbox-{secrets.token_hex(12)}"
        self.requests: deque[Request] = deque(maxlen=10_000)
        self._used = 0
        self._streams: list[Request] = []
        self._lock = threading.Lock()
        try:
            self._server = Server(port, self._respond, self._is_sample)
        except (OSError, OverflowError) as problem:
            raise ConfigurationError(
                f"Port {port} cannot be used: {problem}.", "Choose another, or 0."
            ) from None
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}"
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="kaleidr-nb-sandbox", daemon=True)
        self._thread.start()

    @property
    def scripts(self) -> dict[str, bytes | Iterable[Cue]]:
        """Your own stream for a question. It can be set to whatever the argument takes."""
        return self._scripts

    @scripts.setter
    def scripts(self, scripts: Scripts | Recorded | None) -> None:
        if scripts is None or isinstance(scripts, Mapping):
            self._rehearsal, self._scripts = None, dict(scripts or {})
        else:
            self._rehearsal, self._scripts = Rehearsal(scripts), {}

    def client(self, **options: Any) -> kaleidr.Client:
        """A `Client` with this sandbox's key and address. It takes `Client`'s other options."""
        if rehearsal := self._rehearsal:
            return KaleidrUnderstudy(self.api_key, self.url, **options)._learn(rehearsal, rehearsal.kaleidr)
        client = kaleidr.Client(self.api_key, self.url, **options)
        client.samples = scenarios.questions()
        return client

    def mapaprop_client(self, locate: Any = estate.LISTINGS, **options: Any) -> mapaprop.MapapropClient:
        """A `MapapropClient` for this sandbox, which by default locates its made-up or recorded listings."""
        if rehearsal := self._rehearsal:
            options = (
                recorded_listings(rehearsal) if locate is estate.LISTINGS else {"locate": locate}
            ) | options
            return MapapropUnderstudy(self.api_key, self.url, **options)._learn(rehearsal, rehearsal.mapaprop)
        if locate is estate.LISTINGS:
            options.setdefault("public_columns", ("rooms", "area_m2", "price"))  # they are made up
        client = mapaprop.MapapropClient(self.api_key, self.url, locate, **options)
        client.samples = estate.QUESTIONS
        return client

    def close(self) -> None:
        """Stop serving, and cut any open stream. Leaving a `with` block does this."""
        if self._closed:
            return
        self._closed = True
        with suppress(OSError):
            socket.create_connection(
                ("127.0.0.1", self._server.server_address[1]), 1
            ).close()  # wakes `_serve`
        self._thread.join()
        self._server.server_close()
        for connection in self._server.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        deadline = time.monotonic() + 2
        while self._server.connections and time.monotonic() < deadline:
            time.sleep(0.001)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Sandbox at {self.url}>"

    def _understudy(self) -> Understudy:
        """The client of the service that the recording is of."""
        assert self._rehearsal
        is_mapaprop = len(self._rehearsal.mapaprop.takes) > len(self._rehearsal.kaleidr.takes)
        return cast(Understudy, self.mapaprop_client() if is_mapaprop else self.client())

    def _serve(self) -> None:
        while not self._closed:
            self._server.handle_request()

    def _respond(self, request: Request, headers: Mapping[str, str]) -> Reply | Play:
        self.requests.append(request)
        is_mapaprop = request.path.startswith(mapaprop.PREFIX)
        key = headers.get("Authorization") if is_mapaprop else headers.get("X-Api-Key")
        if key != "Bearer " * is_mapaprop + self.api_key:
            return refuse(401, "invalid_key", "This is not the sandbox's key")
        if not self._rehearsal and (tile := _TILE.fullmatch(request.path)):
            return Reply(200, {"Content-Type": "image/png"}, temperature_tile(*map(int, tile.groups())))
        if request.method != "POST" or not isinstance(request.body, dict):
            return refuse(
                400 if request.method == "POST" else 404, "bad_request", "Expected a POST of a JSON object"
            )
        with self._lock:
            fault = _name(self.fault(request) if callable(self.fault) else self.fault)
            self._streams = [stream for stream in self._streams if stream.outcome == "open"]
            is_full = self.max_streams is not None and len(self._streams) >= self.max_streams
            if refusal := refusal_for(fault) or (REFUSALS["rate_limit"] if is_full else None):
                return refusal
            self._streams.append(request)
        cues = self._mapaprop(request) if is_mapaprop else self._kaleidr(request)
        if isinstance(cues, Reply):
            return cues
        is_sample = self._is_sample()
        if isinstance(cues, Answer):
            is_sample, cues = cues.capture.sample, cues_of(cues, self.speed)
        return Play([self.delay, *cues] if self.delay else cues, fault, self.pace, is_mapaprop, is_sample)

    def _is_sample(self) -> bool:
        return not self._rehearsal or self._rehearsal.is_sample

    def _own_script(self, request: Request) -> Iterable[Cue] | None:
        script = self.scripts.get(request.question or "")
        return [script] if isinstance(script, bytes) else script

    def _kaleidr(self, request: Request) -> Reply | Answer | Iterable[Cue]:
        dialect = _DIALECT_AT.get(request.path)
        if dialect is None:
            return refuse(404, "not_found", "No such endpoint")
        if dialect in _SMALL:
            if any(len(str(value)) > _LONGEST_FIELD for value in request.body.values()):
                return refuse(422, "field_too_long", f"A field is over {_LONGEST_FIELD:,} characters")
            if self._rehearsal:
                return self._rehearsal.more(dialect, request.body)
            return self._billed(_SMALL[dialect](request.body))
        try:
            messages = checked_messages(request.body.get("messages") or [])
        except UsageError as problem:
            return refuse(422, problem.code or "invalid_request", problem.message)
        own = self._own_script(request)
        if own is None and self._rehearsal:
            return self._rehearsal.control(messages)
        return self._billed(_script(request.question or "")) if own is None else own

    def _billed(self, cues: list[Cue]) -> list[Cue]:
        with self._lock:
            self._used += sum(cue[1].get("total_tokens", 0) for cue in cues if isinstance(cue, tuple))
            plan = {
                "product": "chat",
                "tier": "sandbox",
                "used": self._used,
                "limit": _CREDITS,
                "period": "month",
            }
        next_month = (datetime.now(UTC).replace(day=28) + timedelta(days=4)).strftime(
            "%Y-%m-01T00:00:00+00:00"
        )
        return [
            *cues,
            named("quota", meter="ai_credits", reset_at=next_month, **({} if self.session_token else plan)),
        ]

    def _mapaprop(self, request: Request) -> Reply | Answer | Iterable[Cue]:
        path, body = request.path.removeprefix(mapaprop.PREFIX), request.body
        if path not in (mapaprop.STREAM_PATH, mapaprop.PLAIN_PATH):
            return refuse(404, "not_found", "No such endpoint")
        if not isinstance(body.get("message"), str) or not body["message"]:
            return json_reply(400, {"error": "REQUIRED_INPUT", "message": "message is required"})
        if path == mapaprop.PLAIN_PATH:
            recorded = self._rehearsal and plain_reply(self._rehearsal.property_chat(body))
            return json_reply(200, recorded or estate.plain_reply(body))
        if not self.streaming:
            return json_reply(
                200, {"error": "STREAMING_DISABLED", "message": "Streaming is off in this sandbox."}
            )
        own = self._own_script(request)
        if own is None and self._rehearsal:
            return self._rehearsal.property_chat(body)
        return estate.stream(body, 1000 + len(self.requests)) if own is None else own


def _name(fault: Fault) -> str | None:
    return None if fault is None else str(fault)


def _script(question: str) -> list[Cue]:
    """A script that has no use for a position answers as if none came."""
    words, sentence, _ = whereabouts.split(question)
    return (sentence and gazetteer.nearby(question)) or scenarios.script_for(words)
