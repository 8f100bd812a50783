"""The weather layer: the tiles under the view, kept in step with pans and zooms."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping

from ..client.base import BaseClient
from ..client.loop import Job
from ..client.tiles import TileSource, weather_tiles
from ..errors import KaleidrError
from ..protocol.camera import Tile, View
from ..protocol.cards import WeatherLayer
from ..render.marks import Picture

_SETTLE_S = 0.1  # a drag or a zoom reports several views in a row


def tile_marks(images: Mapping[Tile, str]) -> list[Picture]:
    return [Picture(tile.box[:2], tile.box[2:], url) for tile, url in images.items()]


class Weather:
    """Fetches in the background, and asks for a paint when `marks` and `problem` are new."""

    def __init__(self, paint: Callable[..., None]) -> None:
        self.marks: list[Picture] = []
        self.problem: str | None = None
        self.source: TileSource | None = None
        self._paint = paint
        self._shown: tuple[WeatherLayer | None, BaseClient | None] = (None, None)
        self._wanted: list[Tile] = []
        self._job: Job[None] | None = None

    def show(self, layer: WeatherLayer | None, client: BaseClient | None, view: View) -> None:
        if (layer, client) != self._shown:
            self._begin(layer, client)
        wanted = weather_tiles(layer, view) if layer and self.source else []
        if wanted and wanted == self._wanted:
            return
        if self._job:
            self._job.cancel()
        delay, self._wanted = _SETTLE_S if self._wanted else 0, wanted
        self._job = Job(self._fetch(self.source, wanted, delay)) if self.source else None

    def wait(self) -> None:
        """Block until the tiles that are on their way have come, so that none is asked for twice."""

        async def ended(job: Job[None]) -> None:
            event = asyncio.Event()
            job.when_done(event.set)
            await event.wait()

        if job := self._job:
            Job(ended(job)).wait()

    def _begin(self, layer: WeatherLayer | None, client: BaseClient | None) -> None:
        self._shown, self.source, self._wanted, self.marks, self.problem = (layer, client), None, [], [], None
        if layer and client is None:
            self.problem = "No tiles are fetched for a recording unless you pass client=."
        elif layer and client:
            try:
                self.source = TileSource(client._transport(), layer.tile_path_template or "")
            except KaleidrError as error:
                self.problem = error.message

    async def _fetch(self, source: TileSource, wanted: list[Tile], delay: float) -> None:
        await asyncio.sleep(delay)
        images, problem = await source.fetch(wanted)

        def take() -> None:
            if wanted is self._wanted:
                self.marks, self.problem = tile_marks(images), problem and f"Weather tiles failed: {problem}."

        self._paint(take)
