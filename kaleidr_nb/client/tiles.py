"""Weather tiles, fetched by the kernel so that the key never reaches the browser."""

from __future__ import annotations

import asyncio
import base64
import math
from collections import OrderedDict
from collections.abc import Sequence

import httpx

from ..protocol.camera import TILE_PX, Tile, View, tiles_under
from ..protocol.cards import WeatherLayer
from .credentials import is_loopback, is_private, origin
from .transport import Transport, read_up_to

MAX_TILE_BYTES = 2 * 2**20
MAX_TILES_PER_VIEW = 48  # a full 4K screen needs more, and gets the next coarser zoom
_CACHE_BYTES = 32 * 2**20
_DEADLINE_S = 20
_AT_ONCE = 6
_DEEPEST = 18
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/webp", "image/gif")


def weather_tiles(layer: WeatherLayer, view: View) -> list[Tile]:
    """The layer's tiles that cover the view."""
    zoom = round(view.zoom - math.log2(max(layer.tile_size or TILE_PX, TILE_PX) / TILE_PX))
    deepest = _DEEPEST if layer.max_zoom is None else layer.max_zoom
    return tiles_under(view, max(min(zoom, deepest), 0), MAX_TILES_PER_VIEW)


class _TileError(Exception):
    pass


class TileSource:
    """One layer's tiles, as data URIs. None is asked for twice while it is in the cache."""

    def __init__(self, transport: Transport, template: str) -> None:
        self._transport = transport
        self._template = template
        self._cache: OrderedDict[Tile, str] = OrderedDict()
        self._cached_bytes = 0
        self._slots = asyncio.Semaphore(_AT_ONCE)

    async def fetch(self, tiles: Sequence[Tile]) -> tuple[dict[Tile, str], str | None]:
        """The tiles that came, and why any did not."""
        real = {tile: tile._replace(x=tile.x % 2**tile.z) for tile in tiles}
        async with self._transport.session() as session, asyncio.TaskGroup() as group:
            tasks = {
                tile: group.create_task(self._get(session, tile)) for tile in dict.fromkeys(real.values())
            }
        results = {tile: tasks[real[tile]].result() for tile in tiles}
        problem = next((str(result) for result in results.values() if not isinstance(result, str)), None)
        return {tile: result for tile, result in results.items() if isinstance(result, str)}, problem

    async def _get(self, session: httpx.AsyncClient, tile: Tile) -> str | _TileError:
        if tile in self._cache:
            self._cache.move_to_end(tile)
            return self._cache[tile]
        try:
            async with self._slots, asyncio.timeout(_DEADLINE_S):
                result = await self._download(session, tile)
        except _TileError as problem:
            return problem
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, OverflowError) as problem:
            return _TileError(type(problem).__name__)
        self._cache[tile] = result
        self._cached_bytes += len(result)
        while self._cached_bytes > _CACHE_BYTES:
            self._cached_bytes -= len(self._cache.popitem(last=False)[1])
        return result

    async def _download(self, session: httpx.AsyncClient, tile: Tile) -> str:
        url, root = self._address(tile), self._transport.root
        is_own = origin(url) == origin(root)
        is_allowed = is_loopback(root) if is_loopback(url) else url.scheme == "https" and not is_private(url)
        if not is_own and not is_allowed:
            raise _TileError("their address is not a public https one")
        async with session.stream("GET", url, auth=self._transport.auth if is_own else None) as reply:
            kind = reply.headers.get("content-type", "").partition(";")[0].strip().lower()
            if reply.status_code != 200 or kind not in _IMAGE_TYPES:
                raise _TileError(
                    "the reply is no image" if reply.status_code == 200 else f"HTTP {reply.status_code}"
                )
            image = await read_up_to(reply, MAX_TILE_BYTES)
        if len(image) > MAX_TILE_BYTES:
            raise _TileError(f"a tile is over the limit of {MAX_TILE_BYTES >> 20} MiB")
        return f"data:{kind};base64,{base64.b64encode(image).decode()}"

    def _address(self, tile: Tile) -> httpx.URL:
        path = self._template
        for axis, value in tile._asdict().items():
            if f"{{{axis}}}" not in path:
                raise _TileError(f"their address has no {{{axis}}}")
            path = path.replace(f"{{{axis}}}", str(value))
        if path.startswith(("/inference-api/", "//")) or httpx.URL(path).is_absolute_url:
            return self._transport.root.join(path)
        return httpx.URL(self._transport.url("/" + path.lstrip("/")))
