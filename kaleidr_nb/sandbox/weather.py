"""Made-up temperature tiles, which join seamlessly at every zoom."""

from __future__ import annotations

import math
import struct
import zlib

_SIDE = 32  # pixels; the browser stretches them smoothly
_STOPS = ((49, 104, 214), (120, 198, 235), (250, 240, 160), (240, 120, 70))


def temperature_tile(z: int, x: int, y: int) -> bytes:
    rows = bytearray()
    for row in range(_SIDE):
        rows.append(0)  # PNG's "no filter"
        for column in range(_SIDE):
            rows += _color(_warmth((x + (column + 0.5) / _SIDE) / 2**z, (y + (row + 0.5) / _SIDE) / 2**z, z))
    header = struct.pack(">IIBBBBB", _SIDE, _SIDE, 8, 2, 0, 0, 0)
    chunks = ((b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b""))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def _warmth(x: float, y: float, z: int) -> float:
    waves = 2 ** min(z - z % 3, 12) * math.tau  # coarser far out, or it would be noise
    return 0.5 + 0.25 * math.sin(waves * (x + y)) + 0.24 * math.sin(waves * (2 * x - y))


def _color(warmth: float) -> bytes:
    index, share = divmod(warmth * (len(_STOPS) - 1), 1)
    return bytes(
        round(a + (b - a) * share) for a, b in zip(*_STOPS[int(index) : int(index) + 2], strict=True)
    )
