"""Every difference between the maps of two answers. Prose, order, ids and timing make none."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..answers.answer import Answer
from ..answers.scene import framing_of
from ..protocol.actions import Spot
from ..protocol.camera import Framing, view_of
from ..protocol.cards import ConstellationLayer, Exhibit, StreetViewCard
from ..protocol.content import Place, Route, Way
from ..protocol.geo import metres_between
from ..protocol.wire import Attribution, Item, Shape
from ..units import counted
from .changes import (
    Change,
    Named,
    Part,
    amount,
    line_changes,
    point_changes,
    runs_alike,
    start_of,
    unpaired_ways,
    way_changes,
)
from .fields import field_changes
from .gaps import box_gap_m
from .pairing import Pairing

MAP_SIZE = (800, 540)
"""The map, in pixels, on which a camera's padding and greatest zoom are judged."""


def differences(a: Answer, b: Answer, tolerance_m: float) -> list[Change]:
    """What a person would see change, were `b` put on the map in place of `a`."""
    found = [
        *point_changes("place", list(map(_pin, a.places)), list(map(_pin, b.places)), tolerance_m),
        *_highlights(a, b, tolerance_m),
        *_routes(a.routes, b.routes, tolerance_m),
        *_exhibits("card", a.cards, b.cards, tolerance_m),
        *_exhibits("layer", list(a.layers.values()), list(b.layers.values()), tolerance_m),
        *_camera(framing_of([a]), framing_of([b]), tolerance_m),
    ]
    if a.status == b.status:
        return found
    # What an unfinished answer lacks was not taken away: it never came.
    lacking = {kind for kind, side in (("added", a), ("removed", b)) if side.status != "complete"}
    code = b.error and b.error.code
    status = Change("changed", "status", f"{a.status} → {b.status}", f"code {code}" if code else "")
    return [status, *(change for change in found if change.kind not in lacking and change.part != "camera")]


def _pin(place: Place) -> Named:
    shown = {
        "address": place.address,
        "category": place.category,
        "icon": place.icon,
        "source": place.source if place.source in ("vendor", "map") else None,
        "unverified": place.unverified,
        "details": place.details,
    }
    return Named(place.name, place.point, place, shown)


def _highlights(a: Answer, b: Answer, tolerance_m: float) -> Iterator[Change]:
    if not (a.highlights or b.highlights):
        return
    old_pins, new_pins = ({p.name: p.point for p in side.places if p.point} for side in (a, b))
    for change in point_changes("highlight", _halos(a, old_pins), _halos(b, new_pins), tolerance_m):
        was, now = old_pins.get(change.name), new_pins.get(change.name)
        moved_with_its_pin = change.kind == "moved" and was and now and metres_between(was, now) > tolerance_m
        if not moved_with_its_pin:
            yield change


def _halos(answer: Answer, pins: dict[str, list[float]]) -> list[Named]:
    points = {spot.name: spot.point or pins.get(spot.name) for spot in answer.highlights if spot.name}
    spots = [*points.items(), *(("unnamed", spot.point) for spot in answer.highlights if not spot.name)]
    return [Named(name, at, Spot(name=name, lng=at[0], lat=at[1])) for name, at in spots if at]


def _routes(old: list[Route], new: list[Route], tolerance_m: float) -> Iterator[Change]:
    # By line before id, because ids may be made afresh for each answer, or only number the routes.
    pairing = Pairing(old, new)
    pairing.near(start_of, tolerance_m, lambda a, b: _says(a) == _says(b) and runs_alike(a, b, tolerance_m))
    pairing.near(start_of, tolerance_m, lambda a, b: runs_alike(a, b, tolerance_m))
    pairing.by(lambda route: route.id).by(lambda route: route.title).near(start_of, tolerance_m)
    for routes in pairing.pairs:
        yield from (replace(change, routes=routes) for change in _route(*routes, tolerance_m))
    for change in unpaired_ways("route", pairing, lambda route: route.title):
        yield replace(change, routes=(change.before, change.after))


def _route(before: Route, after: Route, tolerance_m: float) -> Iterator[Change]:
    name = after.title
    yield from way_changes("route", name, before, after, tolerance_m)
    if detail := field_changes(_says(before), _says(after), tolerance_m):
        yield Change("changed", "route", name, detail, None, before, after)
    yield from line_changes("route", f"a dotted link of {name}", _links(before), _links(after), tolerance_m)
    yield from line_changes("alternative", name, before.alternatives, after.alternatives, tolerance_m)
    yield from point_changes("stop", _stops(before), _stops(after), tolerance_m)
    yield from _credit(name, before.attribution, after.attribution)


def _says(route: Route) -> dict[str, Any]:
    words = {key: getattr(route, key) for key in ("origin", "destination", "label", "profile", "color")}
    transit = route.transit.extras if route.transit else {}
    return {**words, "transit": {key: value for key, value in transit.items() if key != "attribution"}}


