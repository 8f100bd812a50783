"""From answers or a sheet to a finished picture: the tiles that it needs, then the file."""

from __future__ import annotations

import asyncio
import base64
import math
import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from ..answers.privacy import public_answer
from ..answers.turn import Turn
from ..arguments import positive
from ..errors import ConfigurationError, KaleidrError, UsageError
from ..protocol.camera import Tile, View
from ..protocol.cards import WeatherLayer
from ..render.basemap import DEFAULT, Basemap, basemap_of
from ..render.captions import description_of, legend_of, notes_on
from ..render.figure import Backdrop, Figure, TileImage
from ..render.image import Format, MapImage, format_for
from ..render.lettering import one_line
from ..render.margins import Legend
from ..render.raster import figure_png, tile_image
from ..render.sheet import Sheet, sheet_of
from ..render.svg import figure_svg
from ..render.unfolding import banner_height, unfolding_gif
from ..render.viewport import Viewport
from .base import BaseClient
from .basemap_tiles import DEADLINE_S, basemap_tiles
from .loop import Job
from .tiles import TileSource, weather_tiles

WIDTH, HEIGHT = 800, 540
_SMALLEST, _LARGEST, _LARGEST_GIF = 100, 8192, 2048  # pixels a side
_SMALL = 0.75  # of the usual picture; less would cut off the pins at its top

Source = Sheet | Sequence[Turn]


def image_of(
    source: Source,
    path: str | os.PathLike[str] | None = None,
    *,
    width: int = WIDTH,
    height: int = HEIGHT,
    basemap: Any = DEFAULT,
    scale: float = 1,
    format: Format | None = None,
    client: BaseClient | TileSource | None = None,
    view: View | None = None,
    hidden: Collection[str] = (),
    cached_only: bool = False,
    compact: bool = False,
    legend: Legend | None = None,
    turns: Sequence[Turn] = (),
) -> MapImage:
    """The picture of a sheet or of turns, saved if `path` is given. See `Answer.to_image` for its keywords.

    `view` gives the centre and the zoom, in place of the sheet's framing; the size is still `width` by
    `height`. `hidden` names kinds of layer to leave out. `client` may be a TileSource, whose weather tiles
    are then not fetched twice. `cached_only` sends no request. `compact` makes a smaller PNG with fewer
    colours. `legend` is pairs of a colour and its meaning. Turns lose their personal data here, but a sheet
    is drawn as it is; `turns` are those that it was made from, which its description, its legend and a GIF
    need.
    """
    format, tiles, scale = format_for(path, format), basemap_of(basemap), positive("scale", scale)
    width, height = _pixels("width", width, scale, format), _pixels("height", height, scale, format)
    if not isinstance(client, BaseClient | TileSource | None):
        raise UsageError(f"client is a {type(client).__name__}.", "Pass the Client that asked the question.")
    turns = _public(turns if isinstance(source, Sheet) else source)
    sheet = source if isinstance(source, Sheet) else sheet_of(turns, hidden=hidden)
    if format == "gif" and not turns:
        raise UsageError("There is no answer here to unfold in a GIF.", "Save a .png or an .svg.")

    room = height - banner_height(height) if format == "gif" else height
    viewport = Viewport(view._replace(width=width, height=room)) if view else Viewport.on(sheet, width, room)
    backdrop, lacks = _backdrop(sheet, viewport, tiles, client, scale > 1, cached_only)
    notes = (*notes_on(sheet, turns), *lacks)
    legend = legend_of(turns) if legend is None else legend
    figure = Figure(sheet, viewport, backdrop, notes, legend, description_of(turns))
    if format == "svg":
        data = figure_svg(figure, scale).encode()
    elif format == "png":
        data = figure_png(figure, scale, compact)
    else:
        data = unfolding_gif(figure, turns, lacks, height - room, scale)
    image = MapImage(data, format, width, height, figure.description, notes)
    if path is not None:
        image.save(path)
    return image


