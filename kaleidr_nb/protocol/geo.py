"""Distances and boxes on the globe, across 180° too. Points are `[lng, lat]`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from geographiclib.geodesic import Geodesic

Point = Sequence[float]
EARTH_RADIUS_M = 6_371_008.8


class Box(NamedTuple):
    """`east` is over 180 when the box crosses the antimeridian."""

    west: float
    south: float
    east: float
    north: float

    def holds(self, point: Point, margin: float = 0) -> bool:
        """Whether the point is inside, give or take `margin` degrees."""
        along = (point[0] - self.west + margin) % 360
        return (
            along <= self.east - self.west + 2 * margin
            and self.south - margin <= point[1] <= self.north + margin
        )


def metres_between(a: Point, b: Point) -> float:
    lat_a, lat_b, turn = math.radians(a[1]), math.radians(b[1]), math.radians(b[0] - a[0])
    chord = math.sin((lat_b - lat_a) / 2) ** 2 + math.cos(lat_a) * math.cos(lat_b) * math.sin(turn / 2) ** 2
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(min(chord, 1)))


def geodesic_metres(a: Point, b: Point) -> float:
    """On the WGS 84 ellipsoid, as a GIS measures. `metres_between` is faster, and within 0.6 % of it."""
    return float(Geodesic.WGS84.Inverse(a[1], a[0], b[1], b[0], Geodesic.DISTANCE)["s12"])


def has_length(line: Sequence[Point]) -> bool:
    return any(point[0] != line[0][0] or point[1] != line[0][1] for point in line)


def length_m(line: Sequence[Point]) -> float:
    return sum(metres_between(a, b) for a, b in pairwise(line))


def plain_box(points: Sequence[Point]) -> Box:
    lngs, lats = [point[0] for point in points], [point[1] for point in points]
    return Box(min(lngs), min(lats), max(lngs), max(lats))


def narrowest_box(points: Sequence[Point]) -> Box:
    """The box that leaves out the widest empty span of longitude."""
    box = plain_box(points)
    if box.east - box.west <= 180:
        return box
    before, after = max(pairwise(sorted({point[0] for point in points})), key=lambda gap: gap[1] - gap[0])
    is_whole_world = after - before == 360 and box.north - box.south > 90
    if after - before <= 360 - (box.east - box.west) or is_whole_world:
        return box
    return box._replace(west=after, east=before + 360)


def near(lng: float, meridian: float) -> float:
    """The same longitude on the copy of the world that is centred on `meridian`."""
    return lng if abs(lng - meridian) <= 180 else lng + 360 * round((meridian - lng) / 360)


def cut_at_world_edge(line: Sequence[Point], meridian: float = 0) -> list[Sequence[Point]]:
    """The line on the world centred on `meridian`, in pieces, each step going the short way round."""
    if not line:
        return []
    lngs = [point[0] for point in line]
    west, east = min(lngs), max(lngs)
    if east - west <= 180 and meridian - 180 <= west and east <= meridian + 180:
        return [line]
    pieces: list[list[Point]] = [[[near(line[0][0], meridian), line[0][1]]]]
    for point in line[1:]:
        last_lng, last_lat = pieces[-1][-1]
        lng, lat = near(point[0], meridian), point[1]
        if abs(lng - last_lng) > 180:
            side = math.copysign(180, last_lng - lng)
            span = lng + 2 * side - last_lng
            edge_lat = last_lat + (lat - last_lat) * ((meridian + side - last_lng) / span if span else 0)
            pieces[-1].append([meridian + side, edge_lat])
            pieces.append([[meridian - side, edge_lat]])
        pieces[-1].append([lng, lat])
    return [piece for piece in pieces if has_length(piece)]  # a line may only touch the edge
