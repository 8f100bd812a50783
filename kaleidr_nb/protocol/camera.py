"""Web Mercator geometry: the view that frames a box, and the tiles under a view."""

from __future__ import annotations

import math
from typing import NamedTuple

from .geo import Box

TILE_PX = 256
MAX_LAT = 85.0511287798
DEFAULT_PADDING = 48.0  # room for a pin above the top point
DEFAULT_MAX_ZOOM = 16.0
DEEPEST_ZOOM = 19.0
MOST_PADDING = 0.8  # of the map's width or height, so that a huge padding still leaves a view
_NEAR_THE_EDGE = 150  # degrees; a view beyond this looks across 180°


class Framing(NamedTuple):
    """What the camera should show."""

    box: Box
    padding: tuple[float, float, float, float] = (DEFAULT_PADDING,) * 4
    """Top, right, bottom, left."""
    max_zoom: float = DEFAULT_MAX_ZOOM


class View(NamedTuple):
    lat: float
    lng: float
    zoom: float
    width: float
    height: float


def project(lng: float, lat: float) -> tuple[float, float]:
    """Fractions of the world's width and height, from its top left."""
    sine = math.sin(math.radians(max(-MAX_LAT, min(MAX_LAT, lat))))
    return (lng + 180) / 360, 0.5 - math.atanh(sine) / (2 * math.pi)


def unproject(x: float, y: float) -> tuple[float, float]:
    return x * 360 - 180, math.degrees(math.atan(math.sinh(math.pi * (1 - 2 * y))))


def view_of(framing: Framing, width: float, height: float) -> View:
    """The closest whole zoom that shows the box inside the padding."""
    top, bottom = _within(framing.padding[0], framing.padding[2], height)
    left, right = _within(framing.padding[3], framing.padding[1], width)
    x0, y0 = project(framing.box.west, framing.box.north)
    x1, y1 = project(framing.box.east, framing.box.south)
    zoom = framing.max_zoom
    for room, span in ((width - left - right, x1 - x0), (height - top - bottom, y1 - y0)):
        if span > 0:
            zoom = min(zoom, math.log2(room / (span * TILE_PX)))
    zoom = max(math.floor(zoom), 0)
    world = TILE_PX * 2**zoom
    lng, lat = unproject((x0 + x1 + (right - left) / world) / 2, (y0 + y1 + (bottom - top) / world) / 2)
    return View(lat, lng, zoom, width, height)


def meridian_of(box: Box) -> float:
    """The middle of the copy of the world that marks are drawn on, while the camera frames this box."""
    if max(-box.west, box.east) <= _NEAR_THE_EDGE:
        return 0
    middle = (box.west + box.east) / 2
    return math.copysign(180, middle) if box.east - box.west < 100 else middle  # steady while more pins come


def _within(before: float, after: float, size: float) -> tuple[float, float]:
    scale = min(1, MOST_PADDING * size / (before + after)) if before + after else 1
    return before * scale, after * scale


class Tile(NamedTuple):
    """`x` runs past the world's edge on its other copies."""

    z: int
    x: int
    y: int

    @property
    def box(self) -> Box:
        west, north = unproject(self.x / 2**self.z, self.y / 2**self.z)
        east, south = unproject((self.x + 1) / 2**self.z, (self.y + 1) / 2**self.z)
        return Box(west, south, east, north)


def tiles_under(view: View, zoom: int, most: int) -> list[Tile]:
    """The tiles that cover the view, from a coarser zoom if `zoom` needs more than `most`."""
    x, y = project(view.lng, view.lat)
    world = TILE_PX * 2**view.zoom
    reach_x, reach_y = view.width / 2 / world, view.height / 2 / world
    while True:
        count = 2**zoom
        columns = range(math.floor((x - reach_x) * count), math.floor((x + reach_x) * count) + 1)
        rows = range(
            max(math.floor((y - reach_y) * count), 0), min(math.floor((y + reach_y) * count) + 1, count)
        )
        if len(columns) * len(rows) <= most or zoom == 0:
            return [Tile(zoom, column, row) for row in rows for column in columns[:most]]
        zoom -= 1