def small_picture(source: Source, legend: Legend | None = None) -> MapImage | None:
    """The picture for a result that ends a cell, or None if it has no marks. It sends no request.

    It shows the ground that `to_image()` does, so that it finds the tiles which that has saved.
    """
    turns = () if isinstance(source, Sheet) else _public(source)
    sheet = source if isinstance(source, Sheet) else sheet_of(turns)
    if not sheet.marks:
        return None
    try:
        basemap = basemap_of(DEFAULT)
    except ConfigurationError:  # a bad KALEIDR_BASEMAP is for to_image to report, and must not hide a result
        basemap = None
    view = Viewport.on(sheet, WIDTH, HEIGHT).view
    return image_of(
        sheet,
        turns=turns,
        width=round(WIDTH * _SMALL),
        height=round(HEIGHT * _SMALL),
        view=view._replace(zoom=view.zoom + math.log2(_SMALL)),
        basemap=basemap,
        legend=legend,
        cached_only=True,
        compact=True,
    )


def with_small_picture(html: str, source: Source, legend: Legend | None = None) -> dict[str, str]:
    """A result's MIME bundle. A host shows one entry, so the HTML holds the picture too."""
    image = small_picture(source, legend)
    if image is None:
        return {"text/html": html}
    return {
        "text/html": f"<div>{html}<p>{image.to_html()}</p></div>",
        "image/png": base64.b64encode(image.data).decode(),
    }


def _public(turns: Sequence[Turn]) -> list[Turn]:
    return [replace(turn, answer=public_answer(turn.answer)) for turn in turns]


def _pixels(name: str, value: Any, scale: float, format: Format) -> int:
    largest = _LARGEST_GIF if format == "gif" else _LARGEST
    advice = f"Pass a whole number of pixels from {_SMALLEST} to {largest:,}."
    if not isinstance(value, Integral) or not _SMALLEST <= int(value) <= largest:
        raise UsageError(f"{name} is {value!r}.", advice)
    if not _SMALLEST <= int(value) * scale <= largest:
        raise UsageError(f"At scale {scale:g}, {name} comes to {int(value) * scale:,.0f}.", advice)
    return int(value)


def _backdrop(
    sheet: Sheet,
    viewport: Viewport,
    basemap: Basemap | None,
    client: BaseClient | TileSource | None,
    is_dense: bool,
    cached_only: bool,
) -> tuple[Backdrop, list[str]]:
    """The tiles that could be had, and a note for each layer that lacks some."""
    backdrop, notes = Backdrop(), []
    if basemap:
        images, problem = basemap_tiles(basemap, viewport, is_dense=is_dense, cached_only=cached_only)
        backdrop = Backdrop(images, one_line(basemap.credit), basemap.opacity)
        if problem:
            notes.append(f"{'Part of the basemap is missing' if images else 'No basemap'}: {problem}.")
    if sheet.weather:
        images, problem = _weather(sheet.weather, viewport, None if cached_only else client)
        backdrop = replace(backdrop, weather=images)
        if problem:
            notes.append(f"{'Some weather tiles are missing' if images else 'No weather tiles'}: {problem}.")
    return backdrop, notes


def _weather(
    layer: WeatherLayer, viewport: Viewport, client: BaseClient | TileSource | None
) -> tuple[dict[Tile, TileImage], str | None]:
    if client is None:
        return {}, "to_image(client=...) fetches them"
    try:
        if isinstance(client, BaseClient):
            client = TileSource(client._transport(), layer.tile_path_template or "")
        wanted = list(filter(viewport.shows, weather_tiles(layer, viewport.view)))
        uris, problem = Job(asyncio.wait_for(client.fetch(wanted), DEADLINE_S)).wait()
    except TimeoutError:
        return {}, "the service is too slow"
    except KaleidrError as error:
        return {}, error.message.rstrip(".")
    files = {tile: tile_image(base64.b64decode(uri.partition(",")[2])) for tile, uri in uris.items()}
    images = {tile: image for tile, image in files.items() if image}
    return images, problem or ("the reply is no image" if len(images) < len(files) else None)
