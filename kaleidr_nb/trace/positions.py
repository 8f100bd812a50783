"""Reads the positions, tables of true positions and areas that expectations are given."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import narwhals.stable.v1 as nw

from ..errors import UsageError
from ..protocol.content import Place
from ..protocol.geo import Point, near

Polygon = list[list[Point]]
"""Closed rings: the outline, then its holes."""

_COLUMNS = {"name": ("name",), "lat": ("lat", "latitude"), "lng": ("lng", "lon", "long", "longitude")}


def point_of(where: Any) -> Point:
    """`[lng, lat]` for a `(lat, lng)` pair, a located `Place` or a GeoJSON point."""
    try:
        if isinstance(where, Place):
            lat, lng = where.lat, where.lng
        elif isinstance(where, Mapping) and "lat" in where:
            lat, lng = where["lat"], where["lng"]
        elif isinstance(where, Mapping) or hasattr(where, "__geo_interface__"):
            [(_, shape)] = _features(where)
            lng, lat = shape["coordinates"][:2]
        else:
            lat, lng = [] if isinstance(where, str) else where
        point = [float(lng), float(lat)]  # type: ignore[arg-type]
    except (TypeError, ValueError, LookupError):
        point = []
    if not (point and abs(point[0]) <= 180 and abs(point[1]) <= 90):
        advice = "Pass (lat, lng) in degrees, a Place that is located, or a point."
        raise UsageError(f"{where!r:.80} is not a position.", advice)
    return point


def points_by_name(table: Any) -> dict[str, list[Point]]:
    """From a mapping of names to positions, places, a table or features. A name may have several."""
    points: dict[str, list[Point]] = {}
    for name, where in _rows(table):
        try:
            points.setdefault(str(name), []).append(point_of(where))
        except UsageError as problem:
            raise UsageError(f"In the row for {name!r}, {problem.message}", problem.advice) from None
    return points


def _rows(table: Any) -> Iterable[tuple[Any, Any]]:
    if hasattr(table, "__geo_interface__") or (isinstance(table, Mapping) and "features" in table):
        features = _features(table)
        if all("name" in properties for properties, _ in features):
            return [(properties["name"], shape) for properties, shape in features]
    elif isinstance(table, Mapping):
        return table.items()
    elif isinstance(table, Sequence) and all(isinstance(place, Place) for place in table):
        return [(place.name, place) for place in table if place.point]
    elif isinstance(frame := nw.from_native(table, eager_only=True, pass_through=True), nw.DataFrame):
        titles = {str(title).strip().lower(): title for title in frame.columns}
        columns = [
            next((titles[word] for word in words if word in titles), "") for words in _COLUMNS.values()
        ]
        if all(columns):
            return [(name, (lat, lng)) for name, lat, lng in frame.select(columns).rows()]
    advice = "Pass a table with name, lat and lng columns, or a dict of names to (lat, lng)."
    raise UsageError(f"This {type(table).__name__} does not give names with positions.", advice)


def polygons_of(area: Any) -> list[Polygon]:
    """From anything that holds GeoJSON polygons, or from a list of `(lat, lng)` corners."""
    if isinstance(area, list | tuple):
        polygons = [[list(map(point_of, area))]]
    else:
        shapes = [shape for _, shape in _features(area) if shape]
        polygons = [shape["coordinates"] for shape in shapes if shape["type"] == "Polygon"]
        polygons += [
            part for shape in shapes if shape["type"] == "MultiPolygon" for part in shape["coordinates"]
        ]
    if not polygons or not all(polygon and all(len(ring) > 2 for ring in polygon) for polygon in polygons):
        advice = "Pass a polygon, as GeoJSON or from Shapely or GeoPandas, or a list of (lat, lng) corners."
        raise UsageError(f"This {type(area).__name__} holds no polygon.", advice)
    if any(abs(corner[0]) > 360 or abs(corner[1]) > 90 for polygon in polygons for corner in polygon[0]):
        raise UsageError(
            "The polygon is not in degrees of longitude and latitude.", "Convert it to EPSG:4326."
        )
    return [list(map(_unbroken, polygon)) for polygon in polygons]


def holds(polygon: Polygon, point: Point) -> bool:
    """Whether the point is inside the outline and in none of the holes."""
    outline, *holes = (
        any(_encloses(ring, point[0] + turn, point[1]) for turn in (0, 360, -360)) for ring in polygon
    )
    return outline and not any(holes)


def _encloses(ring: list[Point], lng: float, lat: float) -> bool:
    crossings = sum(
        lng < a[0] + (b[0] - a[0]) * (lat - a[1]) / (b[1] - a[1])
        for a, b in pairwise(ring)
        if (a[1] > lat) != (b[1] > lat)
    )
    return crossings % 2 == 1


def _unbroken(ring: Sequence[Point]) -> list[Point]:
    """Closed, with each side going the short way round the world, unless it goes the whole way."""
    corners: list[Point] = [ring[0][:2]]
    for a, b in pairwise([*ring, ring[0]]):
        step = b[0] - a[0]
        corners.append([corners[-1][0] + (step if abs(step) == 360 else near(step, 0)), b[1]])
    return corners


def _features(source: Any) -> list[tuple[Mapping[str, Any], Any]]:
    """Each feature's properties and geometry, in degrees."""
    if getattr(source, "crs", None):
        source = source.to_crs(4326)
    shape = getattr(source, "__geo_interface__", source)
    if not isinstance(shape, Mapping) or "type" not in shape:
        return []
    if parts := shape.get("features") or shape.get("geometries"):
        return [feature for part in parts for feature in _features(part)]
    return [(shape.get("properties") or {}, shape.get("geometry", shape))]