def _links(route: Route) -> list[Way]:
    return [Way(coordinates=line) for line in route.connectors]


def _stops(route: Route) -> list[Named]:
    return [
        Named(stop.name or f"Stop {n}", stop.point, stop, {"number": n})
        for n, stop in enumerate(route.stops, 1)
    ]


def _credit(name: str, old: Attribution | None, new: Attribution | None) -> Iterator[Change]:
    was, now = ({key: getattr(side, key, None) for key in Attribution.model_fields} for side in (old, new))
    if old and new and was != now:
        yield Change("changed", "credit", name, field_changes(was, now, 0))
    elif was != now:
        yield Change("removed" if old else "added", "credit", name, f"“{was['text'] or now['text']}”")


def _exhibits(
    part: Part, old: Sequence[Exhibit], new: Sequence[Exhibit], tolerance_m: float
) -> Iterator[Change]:
    if old == new:
        return
    pairing = Pairing(map(_Contents, old), map(_Contents, new))
    pairing.near(lambda contents: contents.whole.point, tolerance_m, lambda a, b: a.name == b.name)
    for was, now in pairing.by(lambda contents: contents.name).pairs:
        yield from point_changes(part, [was.whole], [now.whole], tolerance_m)
        yield from point_changes(part, was.items, now.items, tolerance_m)
        for color in was.lines | now.lines:
            lines = was.lines.get(color, []), now.lines.get(color, [])
            yield from line_changes(
                part, f"{now.name}: a line{f' in {color}' * bool(color)}", *lines, tolerance_m
            )
        for change in _credit(f"{now.name} {part}", was.credit, now.credit):
            yield replace(change, before=was.whole.thing, after=now.whole.thing)
    for was in pairing.old.values():
        yield Change("removed", part, was.name, was.tally, before=was.whole.thing)
    for now in pairing.new.values():
        yield Change("added", part, now.name, now.tally, after=now.whole.thing)


class _Contents:
    """A card or a layer taken apart: its things that have a position, its lines by colour, and the rest."""

    def __init__(self, exhibit: Exhibit) -> None:
        self.name, self.credit = exhibit.kind.rpartition("_")[0], exhibit.attribution
        self.items: list[Named] = []
        self.lines: dict[str | None, list[Way]] = {}
        values = {key: getattr(exhibit, key) for key in type(exhibit).model_fields} | exhibit.extras
        if isinstance(exhibit, ConstellationLayer):
            values["track"] = exhibit.tracks
        if isinstance(exhibit, StreetViewCard):
            spot = {"name": "the image", "lat": values.pop("image_lat"), "lng": values.pop("image_lng")}
            values["image"] = Item.model_validate(spot)
        unseen = ("lat", "lng", "attribution", "type", "schema_version")
        rest = {key: self._rest_of(value) for key, value in values.items() if key not in unseen}
        self.whole = Named(self.name, getattr(exhibit, "point", None), exhibit, rest)

    @property
    def tally(self) -> str:
        counts = ((len(self.items), "point"), (sum(map(len, self.lines.values())), "line"))
        return ", ".join(counted(count, noun) for count, noun in counts if count)

    def _rest_of(self, value: Any) -> Any:
        if isinstance(value, list):
            return [rest for item in value if (rest := self._rest_of(item)) is not None]
        if isinstance(value, Shape):
            way = Way(id=value.first("line", "id"), coordinates=value.coordinates)
            self.lines.setdefault(value.first("color", "colour"), []).append(way)
        elif isinstance(value, Item) and value.point:
            name = value.first("name", "id", "label", "title", "line") or "unnamed"
            self.items.append(Named(f"{self.name}: {name}", value.point, value, value.extras))
        else:
            return value.extras if isinstance(value, Item) else value
        return None


def _camera(old: Framing | None, new: Framing | None, tolerance_m: float) -> Iterator[Change]:
    if old and new:
        was, now = view_of(old, *MAP_SIZE), view_of(new, *MAP_SIZE)
        if (gap := box_gap_m(old.box, new.box)) > tolerance_m:
            zooms = f"zoom {was.zoom:g} → {now.zoom:g}" * (was.zoom != now.zoom)
            yield Change("moved", "camera", f"by {amount(gap)}", zooms, gap, old, new)
            return
        # On one box, so that noise within the tolerance cannot tip the zoom over a whole number.
        now = view_of(new._replace(box=old.box), *MAP_SIZE)
        if was.zoom != now.zoom:
            yield Change("changed", "camera", f"zoom {was.zoom:g} → {now.zoom:g}", "", None, old, new)
        elif (gap := metres_between((was.lng, was.lat), (now.lng, now.lat))) > tolerance_m:
            yield Change("moved", "camera", f"by {amount(gap)}", "", gap, old, new)
    elif only := old or new:
        view = f"a view at zoom {view_of(only, *MAP_SIZE).zoom:g}"
        yield Change("removed" if old else "added", "camera", view, "", None, old, new)
