"""Where on a picture a place, a line or a tile falls."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from ..protocol.camera import TILE_PX, Framing, Tile, View, meridian_of, project, view_of
from ..protocol.geo import EARTH_RADIUS_M, Point, cut_at_world_edge, narrowest_box, near
from .looks import Rect
from .marks import Stroke
from .sheet import Sheet

Pixel = tuple[float, float]

_BLEED = 60  # a mark whose point is this far outside may still reach in
_FINEST = 0.5  # a line's steps of fewer pixels than this cannot be seen


class Viewport:
    """A view in pixels from the picture's top left, with marks on the world centred on `meridian`."""

    def __init__(self, view: View, meridian: float | None = None) -> None:
        self.view = view
        self.width, self.height = round(view.width), round(view.height)
        self.meridian = view.lng if meridian is None else meridian
        self.world: float = TILE_PX * 2.0**view.zoom
        x, y = project(view.lng, view.lat)
        # Whole pixels, as in Leaflet, so that tiles stay sharp.
        self.left, self.top = round(x * self.world - view.width / 2), round(y * self.world - view.height / 2)
        self._reach = Rect(-_BLEED, -_BLEED, self.width + _BLEED, self.height + _BLEED)

    @classmethod
    def on(cls, sheet: Sheet, width: float, height: float) -> Viewport:
        """The view that a live map of this size takes of the sheet."""
        framing = sheet.framing
        if framing is None:
            lines = [mark.line if isinstance(mark, Stroke) else [mark.point] for mark in sheet.marks]
            if not (points := [point for line in lines for point in line]):
                return cls(View(20, 0, max(math.ceil(math.log2(width / TILE_PX)), 0), width, height))
            framing = Framing(narrowest_box(points))
        return cls(view_of(framing, width, height), meridian_of(framing.box))

    @property
    def metres_per_pixel(self) -> float:
        """At the middle of the picture."""
        return math.tau * EARTH_RADIUS_M * math.cos(math.radians(self.view.lat)) / self.world

    def pixel(self, point: Point) -> Pixel:
        """Where a point falls, which may be outside."""
        x, y = project(near(point[0], self.meridian), point[1])
        return x * self.world - self.left, y * self.world - self.top

    def reaches(self, x: float, y: float) -> bool:
        """Whether a mark at this pixel may show."""
        return -_BLEED <= x <= self.width + _BLEED and -_BLEED <= y <= self.height + _BLEED

    def tile_rect(self, tile: Tile) -> Rect:
        """In whole pixels, so that no seam shows between neighbours."""
        side = self.world / 2**tile.z
        edges = (tile.x, tile.y, tile.x + 1, tile.y + 1)
        return Rect(*(round(edge * side) for edge in edges)).moved(-self.left, -self.top)

    def shows(self, tile: Tile) -> bool:
        """Whether any of the tile is in the picture."""
        left, top, right, bottom = self.tile_rect(tile)
        return left < self.width and right > 0 and top < self.height and bottom > 0

    def runs(self, line: Sequence[Point]) -> Iterator[list[Pixel]]:
        """The stretches of a line that are in the picture, without the steps that are too small to see."""
        for piece in cut_at_world_edge(line, self.meridian):
            run: list[Pixel] = []
            for step in pairwise(self._thinned(piece)):
                if inside := _clipped(*step, self._reach):
                    if run and run[-1] != inside[0]:
                        yield run
                        run = []
                    run += inside[1:] if run else inside
            if run:
                yield run

    def _thinned(self, line: Sequence[Point]) -> Iterator[Pixel]:
        last_x = last_y = math.inf
        for number, point in enumerate(line, 1):
            x, y = project(point[0], point[1])
            x, y = x * self.world - self.left, y * self.world - self.top
            if abs(x - last_x) + abs(y - last_y) >= _FINEST or number == len(line):
                last_x, last_y = x, y
                yield x, y


def _clipped(start: Pixel, end: Pixel, rect: Rect) -> tuple[Pixel, Pixel] | None:
    """The part of a step that is inside `rect`, by Liang and Barsky's method."""
    (x, y), (left, top, right, bottom) = start, rect
    if left <= x <= right and top <= y <= bottom and left <= end[0] <= right and top <= end[1] <= bottom:
        return start, end
    across, down, enters, leaves = end[0] - x, end[1] - y, 0.0, 1.0
    for outwards, room in ((-across, x - left), (across, right - x), (-down, y - top), (down, bottom - y)):
        if outwards < 0:
            enters = max(enters, room / outwards)
        elif outwards > 0:
            leaves = min(leaves, room / outwards)
        elif room < 0:
            return None
    if enters > leaves:
        return None
    last = end if leaves == 1 else (x + across * leaves, y + down * leaves)
    return (x + across * enters, y + down * enters), last
