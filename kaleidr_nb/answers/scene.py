"""What the map shows after some answers, and what its camera frames."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from itertools import chain

from ..protocol.actions import Padding, Spot
from ..protocol.camera import DEEPEST_ZOOM, DEFAULT_MAX_ZOOM, DEFAULT_PADDING, Framing
from ..protocol.cards import (
    ArrivalsCard,
    Card,
    ConstellationLayer,
    Exhibit,
    HeritageCard,
    Layer,
    RailCard,
    SatelliteCard,
    StreetViewCard,
    TreesCard,
    VehiclesLayer,
    WeatherCard,
)
from ..protocol.content import Place, Route
from ..protocol.geo import EARTH_RADIUS_M, Box, Point, narrowest_box, plain_box
from ..protocol.wire import Located
from .answer import Answer

EDGE_TOLERANCE = 1e-4  # degrees: about 10 m, for boxes made from rounded coordinates
_REGIONAL_ZOOM = {WeatherCard.type: 11.0, SatelliteCard.type: 4.0}


@dataclass(frozen=True)
class Scene:
    """Each item is paired with the position of the answer that it came from."""

    places: list[tuple[int, Place]] = field(default_factory=list)
    highlights: list[tuple[int, Spot]] = field(default_factory=list)
    routes: list[tuple[int, Route]] = field(default_factory=list)
    cards: list[tuple[int, Card]] = field(default_factory=list)
    layers: list[tuple[int, Layer]] = field(default_factory=list)


def standing_routes(states: Sequence[Sequence[Answer]]) -> list[tuple[int, Route]]:
    """The routes that no later answer has cleared or replaced."""
    routes: list[tuple[int, Route]] = []
    position = 0
    for state in states:
        if any(answer.routes or answer.clears_routes or answer.cleared_route_ids for answer in state):
            gone = {key for answer in state for key in answer.cleared_route_ids}
            gone |= {route.id for answer in state for route in answer.routes if route.id}
            cleared = any(answer.clears_routes for answer in state)
            routes = [] if cleared else [(index, route) for index, route in routes if route.id not in gone]
            routes += [(at, route) for at, answer in enumerate(state, position) for route in answer.routes]
        position += len(state)
    return routes


def scene_of(states: Sequence[Sequence[Answer]]) -> Scene:
    """A state is one turn's answer, or a batch whose answers do not clear each other."""
    last = next((state for state in reversed(states) if state), ())
    current = list(enumerate(last, sum(map(len, states)) - len(last)))
    return Scene(
        places=[(index, place) for index, answer in current for place in answer.places if place.point],
        highlights=[(index, spot) for index, answer in current for spot in answer.highlights],
        routes=standing_routes(states),
        cards=[(index, card) for index, answer in current for card in answer.cards],
        layers=[(index, layer) for index, answer in current for layer in answer.layers.values()],
    )


def framing_of(answers: Sequence[Answer], also: Sequence[Point] = ()) -> Framing | None:
    """One answer's fit; with none, or for a batch, a frame round everything drawn and the points `also`."""
    if len(answers) == 1 and (fit := answers[0].fit):
        sides = DEFAULT_PADDING if fit.padding is None else fit.padding
        padding = (
            (sides.top, sides.right, sides.bottom, sides.left) if isinstance(sides, Padding) else (sides,) * 4
        )
        max_zoom = DEFAULT_MAX_ZOOM if fit.max_zoom is None else min(fit.max_zoom, DEEPEST_ZOOM)
        return Framing(fitted_box(fit.coordinates, answers[0]), padding, max_zoom)
    points = list(chain(also, *map(_drawn_points, answers)))
    if not points:
        return None
    zooms = [_REGIONAL_ZOOM.get(card.kind, DEFAULT_MAX_ZOOM) for answer in answers for card in answer.cards]
    has_detail = any(answer.places or answer.routes for answer in answers)
    return Framing(
        narrowest_box(points), max_zoom=DEFAULT_MAX_ZOOM if has_detail or not zooms else max(zooms)
    )


def fitted_box(coordinates: Sequence[Point], answer: Answer) -> Box:
    """Two far corners can mean either way round the world; what the answer drew settles it."""
    narrow = narrowest_box(coordinates)
    if narrow.east <= 180:
        return narrow
    drawn = _drawn_points(answer)
    return max(
        narrow, plain_box(coordinates), key=lambda box: sum(box.holds(p, EDGE_TOLERANCE) for p in drawn)
    )


def _drawn_points(answer: Answer) -> list[Point]:
    points: list[Point] = [point for place in answer.places if (point := place.point)]
    located = {place.name for place in answer.places if place.lat is not None}
    points += _points([spot for spot in answer.highlights if spot.name not in located])
    for route in answer.routes:
        for way in (route, *route.alternatives):
            points += way.coordinates
        points += _points(route.stops)
    for exhibit in (*answer.cards, *answer.layers.values()):
        points += extent(exhibit)
    return points


def _points(items: Sequence[Located | None]) -> list[Point]:
    return [point for item in items if item and (point := item.point)]


@singledispatch
def extent(exhibit: Exhibit) -> list[Point]:
    """The points that a card or layer puts on the map."""
    return _points([exhibit]) if isinstance(exhibit, Card) else []


@extent.register
def _(card: TreesCard) -> list[Point]:
    if card.point is None:
        return []
    lng, lat = card.point
    rise = math.degrees((card.radius_m or 0) / EARTH_RADIUS_M)
    run = min(rise / math.cos(math.radians(lat)), 80)
    return [[(lng + side * run + 180) % 360 - 180, max(-90, min(90, lat + side * rise))] for side in (-1, 1)]


@extent.register
def _(card: HeritageCard) -> list[Point]:
    return _points([card, *card.sites])


@extent.register
def _(card: RailCard) -> list[Point]:
    return _points([card, card.nearest_station])


@extent.register
def _(card: ArrivalsCard) -> list[Point]:
    return _points([card, card.stop])


@extent.register
def _(card: StreetViewCard) -> list[Point]:
    return _points([card, Located(lat=card.image_lat, lng=card.image_lng)])


@extent.register
def _(layer: VehiclesLayer) -> list[Point]:
    return _points(layer.vehicles) or [point for shape in layer.shapes for point in shape.coordinates]


@extent.register
def _(layer: ConstellationLayer) -> list[Point]:
    return _points(layer.features) or [point for track in layer.tracks for point in track.coordinates]
