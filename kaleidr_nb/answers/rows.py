"""The rows and columns of each table, which GeoJSON and data frames both read."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..protocol.cards import VehiclesLayer
from ..protocol.geo import cut_at_world_edge
from ..protocol.wire import Attribution, Line
from .answer import Answer

Geometry = dict[str, Any] | None
Rows = Iterator[tuple[tuple[Any, ...], Geometry]]


class Source(NamedTuple):
    columns: dict[str, str]
    """Names, with their pandas types."""
    rows: Callable[[Answer], Rows]


def _point(point: list[float] | None) -> Geometry:
    return {"type": "Point", "coordinates": point} if point else None


def _line(line: Line) -> Geometry:
    if len(line) < 2:
        return None
    pieces = [[list(point) for point in piece] for piece in cut_at_world_edge(line)]
    if len(pieces) == 1:
        return {"type": "LineString", "coordinates": pieces[0]}
    return {"type": "MultiLineString", "coordinates": pieces}  # RFC 7946, section 3.1.9


def _credit(attribution: Attribution | None) -> tuple[str | None, str | None]:
    return (attribution.text, attribution.url) if attribution else (None, None)


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _json_safe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_json_safe(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _places(answer: Answer) -> Rows:
    highlighted = {spot.name for spot in answer.highlights}
    for p in answer.places:
        facts = (p.name, p.lat, p.lng, p.address, p.category, p.icon, p.source, p.id, p.unverified)
        yield (*facts, p.name in highlighted, _json_safe(p.details)), _point(p.point)


def _routes(answer: Answer) -> Rows:
    for route in answer.routes:
        for way in (route, *route.alternatives):
            names = (route.id, None if way is route else way.id, route.label, route.profile)
            facts = (route.origin, route.destination, way is route, way.distance_m, way.duration_s)
            yield (*names, *facts, *_credit(route.attribution)), _line(way.coordinates)


def _steps(answer: Answer) -> Rows:
    for route in answer.routes:
        for number, step in enumerate(route.steps, 1):
            facts = (step.text, step.direction_type, step.distance_m, step.duration_s, step.lat, step.lng)
            yield (route.id, number, *facts, *_credit(route.attribution)), _point(step.point)


def _vehicles(answer: Answer) -> Rows:
    if isinstance(layer := answer.layers.get(VehiclesLayer.type), VehiclesLayer):
        for item in layer.vehicles:
            facts = (item.first("id", "vehicle_id"), item.lat, item.lng, layer.operator_name)
            yield (*facts, _json_safe(item.extras), *_credit(layer.attribution)), _point(item.point)


def _shapes(answer: Answer) -> Rows:
    if isinstance(layer := answer.layers.get(VehiclesLayer.type), VehiclesLayer):
        for shape in layer.shapes:
            facts = (layer.operator_name, _json_safe(shape.extras))
            yield (*facts, *_credit(layer.attribution)), _line(shape.coordinates)


def _answers(answer: Answer) -> Rows:
    error = (answer.error.message, answer.error.code) if answer.error else (None, None)
    counts = (len(answer.places), len(answer.routes), answer.total_tokens)
    yield (answer.status, answer.text, answer.prompt, *counts, answer.cached, *error), None


def _typed(dtype: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), dtype)


_POSITION = _typed("float64", "lat lng")
_LENGTH = _typed("float64", "distance_m duration_s")
_CREDIT = _typed("string", "attribution attribution_url")
_DETAILS = {"details": "object"}

SHAPES = Source({"operator": "string", **_DETAILS, **_CREDIT}, _shapes)
TABLES = {
    "places": Source(
        {
            "name": "string",
            **_POSITION,
            **_typed("string", "address category icon source id"),
            **_typed("bool", "unverified highlighted"),
            **_DETAILS,
        },
        _places,
    ),
    "routes": Source(
        {
            **_typed("string", "id alternative_id label profile origin destination"),
            "primary": "bool",
            **_LENGTH,
            **_CREDIT,
        },
        _routes,
    ),
    "steps": Source(
        {
            "route_id": "string",
            "step": "int64",
            **_typed("string", "text direction_type"),
            **_LENGTH,
            **_POSITION,
            **_CREDIT,
        },
        _steps,
    ),
    "vehicles": Source({"id": "string", **_POSITION, "operator": "string", **_DETAILS, **_CREDIT}, _vehicles),
    "answers": Source(
        {
            **_typed("string", "status text prompt"),
            **_typed("int64", "places routes"),
            "total_tokens": "Int64",
            "cached": "bool",
            **_typed("string", "error error_code"),
        },
        _answers,
    ),
}
