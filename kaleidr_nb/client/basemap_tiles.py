"""The basemap under a picture, fetched within OpenStreetMap's tile usage policy.

The policy asks for a User-Agent that names the program, a cache that keeps a tile until it expires, and
no download of tiles that are not on show. No client is involved, so no service key can reach a tile host.
"""

from __future__ import annotations

import asyncio
import math
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from importlib.metadata import version

import httpx

from ..errors import KaleidrError
from ..protocol.camera import TILE_PX, Tile, tiles_under
from ..render.basemap import Basemap
from ..render.figure import TileImage
from ..render.raster import tile_image
from ..render.viewport import Viewport
from .loop import Job
from .tile_cache import SavedTile, TileCache
from .tiles import MAX_TILE_BYTES
from .transport import Transport, read_up_to

MAX_TILES = 128  # a larger picture gets the next coarser zoom
_KEPT_S = 7 * 24 * 3600
_AT_ONCE = 6  # as a browser does for each host
_SILENCE_S = 2.5
DEADLINE_S = 10
_STOP_ASKING = (401, 403, 418, 429)
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


def basemap_tiles(
    basemap: Basemap, viewport: Viewport, *, is_dense: bool = False, cached_only: bool = False
) -> tuple[dict[Tile, TileImage], str | None]:
    """The tiles that could be had, and why any could not. `is_dense` asks for @2x tiles, if offered."""
    if is_dense:
        basemap = replace(basemap, url=basemap.url.replace("{r}", "@2x"))
    addresses, cache = _addresses(basemap, viewport), TileCache()
    if not addresses:
        return {}, "it has no tiles for this view"
    saved = {url: cache.get(url) for url in addresses.values()}
    problem: str | None = "to_image() fetches its tiles"
    due = {url: tile for url, tile in saved.items() if tile is None or tile.expires <= time.time()}
    if due and not cached_only:
        download = _Download(cache)
        Job(download.run(due)).wait()
        saved, problem = saved | download.tiles, download.problem
        if download.tiles:
            cache.trim()
    images = {tile: found.image for tile, url in addresses.items() if (found := saved[url])}
    return images, problem if len(images) < len(addresses) else None


def _addresses(basemap: Basemap, viewport: Viewport) -> dict[Tile, str]:
    larger = round(math.log2(basemap.tile_size / TILE_PX))  # tiles of 512 pixels are one zoom coarser
    zoom = min(round(viewport.view.zoom), basemap.max_native_zoom)
    return {
        tile: re.sub("^//", "https://", basemap.tile_url(tile.z + larger, tile.x, tile.y))
        for tile in tiles_under(viewport.view, max(zoom - larger, 0), MAX_TILES)
        if tile.z + larger >= basemap.min_zoom and viewport.shows(tile) and _covers(basemap, tile)
    }


def _covers(basemap: Basemap, tile: Tile) -> bool:
    if basemap.bounds is None:
        return True
    ((south, west), (north, east)), box = basemap.bounds, tile._replace(x=tile.x % 2**tile.z).box
    return box.west < east and west < box.east and box.south < north and south < box.north


class _Download:
    """One picture's requests. After a refusal or a failure to connect, no more are sent."""

    def __init__(self, cache: TileCache) -> None:
        self._cache = cache
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._headers = {"User-Agent": f"kaleidr-nb/{version('kaleidr-nb')} (map pictures for notebooks)"}
        self._has_given_up = False
        self.tiles: dict[str, SavedTile] = {}
        self.problem: str | None = None

    async def run(self, due: Mapping[str, SavedTile | None]) -> None:
        try:
            if (host := httpx.URL(next(iter(due)))).scheme not in ("http", "https"):
                raise ValueError  # such as a path on the notebook's server, which only a browser can find
            keyless = Transport(host, httpx.Auth(), _SILENCE_S, DEADLINE_S)
            async with (
                asyncio.timeout(DEADLINE_S),
                keyless.session() as session,
                asyncio.TaskGroup() as group,
            ):
                for url, expired in due.items():
                    group.create_task(self._get(session, url, expired))
        except TimeoutError:
            self.problem = "the tile server is too slow"
        except KaleidrError as error:
            self.problem = error.message.rstrip(".")
        except (httpx.InvalidURL, ValueError):
            self.problem = "its address is not a full web address"

    async def _get(self, session: httpx.AsyncClient, url: str, expired: SavedTile | None) -> None:
        async with self._slots:
            if self._has_given_up:
                return
            headers = self._headers | (expired.conditions if expired else {})
            try:
                async with session.stream("GET", url, headers=headers, follow_redirects=True) as reply:
                    content = await read_up_to(reply, MAX_TILE_BYTES)
            except (httpx.HTTPError, httpx.InvalidURL, KaleidrError, OSError, ValueError, OverflowError):
                self._has_given_up, self.problem = True, "the tile server could not be reached"
                return
            self._has_given_up |= reply.status_code in _STOP_ASKING
        if reply.status_code == 304 and expired:
            self._keep(url, reply.headers, expired.image, expired.conditions)
        elif reply.status_code != 200:
            self.problem = f"the tile server replied HTTP {reply.status_code}"
        elif len(content) <= MAX_TILE_BYTES and (image := tile_image(content)):
            self._keep(url, reply.headers, image, {})
        else:
            self.problem = "the tile server's reply is not a tile"

    def _keep(self, url: str, headers: httpx.Headers, image: TileImage, earlier: dict[str, str]) -> None:
        conditions = {
            ask: said for name, ask in _CONDITIONS.items() if (said := headers.get(name)) and said.isascii()
        }
        self.tiles[url] = SavedTile(image, _expiry(headers), earlier | conditions)
        if "no-store" not in headers.get("cache-control", "").lower():
            self._cache.put(url, self.tiles[url])


def _expiry(headers: httpx.Headers) -> float:
    """When the server says, but no sooner than in a week, unless it wants to be asked each time."""
    control, now = headers.get("cache-control", "").lower(), time.time()
    if "no-cache" in control:
        return now
    if age := re.search(r"\bmax-age=(\d{1,10})", control):
        return now + max(int(age[1]), _KEPT_S)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(headers.get("expires", "")).timestamp(), now + _KEPT_S)
    return now + _KEPT_S
