"""Parts of one answer that should agree: the camera and what is drawn, a pin and what refers to it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..answers.answer import Answer
from ..answers.scene import EDGE_TOLERANCE, framing_of
from ..protocol.actions import Highlight
from ..protocol.camera import Framing, project
from ..protocol.cards import SatelliteCard, WeatherCard
from ..protocol.content import Route, Way
from ..protocol.events import RouteEvent
from ..protocol.geo import Box, Point, length_m, metres_between, near
from ..units import distance
from .gaps import Course
from .suspicion import Pointer, Suspicion
from .timeline import Timeline

_HIGHLIGHT_SLACK_M = 30
# A line ends on the nearest road, or at a transit stop, which can be well short of a park's or an
# airport's pin. The longer the trip, the larger such a place tends to be.
_ROAD_SLACK_M, _TRANSIT_SLACK_M, _MOST_SLACK_M, _SLACK_SHARE = 200, 1000, 5000, 0.1
_TOO_WIDE = 10  # times what is drawn: over three zoom levels
_FEW_BLOCKS = 2**-15  # of the world's width; a view of this size is close enough for anything
_WIDEST_REGION = 0.5  # of the world's width; one pin may stand for a country that the camera frames


def disagreements(timeline: Timeline) -> Iterator[Suspicion]:
    answer = timeline.answer
    pins = {place.name: (timeline.drawn_at(place), place.point) for place in answer.places if place.point}
    yield from _stray_highlights(timeline, pins)
    for route in answer.routes:
        yield from _missed_ends(timeline, route, pins)
        yield from _missed_stop(timeline, route)
    # An early fit is not meant to hold later pins, so only a complete answer's camera is judged.
    if answer.fit and answer.status == "complete" and (camera := framing_of([answer])):
        fitted_at = timeline.drawn_at(answer.fit)
        yield from list(_outside(timeline, camera.box, fitted_at)) or _too_wide(timeline, camera, fitted_at)


_Pins = dict[str, tuple[int, list[float]]]
"""By name: the event that located the place, and where."""


def _stray_highlights(timeline: Timeline, pins: _Pins) -> Iterator[Suspicion]:
    seen = set()
    for index, subject in timeline.subjects:
        for spot in subject.places if isinstance(subject, Highlight) else ():
            if not spot.point or spot.name not in pins or (spot.name, *spot.point) in seen:
                continue
            seen.add((spot.name, *spot.point))
            pinned_at, pin = pins[spot.name]
            if (gap := metres_between(spot.point, pin)) > _HIGHLIGHT_SLACK_M:
                text = f"the highlight of “{spot.name}” is {distance(gap)} from its pin"
                pointers = Pointer.at(spot.point, "Highlight"), Pointer.at(pin, "Its pin")
                yield Suspicion(max(index, pinned_at), "stray-highlight", text, pointers)


def _missed_ends(timeline: Timeline, route: Route, pins: _Pins) -> Iterator[Suspicion]:
    drawn_at = timeline.drawn_at(route)
    ways: list[Way] = [way for way in (route, *route.alternatives) if len(way.coordinates) > 1]
    for role, verb, end in (("origin", "starts", 0), ("destination", "ends", -1)):
        name = getattr(route, role)
        for known_at, target in filter(None, (pins.get(name), _stated_end(timeline, route, role))):
            if way := next((way for way in ways if _falls_short(route, way, end, target)), None):
                tip, which = way.coordinates[end], "" if way is route else "an alternative of "
                text = (
                    f"{which}route “{route.title}” {verb} {distance(metres_between(tip, target))} from its "
                    f"{role}{f', “{name}”' if name else ''}"
                )
                pointers = Pointer.at(tip, f"The line {verb} here"), Pointer.at(target, role.title())
                yield Suspicion(max(drawn_at, known_at), "route-misses-place", text, pointers)
                break


def _missed_stop(timeline: Timeline, route: Route) -> Iterator[Suspicion]:
    if not route.stops or len(route.coordinates) < 2:
        return
    course, slack = Course(route.coordinates), _slack_m(route, route)
    for stop in route.stops:
        if stop.point and (gap := course.metres_to(stop.point)) > slack:
            name = f"its stop “{stop.name}”" if stop.name else "one of its stops"
            text = f"route “{route.title}” passes {distance(gap)} from {name}"
            pointer = Pointer.at(stop.point, "Missed stop")
            yield Suspicion(timeline.drawn_at(route), "route-misses-place", text, (pointer,))
            return


def _stated_end(timeline: Timeline, route: Route, role: str) -> tuple[int, list[float]] | None:
    """The contract gives an end a label only, but a `route` event may add its coordinates."""
    index = timeline.route_events.get(route.id or "", timeline.drawn_at(route))
    event = timeline.events[index]
    end = getattr(event, role) if isinstance(event, RouteEvent) else None
    return (index, end.point) if end and end.point else None


def _falls_short(route: Route, way: Way, end: int, target: Point) -> bool:
    tip = way.coordinates[end]
    bridged = (
        metres_between(tip, near_end) + metres_between(far_end, target)
        for line in filter(None, route.connectors)
        for near_end, far_end in ((line[0], line[-1]), (line[-1], line[0]))
    )
    gap = min([metres_between(tip, target), *bridged])
    return gap > _ROAD_SLACK_M and gap > _slack_m(route, way)  # the first test spares measuring the line


def _slack_m(route: Route, way: Way) -> float:
    least = _TRANSIT_SLACK_M if route.transit else _ROAD_SLACK_M
    return max(least, min(_SLACK_SHARE * length_m(way.coordinates), _MOST_SLACK_M))


def _outside(timeline: Timeline, box: Box, fitted_at: int) -> Iterator[Suspicion]:
    answer = timeline.answer
    drawn: list[tuple[object, str, list[list[float]]]] = [
        *((place, f"place “{place.name}”", [place.point]) for place in answer.places if place.point),
        *((route, f"route “{route.title}”", route.coordinates) for route in answer.routes),
    ]
    for subject, label, points in drawn:
        if beyond := [point for point in points if not box.holds(point, EDGE_TOLERANCE)]:
            yield Suspicion(
                max(fitted_at, timeline.drawn_at(subject)),
                "outside-bounds",
                f"{label} lies outside the box of `map.fitBounds`",
                (Pointer.at(beyond[len(beyond) // 2], "Outside the box"),),
            )


def _too_wide(timeline: Timeline, camera: Framing, fitted_at: int) -> Iterator[Suspicion]:
    answer = timeline.answer
    content = framing_of([replace(answer, fit=None)])
    if content is None or _is_regional(answer):
        return
    shown, drawn = max(_span(camera.box), 2**-camera.max_zoom), _span(content.box)
    # One spot tells nothing of its size, unless its address has a number, as a building's does.
    is_sized = drawn > 0 or any(re.search(r"\d", place.address or "") for place in answer.places)
    if shown <= (_TOO_WIDE * max(drawn, _FEW_BLOCKS) if is_sized else _WIDEST_REGION):
        return
    west, south, east, north = content.box
    cause = "its box" if shown == _span(camera.box) else f"its `maxZoom` of {camera.max_zoom:g}"
    size = f"spans {distance(metres_between((west, south), (east, north)))}" if drawn else "is at one spot"
    yield Suspicion(
        max([fitted_at, *(timeline.drawn_at(place) for place in answer.places if place.point)]),
        "wide-camera",
        f"all that is drawn {size}, but `map.fitBounds` shows {shown / max(drawn, _FEW_BLOCKS):,.0f} times "
        f"the width that it needs, because of {cause}",
        (Pointer("All that is drawn", (south + north) / 2, near((west + east) / 2, 0)),),
    )


def _is_regional(answer: Answer) -> bool:
    return bool(answer.layers) or any(isinstance(card, WeatherCard | SatelliteCard) for card in answer.cards)


def _span(box: Box) -> float:
    """The longer side on the map, as a share of the world's width."""
    (left, top), (right, bottom) = project(box.west, box.north), project(box.east, box.south)
    return max(right - left, bottom - top)
