"""Basemap tiles kept on disk, within a limit. A cache that cannot be read or written is an empty one."""

from __future__ import annotations

import hashlib
import json
import os
import re
import uuid
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ..render.figure import TileImage

MAX_CACHE_BYTES = 100 * 2**20
_BLOCK = 4096  # the least that a file takes on disk, so that tiny tiles count too
_OURS = re.compile(r"[0-9a-f]{32}\.tile")  # the folder may be one where the user keeps other files


class SavedTile(NamedTuple):
    """A tile, with what is needed to ask whether it has changed."""

    image: TileImage
    expires: float
    """In seconds since the epoch."""
    conditions: dict[str, str]
    """The headers of a request that sends the tile again only if it has changed."""


class TileCache:
    """The folder that KALEIDR_TILE_CACHE names, or else one in the user's cache folder.

    A file is a line of JSON and then the image. Its name is a hash, since an address may hold a key.
    """

    def __init__(self) -> None:
        chosen = os.environ.get("KALEIDR_TILE_CACHE", "").strip()
        self._folder = (
            Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("kaleidr-nb") / "tiles"
        )

    def get(self, url: str) -> SavedTile | None:
        """The tile from this address, even if it has expired. A damaged one is missing."""
        with suppress(OSError, ValueError, TypeError):
            header, _, content = self._path(url).read_bytes().partition(b"\n")
            media_type, expires, conditions, checksum = json.loads(header)
            if zlib.crc32(content) == checksum:
                return SavedTile(TileImage(media_type, content), expires, conditions)
        return None

    def put(self, url: str, tile: SavedTile) -> None:
        """Keep the tile. Another process that reads meanwhile gets the old one or the new one."""
        (media_type, content), draft = tile.image, self._path(uuid.uuid4().hex)
        header = json.dumps([media_type, tile.expires, tile.conditions, zlib.crc32(content)])
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)  # tiles tell where the user has looked
            draft.write_bytes(header.encode() + b"\n" + content)
            draft.replace(self._path(url))

    def trim(self) -> None:
        """Delete the tiles that were fetched longest ago, until the rest are within the limit."""
        files = []
        for path in filter(lambda path: _OURS.fullmatch(path.name), self._folder.glob("*.tile")):
            with suppress(OSError):
                facts = path.stat()
                files.append((facts.st_mtime_ns, max(facts.st_size, _BLOCK), path))
        total = 0
        for _, size, path in sorted(files, reverse=True):
            total += size
            if total > MAX_CACHE_BYTES:
                with suppress(OSError):
                    path.unlink()

    def _path(self, url: str) -> Path:
        return self._folder / f"{hashlib.sha256(url.encode(errors='replace')).hexdigest()[:32]}.tile"
