"""One HTTP request, from connecting to the last frame. It never retries and follows no redirect."""

from __future__ import annotations

import asyncio
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import httpx

from .. import errors
from ..protocol.capture import BILLED_RETRY, Capture
from ..protocol.decode import whole_characters
from ..protocol.dialects import DIALECTS
from ..protocol.redaction import ProseFilter
from ..protocol.sse import MAX_FRAME_BYTES, Frame, Splitter
from .compression import CompressionError
from .connections import Connections
from .credentials import KeyAuth
from .proxies import proxy_for
from .refusals import refusal

Deliver = Callable[[list[Frame]], Awaitable[None]]

SAMPLE_HEADER = "X-Kaleidr-Sandbox"
MAX_BODY_BYTES = 2 * 2**20
_MAX_REFUSAL_BYTES = 2**16
_QUOTA_WAIT_S = 10.0  # how long a finished answer waits for `quota` from a server that does not close


def encode_body(body: dict[str, Any]) -> bytes:
    try:
        content = whole_characters(json.dumps(body, ensure_ascii=False, allow_nan=False)).encode()
    except (TypeError, ValueError) as problem:
        raise errors.UsageError(
            f"The request cannot be sent as JSON: {problem}.", "Pass plain values."
        ) from None
    if len(content) > MAX_BODY_BYTES:
        message = f"The request is {len(content):,} bytes, over the limit of 2 MiB."
        raise errors.UsageError(message, "Shorten it.", code="body_too_large")
    return content


async def read_up_to(response: httpx.Response, limit: int) -> bytes:
    """The body; if it is longer than `limit`, one byte more than that."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > limit:
            break
    return bytes(body[: limit + 1])


@dataclass(frozen=True)
class Transport:
    root: httpx.URL
    auth: httpx.Auth
    idle_timeout: float
    total_timeout: float

    def url(self, path: str) -> str:
        return f"{self.root}{path}"

    @asynccontextmanager
    async def session(self, on_send: Callable[[], object] = tuple) -> AsyncIterator[httpx.AsyncClient]:
        """A session for each call leaves no socket behind, and none to go stale between cells."""
        connections = Connections(on_send)
        session = httpx.AsyncClient(
            transport=connections, timeout=self.idle_timeout, headers={"Accept-Encoding": "identity"}
        )
        try:
            yield session
        finally:
            connections.hang_up()
            await asyncio.shield(session.aclose())

    def redact(self, text: str) -> str:
        return self.auth.redact(text) if isinstance(self.auth, KeyAuth) else text

    async def stream(self, path: str, content: bytes, capture: Capture, deliver: Deliver) -> None:
        began = time.monotonic()
        splitter, redact, is_terminal = Splitter(), self.redact, DIALECTS[capture.dialect].is_terminal
        prose = (
            self.auth.prose_filter(is_terminal)
            if isinstance(self.auth, KeyAuth)
            else ProseFilter("", is_terminal)
        )
        try:
            async with self._post(path, content, "text/event-stream", capture) as (response, deadline):
                async for chunk in response.aiter_bytes():
                    frames = splitter.feed(chunk, time.monotonic() - began)
                    await deliver(
                        prose.frames([(redact(name), redact(data), at) for name, data, at in frames])
                    )
                    if any(map(is_terminal, frames)) and not deadline.expired():
                        soon = asyncio.get_running_loop().time() + _QUOTA_WAIT_S
                        deadline.reschedule(min(soon, deadline.when() or soon))
        finally:
            await deliver(prose.flush())

    async def fetch_json(self, path: str, content: bytes, capture: Capture) -> str:
        async with self._post(path, content, "application/json", capture) as (response, _):
            body = await read_up_to(response, MAX_FRAME_BYTES)
        if len(body) > MAX_FRAME_BYTES:
            message = f"The reply is over the limit of {MAX_FRAME_BYTES >> 20} MiB."
            raise errors.StreamTooLargeError(message, "Check its source.", code="too_large")
        return self.redact(body.decode("utf-8-sig", "replace"))

    @asynccontextmanager
    async def _post(
        self, path: str, content: bytes, accept: str, capture: Capture
    ) -> AsyncIterator[tuple[httpx.Response, asyncio.Timeout]]:
        headers = {"Content-Type": "application/json", "Accept": accept}

        def note_sent() -> None:
            capture.requests += 1
            capture.billed = True

        try:
            async with (
                asyncio.timeout(self.total_timeout) as deadline,
                self.session(note_sent) as session,
                session.stream(
                    "POST", self.url(path), content=content, headers=headers, auth=self.auth
                ) as reply,
            ):
                capture.sample = SAMPLE_HEADER in reply.headers
                if reply.status_code != 200 or not reply.headers.get("content-type", "").lower().startswith(
                    accept
                ):
                    capture.billed = False
                    raise await self._refusal(reply)
                yield reply, deadline
            return
        except (httpx.HTTPError, OSError) as cause:
            failure = self._explain(cause)
        raise failure  # out here it has no link to the httpx error, whose request holds the key

    async def _refusal(self, reply: httpx.Response) -> errors.RefusedError:
        try:
            body = await read_up_to(reply, _MAX_REFUSAL_BYTES)
        except httpx.HTTPError:
            body = b""  # the status alone still says what went wrong
        return refusal(reply.status_code, reply.headers, self.redact(body.decode("utf-8-sig", "replace")))

    def _explain(self, cause: Exception) -> errors.KaleidrError:
        host, reason = self.root.netloc.decode(), self.redact(str(cause)).rstrip(".") or type(cause).__name__
        proxy = proxy_for(self.root)
        through = f" through {proxy.name}" if proxy else ""
        if isinstance(cause, httpx.ConnectError) and "SSL" in reason:
            advice = "Check the base URL. If your network inspects TLS, set SSL_CERT_FILE to its certificate."
            message = f"The TLS handshake with {host}{through} failed: {reason}."
            return errors.ConnectionFailedError(message, advice, code="tls")
        if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            check = (
                f"Check {proxy.variable}, or add {self.root.host} to NO_PROXY"
                if proxy
                else "Check the base URL and your network"
            )
            message = f"Could not connect to {host}{through}: {reason}."
            return errors.ConnectionFailedError(message, f"{check}. Nothing was billed.", code="unreachable")
        if isinstance(cause, CompressionError):
            message = f"The reply{through} is compressed in a way that is not read: {reason}."
            advice = "No compression was asked for, so a proxy may have added it. The request may be billed."
            return errors.UnexpectedResponseError(message, advice, code="bad_encoding")
        if isinstance(cause, httpx.TimeoutException):
            message = f"The service sent nothing for {self.idle_timeout:g} s{through}."
            advice = f"If a proxy holds streams back, raise idle_timeout. {BILLED_RETRY}"
            return errors.StreamTimeoutError(message, advice, code="idle_timeout")
        if isinstance(cause, TimeoutError):
            message = f"The answer was not finished after {self.total_timeout:g} s (total_timeout)."
            return errors.StreamTimeoutError(message, BILLED_RETRY, code="total_timeout")
        message = f"The connection broke before the answer was complete{through}: {reason}."
        return errors.StreamTruncatedError(message, BILLED_RETRY, code="connection_lost")
