"""Unpacks a compressed reply a little at a time. httpx would unpack each read whole, at any size."""

from __future__ import annotations

import asyncio
import zlib
from collections.abc import AsyncIterator

import httpx

_READABLE = ("gzip", "x-gzip", "deflate")
_UNREADABLE = ("br", "zstd", "compress", "x-compress", "dcb", "dcz")
_PIECE_BYTES = 2**16
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class CompressionError(httpx.DecodingError):
    """The reply is compressed more than once, or in a way that cannot be unpacked in pieces."""


def unpack_in_pieces(reply: httpx.Response) -> None:
    """Make an unread reply give its plain bytes, so that its reader's limit applies in time."""
    named = reply.headers.get_list("content-encoding", split_commas=True)
    reply.headers.pop("content-encoding", None)
    # Other words are ignored, since some servers put a charset or "none" there.
    if encodings := [name.lower() for name in named if name.lower() in _READABLE + _UNREADABLE]:
        assert isinstance(reply.stream, httpx.AsyncByteStream)
        reply.stream = _Unpacked(reply.stream, encodings)


class _Unpacked(httpx.AsyncByteStream):
    def __init__(self, packed: httpx.AsyncByteStream, encodings: list[str]) -> None:
        self._packed = packed
        self._encodings = encodings

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if len(self._encodings) > 1 or self._encodings[0] in _UNREADABLE:
            raise CompressionError(", ".join(self._encodings[:4]))
        unpacker = None
        async for data in self._packed:
            is_full = False
            while data or is_full:
                if unpacker is None:  # "deflate" comes with or without zlib's header, which begins with 8
                    is_bare = self._encodings == ["deflate"] and data[0] & 15 != zlib.DEFLATED
                    unpacker = zlib.decompressobj(-zlib.MAX_WBITS if is_bare else _GZIP_OR_ZLIB)
                try:
                    piece = unpacker.decompress(data, _PIECE_BYTES)
                except zlib.error as problem:
                    raise httpx.DecodingError(f"its compressed data is damaged ({problem})") from None
                data, is_full = unpacker.unconsumed_tail, len(piece) == _PIECE_BYTES
                if unpacker.eof:  # another packed part may follow
                    data, is_full, unpacker = unpacker.unused_data, False, None
                yield piece
                if data:
                    await asyncio.sleep(0)  # so that Stop and the deadlines get their turn

    async def aclose(self) -> None:
        await self._packed.aclose()
