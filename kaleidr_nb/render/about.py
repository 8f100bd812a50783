"""The point or area that a question was asked about, as marks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from .marks import Mark, Pin, Stroke, popup

_INK = "#334155"


def about_marks(geometry: Mapping[str, Any], title: str = "Asked about", color: str = _INK) -> Iterator[Mark]:
    """A badge on each point of a GeoJSON geometry, and a dashed line along each of its lines and rings."""
    for part in geometry.get("geometries", ()):
        yield from about_marks(part, title, color)
    has_points = geometry.get("type") in ("Point", "MultiPoint")
    for line in _lines(geometry.get("coordinates", ())):
        if has_points:
            yield from (Pin(point, popup(title), "?", color, "badge filled") for point in line)
        else:
            yield Stroke(line, color, 2, dashes="8 6")


def _lines(coordinates: Any) -> Iterator[list[list[float]]]:
    """The innermost lists of positions, without their heights."""
    if coordinates and isinstance(coordinates[0], int | float):
        coordinates = [coordinates]
    if coordinates and coordinates[0] and isinstance(coordinates[0][0], int | float):
        yield [[position[0], position[1]] for position in coordinates]
    else:
        for part in coordinates:
            yield from _lines(part)
