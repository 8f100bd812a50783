"""How two answers differ on the map."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from ..answers.answer import Answer
from ..answers.loading import Recorded, answers_in
from ..answers.scene import framing_of
from ..errors import RecordingError
from ..protocol.content import Place, Route
from ..protocol.geo import metres_between
from ..units import distance

if TYPE_CHECKING:
    from ..view.stage import Stage

_UNMOVED_M = 1.0  # below this it is rounding


@dataclass(frozen=True)
class Move:
    name: str
    before: Place
    after: Place
    distance_m: float | None
    """None if the place is located in only one of the two."""


@dataclass(frozen=True)
class RouteChange:
    change: Literal["added", "removed", "changed"]
    before: Route | None
    after: Route | None


@dataclass(frozen=True, repr=False)
class Comparison:
    """Shown in a cell, it draws both answers on one map."""

    a: Answer
    b: Answer
    added: list[Place]
    removed: list[Place]
    moved: list[Move]
    routes: list[RouteChange]
    camera_changed: bool

    @property
    def changes(self) -> list[tuple[str, str, Place | None]]:
        """Each difference as its kind, a description, and the place that it is about."""
        routes = [(c.change, route.title) for c in self.routes if (route := c.after or c.before)]
        return [
            *(("added", place.name, place) for place in self.added),
            *(("removed", place.name, place) for place in self.removed),
            *(("moved", f"{move.name}, {_how_far(move)}", move.after) for move in self.moved),
            *((change, f"route {title}", None) for change, title in routes),
            *([("changed", "camera", None)] if self.camera_changed else []),
        ]

    def show(self, **options: Any) -> Stage:
        """The overlay as a widget. It takes `basemap` and `height`."""
        from ..view.overlay import overlay

        return overlay(self, **options)

    def __repr__(self) -> str:
        return "\n".join(f"{kind}: {text}" for kind, text, _ in self.changes) or "no differences on the map"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        return {**self.show()._repr_mimebundle_(), "text/plain": repr(self)}


def compare(a: Recorded, b: Recorded) -> Comparison:
    """What changed from `a` to `b`: each is an answer, or a recording or file of one stream.

    >>> compare("monday.jsonl", client.ask(question)).moved
    """
    first, second = _one_answer(a), _one_answer(b)
    before, after = ({place.name: place for place in answer.places} for answer in (first, second))
    moves = [_move(place, after[name]) for name, place in before.items() if name in after]
    return Comparison(
        first,
        second,
        added=[place for name, place in after.items() if name not in before],
        removed=[place for name, place in before.items() if name not in after],
        moved=[move for move in moves if move],
        routes=_route_changes(first.routes, second.routes),
        camera_changed=framing_of([first]) != framing_of([second]),
    )


def _one_answer(source: Recorded) -> Answer:
    answers, _ = answers_in(source)
    if len(answers) != 1:
        raise RecordingError(f"This holds {len(answers)} answers, not one.", "Pick one, as in recording[0].")
    return answers[0]


def _move(before: Place, after: Place) -> Move | None:
    if before.point and after.point:
        gap = metres_between(before.point, after.point)
        return Move(before.name, before, after, gap) if gap >= _UNMOVED_M else None
    return Move(before.name, before, after, None) if before.point != after.point else None


def _how_far(move: Move) -> str:
    if move.distance_m is not None:
        return distance(move.distance_m)
    return "now located" if move.after.point else "no longer located"


def _route_changes(before: list[Route], after: list[Route]) -> list[RouteChange]:
    """Ids may be made afresh for each answer, so routes also pair by their line, then by their ends."""
    changes, old, new = [], before.copy(), after.copy()
    for key in ("id", "coordinates", "title"):
        for route in old.copy():
            value = getattr(route, key)
            if twin := next((other for other in new if value and getattr(other, key) == value), None):
                old.remove(route)
                new.remove(twin)
                if _course(route) != _course(twin):
                    changes.append(RouteChange("changed", route, twin))
    return [
        *changes,
        *(RouteChange("removed", route, None) for route in old),
        *(RouteChange("added", None, route) for route in new),
    ]


def _course(route: Route) -> object:
    ways = [(way.coordinates, way.distance_m, way.duration_s) for way in (route, *route.alternatives)]
    return ways, route.profile, [stop.point for stop in route.stops]
