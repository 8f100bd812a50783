"""One HTTP connection to the sandbox: reading the request, and playing cues down the wire."""

from __future__ import annotations

import json
import select
import socket
import socketserver
import struct
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, NamedTuple

from ..client.transport import MAX_BODY_BYTES, SAMPLE_HEADER
from .faults import Reply, refuse
from .script import Cue, named

_KEEP_ALIVE = b": keep-alive\n\n"
_LONGEST_FAULT_S = 700  # just past a client's overall deadline


@dataclass
class Request:
    """A request as the sandbox saw it."""

    method: str
    path: str
    body: Any = field(repr=False)
    outcome: Literal["open", "replied", "refused", "finished", "abandoned"] = "open"
    """ "abandoned" means that the client closed the connection mid-stream."""

    @property
    def question(self) -> str | None:
        with suppress(LookupError, TypeError, AttributeError):
            return str(self.body.get("message") or self.body["messages"][-1]["content"])
        return None


class Play(NamedTuple):
    cues: Iterable[Cue]
    fault: str | None
    pace: float | None
    is_mapaprop: bool
    is_sample: bool


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(
        self, port: int, respond: Callable[[Request, Any], Reply | Play], is_sample: Callable[[], bool]
    ) -> None:
        self.respond = respond
        self.is_sample = is_sample
        """Whether replies that are not streams are marked as sample data."""
        self.connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", port), _Connection)

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(
            self
        )  # HTTPServer's would look up the host's name, which can be slow


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            with suppress(OSError):
                if (
                    self.connection.recv(1, socket.MSG_PEEK) == b"\x16"
                ):  # a TLS greeting, which holds no line to read
                    self.wfile.write(b"HTTP/1.1 400 This server speaks plain HTTP\r\n\r\n")
                    self.connection.recv(2**16)
                else:
                    super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, *_: Any) -> None:
        pass

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        content = self.rfile.read(min(int(length) if length.isdecimal() else 0, 8 * MAX_BODY_BYTES))
        request = Request(self.command, self.path, None)
        with suppress(ValueError, RecursionError):
            request.body = json.loads(content)
        too_large = len(content) > MAX_BODY_BYTES and refuse(413, "body_too_large", "The body is over 2 MiB")
        response = too_large or self.server.respond(request, self.headers)
        self.close_connection = self.command == "POST"
        if isinstance(response, Reply):
            request.outcome = "replied" if response.status == 200 else "refused"
            headers = {**response.headers, "Content-Length": str(len(response.body))}
            self._head(response.status, headers, self.server.is_sample())
            self.wfile.write(response.body)
            return
        try:
            self._play(response, request)
        except OSError:
            request.outcome = "abandoned"

    do_GET = do_POST

    def _head(self, status: int, headers: dict[str, str], is_sample: bool) -> None:
        self.send_response(status)
        for name, value in {
            **headers,
            **({SAMPLE_HEADER: "1"} if is_sample else {}),
            **({"Connection": "close"} if self.close_connection else {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()

    def _play(self, play: Play, request: Request) -> None:
        headers = {
            "Content-Type": "text/event-stream; charset=utf-8",
            "Cache-Control": "no-cache, no-transform",
        }
        packer = zlib.compressobj(wbits=31) if play.fault == "gzip" else None
        self._head(
            200,
            {**headers, "Transfer-Encoding": "chunked", **({"Content-Encoding": "gzip"} if packer else {})},
            play.is_sample,
        )
        chunks: Iterable[bytes] = self._timed(_with_fault(play), play.pace)
        for chunk in [b"".join(chunks)] if play.fault == "buffer" else chunks:
            self._chunk(packer.compress(chunk) + packer.flush(zlib.Z_SYNC_FLUSH) if packer else chunk)
        request.outcome = "finished"
        if play.fault == "reset":
            self._pause(0.05)  # a reset discards what the client has not read yet
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.rfile.close()
            self.connection.close()
            return
        self._chunk(packer.flush() if packer else b"")
        self.wfile.write(b"0\r\n\r\n")

    def _chunk(self, data: bytes) -> None:
        if data:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))

    def _timed(self, cues: Iterable[Cue], pace: float | None) -> Iterator[bytes]:
        """Bytes as they fall due. Frames with no pause between them go out together."""
        due, ready = time.monotonic(), bytearray()
        for cue in cues:
            if isinstance(cue, int | float):
                wait = cue
            else:
                ready += cue if isinstance(cue, bytes) else encode(*cue)
                wait = _beats(cue) / pace if pace else 0
            if wait or isinstance(cue, bytes):
                yield bytes(ready)
                ready.clear()
                due += wait
                self._pause(due - time.monotonic())
        yield bytes(ready)

    def _pause(self, seconds: float) -> None:
        if select.select([self.connection], [], [], max(seconds, 0))[
            0
        ]:  # a client says nothing more, except by closing
            raise ConnectionAbortedError


def encode(name: str, payload: object) -> bytes:
    return (f"event: {name}\n" * bool(name) + f"data: {json.dumps(payload)}\n\n").encode()


def _beats(cue: tuple[str, Any] | bytes) -> int:
    return 0 if isinstance(cue, bytes) else {"": 1, "phase": 20}.get(cue[0], 0)


def _with_fault(play: Play) -> Iterator[Cue]:
    if play.fault in (None, "buffer", "gzip"):
        yield from play.cues
        return
    cues = list(play.cues)
    yield from cues[: max(len(cues) // 2, min(2, len(cues) - 2))]
    code = "upstream_stall" if play.fault == "stall" else None
    if play.fault in ("stall", "error"):
        message = "The service stopped responding." if code else "A rehearsed failure."
        yield (
            ("", {"type": "error", "errorCode": code, "message": message})
            if play.is_mapaprop
            else named("error", message=message, code=code)
        )
    elif play.fault == "silence":
        yield float(_LONGEST_FAULT_S)
    elif play.fault == "keep_alive":
        for _ in range(_LONGEST_FAULT_S * 10):
            yield from (_KEEP_ALIVE, 0.1)
