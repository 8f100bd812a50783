"""Assertions about an answer's map, for answers that are seldom the same twice."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn, Self

from .. import units
from ..answers.answer import Answer
from ..answers.loading import Recorded, answers_in
from ..answers.privacy import public_answer
from ..answers.scene import EDGE_TOLERANCE, extent, framing_of
from ..arguments import positive
from ..errors import UsageError
from ..protocol.actions import Spot
from ..protocol.cards import CARDS, LAYERS, Exhibit
from ..protocol.content import Place, Route
from ..protocol.geo import Point, metres_between
from .changes import Part, amount, length_of
from .checker import check
from .comparison import compare
from .gaps import Course, metres_outside
from .positions import holds, point_of, points_by_name, polygons_of
from .unmet import Unmet, limit_words, place_words, position_words, quoted, too_far

__tracebackhide__ = True  # pytest then ends a failure's traceback at the user's own line


class Expectation:
    """Each method asserts one thing and returns this object, so that they chain.

    One that does not hold raises `AssertionError`, as does any on an answer that is incomplete or has
    nothing of the kind to test. A bad argument raises `UsageError`. A position is `(lat, lng)`, a `Place`,
    a point geometry, or the name of one of the answer's own places.
    """

    def __init__(self, answer: Answer) -> None:
        self.answer = answer

    def has_place(self, name: str, *more: str) -> Self:
        """Each of these places has a pin. Names match exactly."""
        names = _names(name, *more)
        wanted = f"a pin for {quoted(names)}"
        self._whole(wanted)
        return self._unless(wanted, [self._why_no_pin(name) for name in names if not self._located(name)])

    def has_no_place(self, name: str, *more: str) -> Self:
        """The answer has places, and none of these is among them, in any mix of capitals."""
        names = _names(name, *more)
        wanted = f"no place called {quoted(names)}"
        unwanted = {name.casefold() for name in names}
        places = self._whole(wanted).places or self._fail(wanted, ["the answer has no places at all"])
        found = [place for place in places if place.name.casefold() in unwanted]
        return self._unless(wanted, [f"{place_words(place)} is there" for place in found], _points(found))

    def has_pins(self, at_least: int = 1, at_most: int | None = None) -> Self:
        """The number of located places is in this range."""
        most = math.inf if at_most is None else positive("at_most", at_most)
        least = positive("at_least", at_least)
        wanted = (
            f"at least {units.counted(least, 'pin')}" if at_most is None else f"{at_least} to {at_most} pins"
        )
        count = len(self._pins(wanted))
        return self._unless(wanted, [f"it has {count:,}"] * (not least <= count <= most))

    def place_near(self, name: str, position: Any, within_m: float = 50) -> Self:
        """This place has a pin, within `within_m` of its true position."""
        wanted = f"“{name}” within {limit_words('within_m', within_m)} of {position_words(position)}"
        truth = self._point(position, wanted)
        self._unless(
            wanted, [self._why_no_pin(name)] * (not self._located(name)), circles=[(truth, within_m)]
        )
        return self._near_truth(wanted, {name: [truth]}, within_m)

    def places_near(self, table: Any, within_m: float = 50) -> Self:
        """Each of the answer's places that `table` names is within `within_m` of its position there.

        `table` has `name`, `lat` and `lng` columns, or is a GeoDataFrame or a dict of names to positions.
        It must name at least one of the places.
        """
        truths = points_by_name(table)
        wanted = f"places within {limit_words('within_m', within_m)} of their true positions"
        names = [place.name for place in self._pins(wanted)]
        if not truths.keys() & names:
            self._fail(wanted, [f"the table names none of {quoted(names)}"])
        return self._near_truth(wanted, truths, within_m)

    def pins_within(self, metres: float, of: Any) -> Self:
        """There are pins, and all are within `metres` of a position."""
        wanted = f"every pin within {limit_words('metres', metres)} of {position_words(of)}"
        centre = self._point(of, wanted)
        gaps = [(metres_between(centre, place.point or ()), place) for place in self._pins(wanted)]
        far = sorted((pair for pair in gaps if pair[0] > metres), key=lambda pair: -pair[0])
        reasons = [f"{place_words(place)} is {too_far(gap, metres)}" for gap, place in far]
        return self._unless(wanted, reasons, _points(place for _, place in far), circles=[(centre, metres)])

    def pins_inside(self, area: Any) -> Self:
        """There are pins, and all are inside a polygon: GeoJSON, a geometry, or `(lat, lng)` corners."""
        polygons, wanted = polygons_of(area), "every pin inside the area"
        rings = [ring for polygon in polygons for ring in polygon]
        out = [
            p for p in self._pins(wanted) if not any(holds(polygon, p.point or ()) for polygon in polygons)
        ]
        edges = [Course(ring) for ring in rings] if out else []
        gaps = [(min(edge.metres_to(place.point or ()) for edge in edges), place) for place in out]
        out = [place for gap, place in gaps if gap > 0.01]  # on the edge is inside
        reasons = [f"{place_words(place)} is {amount(gap)} outside" for gap, place in gaps if gap > 0.01]
        return self._unless(wanted, reasons, _points(out), outlines=rings)

    def route_starts_near(self, position: Any, within_m: float = 50) -> Self:
        """A route's line begins within `within_m` of a position."""
        return self._route_end(0, "starts", position, within_m)

    def route_ends_near(self, position: Any, within_m: float = 50) -> Self:
        """A route's line ends within `within_m` of a position."""
        return self._route_end(-1, "ends", position, within_m)

    def route_length_between(self, min_m: float, max_m: float) -> Self:
        """A route's stated length, or its line's if it states none, is in this range."""
        low = 0 if min_m == 0 else positive("min_m", min_m)
        if low > positive("max_m", max_m):
            raise UsageError("min_m is greater than max_m.", "Exchange them.")
        wanted = f"a route of {units.distance(low)} to {units.distance(max_m)}"
        route = min(
            self._routes(wanted), key=lambda route: max(low - length_of(route), length_of(route) - max_m)
        )
        length = length_of(route)
        miss = f"{amount(low - length)} too short" if length < low else f"{amount(length - max_m)} too long"
        return self._unless(
            wanted, [f"“{route.title}” is {amount(length)}, {miss}"] * (not low <= length <= max_m)
        )

    def route_profile(self, profile: str) -> Self:
        """A route has this profile, such as "walking"."""
        wanted = f"a route with the profile {quoted(_names(profile))}"
        routes = self._routes(wanted)
        reasons = [f"“{r.title}” has {quoted([r.profile]) if r.profile else 'none'}" for r in routes]
        return self._unless(wanted, reasons * all(route.profile != profile for route in routes))

    def has_card(self, kind: str) -> Self:
        """There is a card of this kind, such as "weather" or "arrivals"."""
        return self._has("card", kind, CARDS, self.answer.cards)

    def has_layer(self, kind: str) -> Self:
        """There is a layer of this kind: "weather", "vehicles" or "constellation"."""
        return self._has("layer", kind, LAYERS, list(self.answer.layers.values()))

    def highlights(self, name: str, *more: str) -> Self:
        """Each of these places is highlighted on the map."""
        names = _names(name, *more)
        wanted = f"a highlight on {quoted(names)}"
        spots = self._whole(wanted).highlights
        lit = [spot.name for spot in spots if spot.name and (spot.point or self._located(spot.name))]
        reason = f"the highlight is on {quoted(lit)}" if lit else "no place is highlighted"
        return self._unless(wanted, [reason] * (not set(names) <= set(lit)))

    def camera_shows_everything(self) -> Self:
        """The box that the camera frames holds every pin, route, stop and card, give or take 10 m."""
        wanted = "a camera that shows everything"
        things, framing = _drawn(self._whole(wanted)), framing_of([self.answer])
        if not (things and framing):
            self._fail(wanted, ["the answer draws nothing to frame"])
        box, reasons, culprits = framing.box, [], []
        for label, points in things:
            if out := [(metres_outside(box, p), p) for p in points if not box.holds(p, EDGE_TOLERANCE)]:
                gap, point = max(out)
                reasons.append(f"{label} is {amount(gap)} outside its box, at {position_words(point[::-1])}")
                culprits.append(point)
        corners = [[box.west, box.south], [box.east, box.south], [box.east, box.north], [box.west, box.north]]
        return self._unless(wanted, reasons, culprits, outlines=[[*corners, corners[0]]])

    def passes_check(self, strict: bool = True) -> Self:
        """The answer draws something, and `check` finds no error in it, nor a warning if `strict`."""
        wanted = "a clean check"
        findings = check(self._drawing(wanted)).findings
        failing = ("error", "warning") if strict else ("error",)
        return self._unless(wanted, [str(f).rstrip(".") for f in findings if f.severity in failing])

    def matches(
        self, recording: Recorded, tolerance_m: float = 1, *, ignore: Iterable[Part] | Part = ()
    ) -> Self:
        """The answer draws something, and `compare` finds its map the same as a recorded one.

        From a recording of many questions, it takes the answers to this one, and one of them must match.
        """
        recorded, wanted = answers_in(recording)[0], "the same map as the recording"
        twins = [old for old in recorded if len(recorded) == 1 or old.question == self.answer.question]
        ignored = ignore if isinstance(ignore, str) else list(ignore)
        comparisons = [compare(twin, self.answer, tolerance_m, ignore=ignored) for twin in twins]
        if not comparisons:
            self._fail(wanted, ["the recording does not hold this question"])
        closest = min(comparisons, key=lambda comparison: len(comparison.changes))
        self._unless(wanted, closest.lines(), comparison=closest)
        self._drawing(wanted)
        return self

    def _near_truth(self, wanted: str, truths: dict[str, list[Point]], within_m: float) -> Self:
        reasons, culprits, circles = [], [], []
        for place in (place for place in self.answer.places if place.name in truths):
            if place.point is None:
                reasons.append(f"“{place.name}” is not located")
                continue
            gap, truth = min((metres_between(place.point, truth), truth) for truth in truths[place.name])
            if gap > within_m:
                reasons.append(f"{place_words(place)} is {too_far(gap, within_m)}")
                culprits.append(place.point)
                circles.append((truth, within_m))
        return self._unless(wanted, reasons, culprits, circles=circles)

    def _route_end(self, end: int, verb: str, position: Any, within_m: float) -> Self:
        wanted = (
            f"a route that {verb} within {limit_words('within_m', within_m)} of {position_words(position)}"
        )
        target = self._point(position, wanted)
        route = min(self._routes(wanted), key=lambda route: metres_between(route.coordinates[end], target))
        point = route.coordinates[end]
        gap = metres_between(point, target)
        reason = f"“{route.title}” {verb} at {position_words(point[::-1])}, {too_far(gap, within_m)}"
        return self._unless(wanted, [reason] * (gap > within_m), [point], circles=[(target, within_m)])

    def _has(self, noun: str, kind: str, models: Sequence[type[Exhibit]], present: Sequence[Exhibit]) -> Self:
        known = [model.type.removesuffix(f"_{noun}") for model in models]
        if (kind := str(kind).removesuffix(f"_{noun}")) not in known:
            raise UsageError(f"There is no {noun} called {kind!r}.", f"Choose from: {', '.join(known)}.")
        wanted = f"the {kind} {noun}"
        self._whole(wanted)
        kinds = [exhibit.kind.removesuffix(f"_{noun}") for exhibit in present]
        reason = f"it has only {quoted(kinds)}" if kinds else f"the answer has no {noun}"
        return self._unless(wanted, [reason] * (kind not in kinds))

    def _whole(self, wanted: str) -> Answer:
        if (status := self.answer.status) != "complete":
            code = self.answer.error and self.answer.error.code
            self._fail(wanted, [f"the answer's status is “{status}”" + f", code {code}" * bool(code)])
        return self.answer

    def _drawing(self, wanted: str) -> Answer:
        answer = self._whole(wanted)
        if not (_drawn(answer) or answer.cards or answer.layers or answer.clears_routes):
            self._fail(wanted, ["the answer draws nothing on the map"])
        return answer

    def _pins(self, wanted: str) -> list[Place]:
        pins = [place for place in self._whole(wanted).places if place.point]
        return pins or self._fail(wanted, ["the answer has no pins"])

    def _routes(self, wanted: str) -> list[Route]:
        routes = [route for route in self._whole(wanted).routes if route.coordinates]
        return routes or self._fail(wanted, ["the answer draws no route"])

    def _located(self, name: str) -> Point | None:
        return next((place.point for place in self.answer.places if place.name == name and place.point), None)

    def _point(self, position: Any, wanted: str) -> Point:
        self._whole(wanted)
        if isinstance(position, str):
            return self._located(position) or self._fail(wanted, [self._why_no_pin(position)])
        return point_of(position)

    def _why_no_pin(self, name: str) -> str:
        names = [place.name for place in self.answer.places]
        if name in names:
            return f"“{name}” is not located"
        if close := get_close_matches(name, names, 1):
            return f"“{name}” is missing; the closest name is “{close[0]}”"
        return f"“{name}” is missing; the answer has {quoted(names) or 'no places'}"

    def _unless(self, wanted: str, reasons: list[str], culprits: Sequence[Point] = (), **drawn: Any) -> Self:
        return self._fail(wanted, reasons, culprits, **drawn) if reasons else self

    def _fail(
        self, wanted: str, reasons: list[str], culprits: Sequence[Point] = (), **drawn: Any
    ) -> NoReturn:
        raise AssertionError(Unmet(self.answer, wanted, reasons, culprits, **drawn))


