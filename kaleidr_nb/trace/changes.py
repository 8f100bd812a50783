"""A change, and how to find changes among named points and among lines."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from .. import units
from ..protocol.content import Route, Way
from ..protocol.geo import Point, length_m, metres_between
from .fields import field_changes
from .gaps import line_gap_m
from .pairing import Pairing

Part = Literal[
    "question", "status", "place", "highlight", "route", "alternative", "stop", "credit", "card", "layer",
    "camera",
]  # fmt: skip
Kind = Literal["added", "removed", "moved", "renamed", "changed"]

REVERSED = "runs the other way"


@dataclass(frozen=True)
class Change:
    """One difference, such as `moved place: Kiasma, 111 m`."""

    kind: Kind
    part: Part
    name: str
    detail: str = ""
    """By how much, in words."""
    distance_m: float | None = None
    """How far it moved, if it is on both maps."""
    before: Any = field(default=None, repr=False)
    """The place, route, stop, card or camera as it was, if it was there."""
    after: Any = field(default=None, repr=False)
    routes: tuple[Route | None, Route | None] = field(default=(None, None), repr=False)
    """The route that it is a part of, before and after."""

    @property
    def subject(self) -> str:
        """What changed, and by how much."""
        return ", ".join(filter(None, [self.name, self.detail]))

    def __str__(self) -> str:
        return f"{self.kind} {self.part}: {self.subject}"


class Named(NamedTuple):
    """Something that shows at a point, if it has one, with `fields` in its popup."""

    name: str
    point: Point | None
    thing: object
    fields: Mapping[str, Any] = {}


def point_changes(part: Part, old: list[Named], new: list[Named], tolerance_m: float) -> Iterator[Change]:
    """Names may repeat, as those of trams on one line do."""
    if old == new:
        return
    pairing = Pairing(old, new)
    if any(len({named.name for named in side}) < len(side) for side in (old, new)):
        pairing.near(
            lambda named: named.point, tolerance_m, lambda a, b: (a.name, a.fields) == (b.name, b.fields)
        )
        pairing.near(lambda named: named.point, tolerance_m, lambda a, b: a.name == b.name)
    for was, now in pairing.by(lambda named: named.name).near(lambda named: named.point, tolerance_m).pairs:
        things = was.thing, now.thing
        if was.name != now.name:
            yield Change("renamed", part, f"{was.name} → {now.name}", "", None, *things)
            continue
        if was.point and now.point:
            if (gap := metres_between(was.point, now.point)) > tolerance_m:
                yield Change("moved", part, now.name, amount(gap), gap, *things)
        elif was.point or now.point:
            yield Change(
                "moved", part, now.name, "now located" if now.point else "no longer located", None, *things
            )
        if detail := field_changes(was.fields, now.fields, tolerance_m):
            yield Change("changed", part, now.name, detail, None, *things)
    for was in pairing.old.values():
        yield Change("removed", part, was.name, before=was.thing)
    for now in pairing.new.values():
        yield Change("added", part, now.name, after=now.thing)


def line_changes(
    part: Part, name: str, old: Sequence[Way], new: Sequence[Way], tolerance_m: float
) -> Iterator[Change]:
    """Lines that have no names of their own, in any order."""
    pairing = Pairing(old, new).near(start_of, tolerance_m, lambda a, b: runs_alike(a, b, tolerance_m))
    for before, after in pairing.by(lambda way: way.id).by(lambda _: "any").pairs:
        yield from way_changes(part, name, before, after, tolerance_m)
    yield from unpaired_ways(part, pairing, lambda _: name)


def way_changes(part: Part, name: str, before: Way, after: Way, tolerance_m: float) -> Iterator[Change]:
    """How one line's course, stated length and stated time differ."""
    was, now = before.coordinates, after.coordinates
    gap = line_gap_m(was, now, tolerance_m) if was and now else 0
    # Each end may move by the tolerance, which changes the length, and the time in proportion.
    slack_m = 2 * tolerance_m
    slack_s = slack_m * (before.duration_s or 0) / (before.distance_m or length_m(was) or math.inf)
    is_moved = gap > tolerance_m
    is_reversed = is_moved and runs_alike(before, Way(coordinates=now[::-1]), tolerance_m)
    details = [
        REVERSED * is_reversed,
        (f"its ends {amount(gap)} away" if is_reversed else f"by up to {amount(gap)}") * is_moved,
        ("now drawn" if now else "no longer drawn") * (bool(was) != bool(now)),
        _figure(before.distance_m, after.distance_m, slack_m, units.distance),
        _figure(before.duration_s, after.duration_s, slack_s, units.duration),
    ]
    if detail := ", ".join(filter(None, details)):
        yield Change(
            "moved" if is_moved else "changed", part, name, detail, gap if is_moved else None, before, after
        )


def unpaired_ways(part: Part, pairing: Pairing[Any], name_of: Callable[[Any], str]) -> Iterator[Change]:
    for way in pairing.old.values():
        yield Change("removed", part, name_of(way), units.distance(length_of(way)), before=way)
    for way in pairing.new.values():
        yield Change("added", part, name_of(way), units.distance(length_of(way)), after=way)


def runs_alike(a: Way, b: Way, tolerance_m: float) -> bool:
    ends_alike = metres_between(a.coordinates[-1], b.coordinates[-1]) <= tolerance_m
    return ends_alike and line_gap_m(a.coordinates, b.coordinates, tolerance_m) <= tolerance_m


def start_of(way: Way) -> Point | None:
    return way.coordinates[0] if way.coordinates else None


def length_of(way: Way) -> float:
    """The stated length in metres, or else the line's."""
    return way.distance_m or length_m(way.coordinates)


def amount(metres: float) -> str:
    """A distance that does not round a small one to nothing."""
    return f"{metres:.2g} m" if metres < 10 else units.distance(metres)


def _figure(old: float | None, new: float | None, slack: float, worded: Callable[[float], str]) -> str:
    """A length or a time, if it reads differently on screen."""
    was, now = ("not stated" if value is None else worded(value) for value in (old, new))
    is_noise = old is not None and new is not None and abs(old - new) <= slack
    return "" if was == now or is_noise else f"{was} → {now}"
