"""Geometry that keeps to the contract and is still probably wrong."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

from ..answers.scene import extent
from ..protocol.actions import Fit, Highlight
from ..protocol.cards import Card, ConstellationLayer, Exhibit, SatelliteCard
from ..protocol.content import Place, Route
from ..protocol.geo import Point, length_m, metres_between
from ..units import distance
from .suspicion import Pointer, Suspicion
from .timeline import Timeline

_FAR_M, _NEAR_M = 300_000, 50_000
_SLACK_M = 20  # stated lengths are rounded, which matters for very short routes


class _Drawn(NamedTuple):
    at: int
    label: str
    points: Sequence[Point]
    is_evidence: bool = True
    """Whether it tells where the answer is about. A fit only repeats other points."""

    @property
    def middle(self) -> Point:
        return self.points[len(self.points) // 2]


def implausible(timeline: Timeline) -> Iterator[Suspicion]:
    drawn = _without_repeats([item for at, subject in timeline.subjects for item in _drawn(at, subject)])
    for item in drawn:
        if any(point[0] == 0 == point[1] for point in item.points):
            text = f"{item.label} has a point at 0,0, which often stands for “unknown”"
            yield Suspicion(item.at, "null-island", text, (Pointer("0,0", 0, 0),))
    yield from _swapped(drawn)
    yield from _mismatched(timeline.subjects)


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
    evidence = [item for item in drawn if item.is_evidence]
    if not evidence:
        return
    voters = [item.middle for item in evidence[:: len(evidence) // 50 + 1]]
    centre = min(voters, key=lambda voter: round(sum(metres_between(voter, other) for other in voters)))
    spread = median_low(metres_between(centre, item.middle) for item in evidence)
    far, close = max(_FAR_M, 10 * spread), max(_NEAR_M, 5 * spread)

    def is_swapped(point: Point) -> bool:
        lng, lat = point
        if abs(lng) > 90 or abs(lng - centre[0]) + abs(lat - centre[1]) < 2:  # cannot be far
            return False
        sent = metres_between(point, centre)
        return sent > far and metres_between((lat, lng), centre) < min(close, sent / 5)

    strays = [(item, point) for item in drawn if (point := next(filter(is_swapped, item.points), None))]
    rest = [item for item in evidence if not is_swapped(item.middle)]
    opposed = [item for item, _ in strays if all(map(is_swapped, item.points))]
    if opposed and len(rest) <= max(sum(item.is_evidence for item in opposed), 1):
        yield _either_swapped(*sorted((rest, opposed), key=lambda side: side[0].at))
        strays = [(item, point) for item, point in strays if item not in opposed]
    for item, (lng, lat) in strays:
        text = (
            f"{item.label} has lat {lat}, lng {lng}, which is {distance(metres_between((lng, lat), centre))} "
            "from the rest of the answer; with the two exchanged it is "
            f"{distance(metres_between((lat, lng), centre))} away"
        )
        yield Suspicion(item.at, "swapped-coordinates", text, (Pointer("Lat and lng swapped", lat, lng),))


def _either_swapped(earlier: list[_Drawn], later: list[_Drawn]) -> Suspicion:
    """Two sides with as much evidence each, so that neither can be blamed."""
    a, b = earlier[0].middle, later[0].middle
    sides = [
        " and ".join(item.label for item in side[:3]) + (f" and {len(side) - 3:,} more" if side[3:] else "")
        for side in (earlier, later)
    ]
    text = (
        f"either {sides[0]} (lat {a[1]}, lng {a[0]}) or {sides[1]} (lat {b[1]}, lng {b[0]}) has lat and lng "
        f"swapped: they are {distance(metres_between(a, b))} apart, and "
        f"{distance(metres_between(a[::-1], b))} with one exchanged"
    )
    pointers = Pointer.at(a, "Either this is swapped"), Pointer.at(b, "Or this is")
    return Suspicion(later[0].at, "swapped-coordinates", text, pointers)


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
                text = f"{label} claims {distance(stated)}, but its line is {distance(drawn)}"
                middle = way.coordinates[len(way.coordinates) // 2]
                pointer = Pointer.at(middle, f"{distance(drawn)}, not {distance(stated)}")
                yield Suspicion(index, "distance-mismatch", text, (pointer,))
