"""`near=` and `within=`: from what the user passes to a geometry, and to the question that is sent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from ..answers.recording import plain
from ..errors import UsageError
from ..protocol import whereabouts
from ..protocol.content import Place
from ..protocol.geo import Box, narrowest_box, near
from .messages import checked_question

Geometry = dict[str, Any]


def located(question: str, name: str, where: Any) -> tuple[str, Geometry]:
    """The question with its sentence, and the geometry to draw. `name` is "near" or "within"."""
    question = checked_question(question)
    if isinstance(where, Box):
        return whereabouts.with_area(question, where), _outline(where)
    try:
        geometry = _geometry(where, may_be_position=name == "near")
        points = list(_points(geometry))
    except (LookupError, TypeError, ValueError, AttributeError):
        kinds = "(lat, lng), a located Place, or" if name == "near" else '"view", or'
        advice = f"Pass {kinds} a geometry such as Shapely's or GeoPandas's."
        raise UsageError(f"{name} cannot be this {type(where).__name__}.", advice) from None
    if not points:
        raise UsageError(f"{name} has no position.", "Pass something that is located.")
    if stray := next((point for point in points if not (abs(point[0]) <= 180 and abs(point[1]) <= 90)), None):
        advice = "A position is (lat, lng). Give a geometry in degrees, or as a GeoSeries with its CRS."
        raise UsageError(f"{name} holds lat {stray[1]}, lng {stray[0]}, which is not on the globe.", advice)
    box = narrowest_box(points)
    if name == "near":
        return whereabouts.with_spot(
            question, (box.west + box.east) / 2, (box.south + box.north) / 2
        ), geometry
    if box.west == box.east or box.south == box.north:
        raise UsageError("within has no area.", "Pass a polygon, or use near.")
    return whereabouts.with_area(question, box), geometry


def is_same_area(a: str | None, b: str | None) -> bool:
    """Whether two questions' areas mostly overlap, as one view does at two sizes of the map."""
    first, second = (whereabouts.split(question or "")[2] for question in (a, b))
    if not (first and second):
        return False
    width = min(first.east, second.east) - max(first.west, second.west)
    height = min(first.north, second.north) - max(first.south, second.south)
    largest = max((box.east - box.west) * (box.north - box.south) for box in (first, second))
    return width > 0 and width * height >= 0.6 * largest


def _geometry(where: Any, may_be_position: bool) -> Geometry:
    if isinstance(where, Place):
        return {"type": "Point", "coordinates": where.point or []}
    if getattr(where, "crs", None):
        where = where.to_crs(4326)
    where = getattr(getattr(where, "geometry", where), "__geo_interface__", where)
    if isinstance(where, Mapping):
        if where["type"] not in ("Feature", "FeatureCollection"):
            return dict(plain(where))
        parts = [plain(one["geometry"]) for one in where.get("features", [where]) if one["geometry"]]
        return parts[0] if len(parts) == 1 else {"type": "GeometryCollection", "geometries": parts}
    lat, lng = where
    if not (may_be_position and isinstance(lat, Real) and isinstance(lng, Real)):
        raise TypeError
    return {"type": "Point", "coordinates": [float(lng), float(lat)]}


def _points(part: Any) -> Iterator[list[float]]:
    if isinstance(part, dict):
        part = part["geometries"] if "geometries" in part else part["coordinates"]
    if part and not isinstance(part[0], list | dict):
        yield [float(part[0]), float(part[1])]
    else:
        for inner in part:
            yield from _points(inner)


def _outline(box: Box) -> Geometry:
    # In thirds, because each step of a line goes the short way round the world.
    lngs = [near(box.west + (box.east - box.west) * part / 3, 0) for part in range(4)]
    ring = [*([lng, box.south] for lng in lngs), *([lng, box.north] for lng in reversed(lngs))]
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
