"""The rows and columns of each table, which GeoJSON and data frames both read."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from numbers import Integral, Real
from typing import Any, NamedTuple

from ..protocol.cards import VehiclesLayer
from ..protocol.geo import cut_at_world_edge, geodesic_metres, has_length
from ..protocol.wire import Attribution, Line
from .answer import Answer

Geometry = dict[str, Any] | None
Origin = list[float] | None
Records = Iterator[tuple[tuple[Any, ...], Geometry]]


class Source(NamedTuple):
    columns: dict[str, str]
    """Names, with their pandas types."""
    records: Callable[[Answer, Origin], Records]
    """The values and geometry of each line of the table, for an answer and the position of its row."""
    in_batch: tuple[str, ...] = ()
    """Which of `rank` and `distance_m` it has in a batch."""


def in_batch(source: Source) -> Source:
    """The table with the columns that say whose each line is, and how far from that row's position."""
    if "question" in source.columns:
        return source
    is_ranked, is_measured = "rank" in source.in_batch, "distance_m" in source.in_batch

    def records(answer: Answer, origin: Origin) -> Records:
        for rank, (values, geometry) in enumerate(source.records(answer, origin), 1):
            added: list[Any] = [rank] if is_ranked else []
            if is_measured:
                added.append(
                    geodesic_metres(origin, geometry["coordinates"]) if origin and geometry else None
                )
            yield (answer.question, answer.status, *added, *values), geometry

    types = {"rank": "int64", "distance_m": "float64"}
    columns = _typed("string", "question status") | {name: types[name] for name in source.in_batch}
    return Source(columns | source.columns, records)


def _point(point: list[float] | None) -> Geometry:
    return {"type": "Point", "coordinates": point} if point else None


def _line(line: Line) -> Geometry:
    pieces = [[list(point) for point in piece] for piece in cut_at_world_edge(line) if has_length(piece)]
    if not pieces:
        return None
    if len(pieces) == 1:
        return {"type": "LineString", "coordinates": pieces[0]}
    return {"type": "MultiLineString", "coordinates": pieces}  # RFC 7946, section 3.1.9


def _credit(attribution: Attribution | None) -> tuple[str | None, ...]:
    return (attribution.text, attribution.url, attribution.license) if attribution else (None, None, None)


def _asked_at(answer: Answer) -> str | None:
    return answer.capture.started_at.isoformat() if answer.capture.started_at else None


def json_safe(value: Any) -> Any:
    """A detail or a label in the types that JSON has."""
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, dict):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        return float(value) if math.isfinite(value) else None
    return str(value)


def _places(answer: Answer, origin: Origin) -> Records:
    highlighted = {spot.name for spot in answer.highlights}
    for p in answer.places:
        facts = (p.name, p.lat, p.lng, p.address, p.category, p.icon, p.source, p.id, p.unverified)
        yield (*facts, p.name in highlighted, json_safe(p.details)), _point(p.point)


def _routes(answer: Answer, origin: Origin) -> Records:
    for route in answer.routes:
        for way in (route, *route.alternatives):
            names = (route.id, None if way is route else way.id, route.label, route.profile)
            facts = (route.origin, route.destination, way is route, way.distance_m, way.duration_s)
            yield (*names, *facts, *_credit(route.attribution)), _line(way.coordinates)


def _steps(answer: Answer, origin: Origin) -> Records:
    for route in answer.routes:
        for number, step in enumerate(route.steps, 1):
            facts = (step.text, step.direction_type, step.distance_m, step.duration_s, step.lat, step.lng)
            yield (route.id, number, *facts, *_credit(route.attribution)), _point(step.point)


def _vehicles(answer: Answer, origin: Origin) -> Records:
    if isinstance(layer := answer.layers.get(VehiclesLayer.type), VehiclesLayer):
        for item in layer.vehicles:
            facts = (
                item.first("id", "vehicle_id"),
                item.lat,
                item.lng,
                layer.operator_name,
                _asked_at(answer),
            )
            yield (*facts, json_safe(item.extras), *_credit(layer.attribution)), _point(item.point)


def _shapes(answer: Answer, origin: Origin) -> Records:
    if isinstance(layer := answer.layers.get(VehiclesLayer.type), VehiclesLayer):
        for shape in layer.shapes:
            facts = (layer.operator_name, json_safe(shape.extras))
            yield (*facts, *_credit(layer.attribution)), _line(shape.coordinates)


def _answers(answer: Answer, origin: Origin) -> Records:
    error = (answer.error.message, answer.error.code) if answer.error else (None, None)
    counts = (len(answer.places), len(answer.routes), answer.total_tokens)
    said = (answer.question, answer.status, answer.text, answer.prompt)
    yield (*said, *counts, answer.cached, _asked_at(answer), *error), _point(origin)


def _typed(dtype: str, names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), dtype)


_POSITION = _typed("float64", "lat lng")
_LENGTH = _typed("float64", "distance_m duration_s")
_CREDIT = _typed("string", "attribution attribution_url attribution_license")
_DETAILS = {"details": "string"}
_ASKED_AT = {"asked_at": "datetime64[us, UTC]"}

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
        ("rank", "distance_m"),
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
    "vehicles": Source(
        {"id": "string", **_POSITION, "operator": "string", **_ASKED_AT, **_DETAILS, **_CREDIT},
        _vehicles,
        ("distance_m",),
    ),
    "answers": Source(
        {
            **_typed("string", "question status text prompt"),
            **_typed("int64", "places routes"),
            "total_tokens": "Int64",
            "cached": "bool",
            **_ASKED_AT,
            **_typed("string", "error error_code"),
        },
        _answers,
    ),
}