def expect(answer: Recorded) -> Expectation:
    """Begin a chain of assertions about one answer, or about a recording or file of one.

    >>> expect(client.ask("Cafés near the Ateneum")).has_pins(3).pins_within(1000, of=(60.1702, 24.9441))
    """
    answers, _ = answers_in(answer)
    if len(answers) != 1:
        raise UsageError(
            f"expect takes one answer, and this holds {len(answers):,}.", "Pick one, or loop over them."
        )
    return Expectation(public_answer(answers[0]))  # its messages end up in logs and reports


def _names(*names: object) -> list[str]:
    for name in names:
        if not isinstance(name, str) or not name.strip():
            raise UsageError(f"{name!r:.80} is not a name.", "Pass each name as a string of its own.")
    return list(map(str, names))


def _points(places: Iterable[Place | Spot]) -> list[Point]:
    return [place.point for place in places if place.point]


def _drawn(answer: Answer) -> list[tuple[str, Sequence[Point]]]:
    """Each thing on the map, as its description and its points."""
    things: list[tuple[str, Sequence[Point]]] = [
        (f"“{place.name}”", _points([place])) for place in answer.places
    ]
    pinned = {place.name for place in answer.places if place.point}
    things += [("a highlight", _points([spot])) for spot in answer.highlights if spot.name not in pinned]
    for route in answer.routes:
        things.append((f"the route “{route.title}”", [*route.coordinates, *_points(route.stops)]))
        things += [(f"an alternative to “{route.title}”", way.coordinates) for way in route.alternatives]
    things += [
        (f"the {shown.kind.replace('_', ' ')}", extent(shown))
        for shown in (*answer.cards, *answer.layers.values())
    ]
    return [thing for thing in things if thing[1]]
