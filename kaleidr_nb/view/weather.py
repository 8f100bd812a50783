"""The weather layer: the tiles under the view, kept in step with pans and zooms."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable

from ..client.base import BaseClient
from ..client.loop import Job
from ..client.tiles import MAX_TILES_PER_VIEW, TileSource
from ..errors import KaleidrError
from ..protocol.camera import TILE_PX, Tile, tiles_under
from ..protocol.cards import WeatherLayer
from ..render.marks import Picture
from .group import Group
from .leaflet import AnswerMap

_SETTLE_S = 0.1  # a drag or a zoom reports several views in a row
_DEEPEST = 18


class Weather:
    def __init__(self, on: AnswerMap, paint: Callable[..., None]) -> None:
        self._map = on
        self._paint = paint
        self._group = Group(on, "Weather")
        self._shown: tuple[WeatherLayer | None, BaseClient | None] = (None, None)
        self._source: TileSource | None = None
        self._wanted: list[Tile] = []
        self._job: Job[None] | None = None
        self.problem: str | None = None

    def show(self, layer: WeatherLayer | None, client: BaseClient | None) -> None:
        if (layer, client) != self._shown:
            self._begin(layer, client)
        self._follow()

    def _begin(self, layer: WeatherLayer | None, client: BaseClient | None) -> None:
        self._shown, self._source, self._wanted, self.problem = (layer, client), None, [], None
        self._group.draw([])
        if layer and client is None:
            self.problem = "No tiles are fetched for a recording unless you pass client=."
        elif layer and client:
            try:
                self._source = TileSource(client._transport(), layer.tile_path_template or "")
            except KaleidrError as error:
                self.problem = error.message

    def _follow(self) -> None:
        layer, view, wanted = self._shown[0], self._map.view, []
        if layer and self._source:
            zoom = round(view.zoom - math.log2(max(layer.tile_size or TILE_PX, TILE_PX) / TILE_PX))
            deepest = _DEEPEST if layer.max_zoom is None else layer.max_zoom
            wanted = tiles_under(view, max(min(zoom, deepest), 0), MAX_TILES_PER_VIEW)
        if wanted and wanted == self._wanted:
            return
        if self._job:
            self._job.cancel()
        delay, self._wanted = _SETTLE_S if self._wanted else 0, wanted
        self._job = Job(self._fetch(self._source, wanted, delay)) if self._source else None

    async def _fetch(self, source: TileSource, wanted: list[Tile], delay: float) -> None:
        await asyncio.sleep(delay)
        images, problem = await source.fetch(wanted)

        def draw() -> None:
            if wanted is self._wanted:
                self._group.draw([Picture(tile.box[:2], tile.box[2:], url) for tile, url in images.items()])
                self.problem = problem and f"Weather tiles failed: {problem}."

        self._paint(draw)
