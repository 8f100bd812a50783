"""Where each row of the user's table is."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

from ..errors import UsageError
from ..protocol.geo import near

Origins = list[list[float] | None]

_LATITUDES = ("lat", "latitude")
_LONGITUDES = ("lng", "lon", "long", "longitude")


def positions_in(
    table: Any, columns: Mapping[str, list[Any]], are_needed: bool
) -> tuple[Origins | None, bool]:
    """Each row's `[lng, lat]` if the table has positions, and whether they come from a geometry."""
    has_geometry = getattr(table, "active_geometry_name", None) is not None
    if has_geometry and table.crs is not None:
        points = type(table.geometry)(_points_on(table.geometry.to_numpy()), crs=table.crs)
        return [_geometry_position(point) for point in points.to_crs("EPSG:4326")], True
    if not has_geometry and any(map(_geojson, shapes := columns.get("geometry", []))):
        return [_geometry_position(shape) for shape in shapes], True
    spelt = {name.casefold(): name for name in columns}
    lat, lng = (next((spelt[n] for n in names if n in spelt), None) for names in (_LATITUDES, _LONGITUDES))
    if lat and lng:
        return [_on_globe(*pair) for pair in zip(columns[lng], columns[lat], strict=True)], False
    if has_geometry and are_needed:
        advice = 'Say which it is in, as with table.set_crs("EPSG:4326").'
        raise UsageError("The table's geometry has no CRS, so {lat} and {lng} are not known.", advice)
    return None, False


def _points_on(shapes: Any) -> Any:
    """Each shape's centroid, or where that lies outside the shape, a point that is on it."""
    shapely = import_module("shapely")
    points = shapely.centroid(shapes)
    outside = ~shapely.intersects(shapes, points)
    points[outside] = shapely.point_on_surface(shapes[outside])
    is_line = shapely.get_dimensions(shapes) == 1
    points[is_line] = shapely.line_interpolate_point(shapes[is_line], 0.5, normalized=True)
    return points


def _geojson(shape: object) -> Mapping[str, Any] | None:
    shape = getattr(shape, "__geo_interface__", shape)
    return shape if isinstance(shape, Mapping) and shape.get("coordinates") else None


def _geometry_position(shape: object) -> list[float] | None:
    """The position of a geometry that is in degrees."""
    if (geometry := _geojson(shape)) is None:
        return None
    if geometry.get("type") == "Point":
        return _on_globe(*geometry["coordinates"][:2])
    shapely = import_module("shapely")
    return _geometry_position(_points_on(import_module("numpy").array([shapely.geometry.shape(geometry)]))[0])


def _on_globe(lng: Any, lat: Any) -> list[float] | None:
    with suppress(TypeError, ValueError):
        if abs(float(lat)) <= 90 and abs(float(lng)) <= 360:  # some data runs from 0° to 360°
            return [near(float(lng), 0), float(lat)]
    return None
