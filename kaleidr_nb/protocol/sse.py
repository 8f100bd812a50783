"""Server-sent events, split by the WHATWG rules in time linear in the bytes."""

from __future__ import annotations

from ..errors import StreamTooLargeError

MAX_FRAME_BYTES = 32 * 2**20  # a route of 50,000 points is about 1 MiB
MAX_STREAM_BYTES = 128 * 2**20
LARGE_FRAME = 100_000  # characters; from here one frame takes milliseconds to read
MAX_FRAMES = 500_000  # ten minutes at 200 tokens a second is 120,000
_CR = ord("\r")  # looking for a byte is much quicker than looking for bytes

Frame = tuple[str, str, float | None]
"""Event name ("" for none), data, and seconds since the request (None if unknown)."""


class Splitter:
    """Feed it bytes cut anywhere; it returns each frame once its blank line has come."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._after_cr = False
        self._at_start = True
        self._bytes = 0
        self._frames = 0

    def feed(self, chunk: bytes, time: float | None = None) -> list[Frame]:
        if not chunk:
            return []
        self._bytes += len(chunk)
        if self._bytes > MAX_STREAM_BYTES:
            raise _too_large(f"The stream is over the limit of {MAX_STREAM_BYTES >> 20} MiB.")
        if self._after_cr:
            chunk, self._after_cr = chunk.removeprefix(b"\n"), False
        if _CR in chunk:
            self._after_cr = chunk.endswith(b"\r")
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

        buffer = self._buffer
        unsearched = len(buffer) - 1 if buffer else 0
        buffer += chunk
        if len(buffer) > MAX_FRAME_BYTES and max(map(len, buffer.split(b"\n\n"))) > MAX_FRAME_BYTES:
            raise _too_large(f"A frame is over the limit of {MAX_FRAME_BYTES >> 20} MiB.")
        cut = buffer.rfind(b"\n\n", unsearched)
        if cut < 0:
            return []
        text = buffer[:cut].decode("utf-8-sig" if self._at_start else "utf-8", "replace")
        self._at_start = False
        del buffer[: cut + 2]

        frames: list[Frame] = []
        for block in text.split("\n\n"):
            if block[:6] == "data: " and "\n" not in block:  # nearly every frame is one line of prose
                frames.append(("", block[6:], time))
            elif frame := _read_fields(block, time):
                frames.append(frame)
        self._frames += len(frames)
        if self._frames > MAX_FRAMES:
            raise _too_large(f"The stream is over the limit of {MAX_FRAMES:,} frames.")
        return frames


def _read_fields(block: str, time: float | None) -> Frame | None:
    name = ""
    data = []
    for line in block.split("\n"):
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.removeprefix(" ")
    return ("" if name == "message" else name, "\n".join(data), time) if data else None


def _too_large(message: str) -> StreamTooLargeError:
    return StreamTooLargeError(message, "No real answer is that big: check its source.", code="too_large")
