"""Geometry that keeps to the contract and is still probably wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

from ..answers.scene import EDGE_TOLERANCE, extent, fitted_box
from ..protocol.actions import Fit, Highlight
from ..protocol.cards import Card, ConstellationLayer, Exhibit, SatelliteCard
from ..protocol.content import Place, Route
from ..protocol.geo import Point, length_m, metres_between
from ..units import distance
from .timeline import Timeline

Suspicion = tuple[int, str, str]
"""The event's index, the code, and the text."""

_FAR_M, _NEAR_M = 300_000, 50_000
_SLACK_M = 20  # stated lengths are rounded, which matters for very short routes


class _Drawn(NamedTuple):
    at: int
    label: str
    points: Sequence[Point]
    is_evidence: bool = True
    """Whether it tells where the answer is about. A fit only repeats other points."""


def implausible(timeline: Timeline) -> Iterator[Suspicion]:
    subjects = [
        (i, effect.subject)
        for i, effects in enumerate(timeline.effects)
        for effect in effects
        if effect.subject
    ]
    drawn = _without_repeats([item for index, subject in subjects for item in _drawn(index, subject)])
    for item in drawn:
        if any(point[0] == 0 == point[1] for point in item.points):
            yield (
                item.at,
                "null-island",
                f"{item.label} has a point at 0,0, which often stands for “unknown”",
            )
    yield from _swapped(drawn)
    yield from _mismatched(subjects)
    yield from _outside(timeline, subjects)


def _drawn(index: int, subject: object) -> Iterator[_Drawn]:
    match subject:
        case Place(point=point) if point:
            yield _Drawn(index, f"place “{subject.name}”", [point])
        case Route():
            label = f"route “{subject.title}”"
            yield _Drawn(index, label, subject.coordinates)
            for way in subject.alternatives:
                yield _Drawn(index, f"an alternative of {label}", way.coordinates, False)
            yield _Drawn(
                index, f"a stop of {label}", [stop.point for stop in subject.stops if stop.point], False
            )
        case Fit():
            yield _Drawn(index, "`map.fitBounds`", subject.coordinates, False)
        case Highlight():
            yield _Drawn(
                index, "`places.highlight`", [spot.point for spot in subject.places if spot.point], False
            )
        case SatelliteCard() | ConstellationLayer():
            pass  # in orbit, anywhere is plausible
        case Exhibit():
            yield _Drawn(index, f"`{subject.kind}`", extent(subject), isinstance(subject, Card))


def _without_repeats(items: list[_Drawn]) -> list[_Drawn]:
    latest: dict[str, Sequence[Point]] = {}
    kept = []
    for item in items:
        if item.points and latest.get(item.label) != item.points:
            latest[item.label] = item.points
            kept.append(item)
    return kept


def _swapped(drawn: list[_Drawn]) -> Iterator[Suspicion]:
    """Measured against the answer's own spread, so that a world tour has no "far"."""
    anchors = [item.points[len(item.points) // 2] for item in drawn if item.is_evidence]
    if not anchors:
        return
    voters = anchors[:: len(anchors) // 50 + 1]
    centre = min(voters, key=lambda voter: round(sum(metres_between(voter, other) for other in voters)))
    spread = median_low(metres_between(centre, anchor) for anchor in anchors)
    far, close = max(_FAR_M, 10 * spread), max(_NEAR_M, 5 * spread)
    for item in drawn:
        for lng, lat in item.points:
            if abs(lng) > 90 or abs(lng - centre[0]) + abs(lat - centre[1]) < 2:  # cannot be far
                continue
            sent, mended = metres_between((lng, lat), centre), metres_between((lat, lng), centre)
            if sent > far and mended < min(close, sent / 5):
                text = (
                    f"{item.label} has lat {lat}, lng {lng}, which is {distance(sent)} from the rest of the "
                    f"answer; with the two exchanged it is {distance(mended)} away"
                )
                yield item.at, "swapped-coordinates", text
                break


def _mismatched(subjects: list[tuple[int, object]]) -> Iterator[Suspicion]:
    seen = set()
    for index, route in subjects:
        if not isinstance(route, Route):
            continue
        for way in (route, *route.alternatives):
            key = (id(way.coordinates), way.distance_m)
            if way.distance_m is None or len(way.coordinates) < 2 or key in seen:
                continue
            seen.add(key)
            stated, drawn = way.distance_m, length_m(way.coordinates)
            if abs(stated - drawn) > _SLACK_M and not drawn / 1.5 <= stated <= drawn * 1.5:
                label = f"{'' if way is route else 'an alternative of '}route “{route.title}”"
                yield (
                    index,
                    "distance-mismatch",
                    f"{label} claims {distance(stated)}, but its line is {distance(drawn)}",
                )


def _outside(timeline: Timeline, subjects: list[tuple[int, object]]) -> Iterator[Suspicion]:
    answer = timeline.answer
    if answer.fit is None or answer.status != "complete":  # an early fit is not meant to hold later pins
        return
    index = next(index for index, subject in subjects if subject is answer.fit)
    box = fitted_box(answer.fit.coordinates, answer)
    for subject in (*answer.places, *answer.routes):
        item = next(_drawn(index, subject), None)
        if item and not all(box.holds(point, EDGE_TOLERANCE) for point in item.points):
            yield index, "outside-bounds", f"{item.label} lies outside the box of `map.fitBounds`"
