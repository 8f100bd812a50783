"""The connections of one call: how they are made, and how they are ended."""

from __future__ import annotations

import asyncio
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import httpx

from ..errors import ConfigurationError
from .compression import unpack_in_pieces
from .proxies import ProxySetting, proxy_for


@lru_cache(maxsize=2)
def _tls_context(*_trust_settings: str | None) -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()  # loading the certificates takes 20 ms, so do it once
    except OSError as problem:
        message = f"The trusted certificates cannot be read: {problem.strerror}."
        raise ConfigurationError(message, "Check SSL_CERT_FILE and SSL_CERT_DIR.") from None


class Connections(httpx.AsyncBaseTransport):
    """Sends each request directly or through its proxy. `on_send` is called when one is under way."""

    def __init__(self, on_send: Callable[[], object]) -> None:
        self._on_send = on_send
        self._tls = _tls_context(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        self._pools: dict[ProxySetting | None, httpx.AsyncHTTPTransport] = {}
        self._streams: list[Any] = []
        self._sockets: list[socket.socket] = []
        self._process = os.getpid()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        proxy, is_sent = proxy_for(request.url), False
        if proxy not in self._pools:
            through = proxy.for_httpx(self._tls) if proxy else None
            self._pools[proxy] = httpx.AsyncHTTPTransport(verify=self._tls, proxy=through)

        async def follow(step: str, details: dict[str, Any]) -> None:
            nonlocal is_sent
            if step.endswith("connect_tcp.complete"):
                self._streams.append(details["return_value"])
                with suppress(OSError):  # the server may have reset it already
                    self._sockets.append(details["return_value"].get_extra_info("socket").dup())
            elif step.endswith("send_request_body.started") and details["request"].method != b"CONNECT":
                is_sent = True
                if not handshake.expired():
                    handshake.reschedule(None)
                self._on_send()

        request.extensions = {**request.extensions, "trace": follow}
        try:
            # httpcore would wait for a SOCKS proxy's greeting for ever.
            async with asyncio.timeout(
                request.extensions["timeout"]["connect"] if proxy else None
            ) as handshake:
                reply = await self._pools[proxy].handle_async_request(request)
        except Exception as problem:  # the SOCKS library's own errors come through httpx as they are
            if is_sent or proxy is None or isinstance(problem, httpx.ConnectError):
                raise
            is_silent = isinstance(problem, TimeoutError | httpx.TimeoutException)
            raise httpx.ProxyError("it did not answer in time" if is_silent else str(problem)) from None
        unpack_in_pieces(reply)
        if reply.has_redirect_location:  # httpx reads the whole body of a redirect that it follows
            await reply.aclose()
            return httpx.Response(reply.status_code, headers=reply.headers)
        return reply

    def hang_up(self) -> None:
        """End every connection now. Closing is not enough, since a forked child keeps its copy open."""
        while self._sockets:
            with self._sockets.pop() as own_copy, suppress(OSError):
                if os.getpid() == self._process:  # a child that cleans up must not end its parent's stream
                    own_copy.shutdown(socket.SHUT_RDWR)

    async def aclose(self) -> None:
        """The streams too: cancelled as it connects or closes, httpcore would leave one open."""
        await asyncio.gather(*(part.aclose() for part in (*self._pools.values(), *self._streams)))
