"""The rules that turn Kaleidr's control stream into an answer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ..units import distance
from . import events as ev
from .actions import AnyAction, ClearRoute, Fit, FitBounds, HighlightPlaces, ShowRoute, Spot
from .capture import Capture
from .cards import CARDS, LAYERS, Card, Exhibit, Layer
from .content import Option, Place, Route
from .fold import Fold, by_wire_name
from .geo import metres_between
from .routes import route_from_action, route_from_event

_SAME_SPOT_M = 10
_PLACE_FIELDS = ("address", "category", "icon", "source", "id", "unverified")


@dataclass(frozen=True)
class _Drawn:
    """The part of an answer that actions change. The names are `Answer`'s."""

    routes: list[Route] = field(default_factory=list)
    clears_routes: bool = False
    cleared_route_ids: frozenset[str] = frozenset()
    highlights: list[Spot] = field(default_factory=list)
    fit: Fit | None = None

    def route(self, route_id: str | None) -> Route | None:
        return next((route for route in self.routes if route.id == route_id), None) if route_id else None

    def with_route(self, route: Route) -> _Drawn:
        old = self.route(route.id)
        routes = [route if other is old else other for other in self.routes] if old else [*self.routes, route]
        return replace(self, routes=routes)

    def cleared(self, route_id: str | None = None) -> _Drawn:
        if route_id is None:
            return replace(self, routes=[], clears_routes=True)
        routes = [route for route in self.routes if route.id != route_id]
        return replace(self, routes=routes, cleared_route_ids=self.cleared_route_ids | {route_id})


class ControlFold(Fold):
    events = by_wire_name(
        *(ev.Text, ev.Phase, ev.Start, ev.PlaceEvent, ev.PlaceLinked, ev.EarlyActions, ev.PromptOptions),
        *(ev.RouteClear, ev.RouteEvent, ev.End, ev.Error, ev.Quota, *CARDS, *LAYERS),
    )

    def __init__(self, capture: Capture) -> None:
        super().__init__(capture)
        self._accepted = False
        self._places: dict[str, Place] = {}
        self._place_list: list[Place] | None = None
        self._cards: list[Card] = []
        self._layers: dict[str, Layer] = {}
        self._drawn = _Drawn()
        self._drawn_without_early = self._drawn

    def _snapshot(self) -> dict[str, Any]:
        if self._place_list is None:
            self._place_list = list(self._places.values())
        exhibits = {"cards": self._cards.copy(), "layers": self._layers.copy()}
        return {**self._fields, **vars(self._drawn), **exhibits, "places": self._place_list}

    def _on_phase(self, event: ev.Phase) -> None:
        self._accepted = True
        self._fields["phase"] = event.phase
        self._say("question accepted")

    def _on_prompt_options(self, event: ev.PromptOptions) -> None:
        options = [Option(option.label or option.send_text, option.send_text) for option in event.options]
        self._fields.update(prompt=event.question, options=options, allow_free_text=event.allow_free_text)
        self._say(f"{len(options)} choices offered")

    def _on_place(self, event: ev.PlaceEvent) -> None:
        if not self._accepted and event.source != "vendor":
            self._say(f"“{event.name}” is not from the vendor, but came before `phase`", "out-of-order")
        self._merge(event)

    def _on_place_linked(self, event: ev.PlaceLinked) -> None:
        if event.name in self._places:
            self._merge(event)
        else:
            self._say(f"ignored: `place_linked` names “{event.name}”, which was never sent", "unknown-place")

    def _merge(self, event: ev.PlaceEvent) -> None:
        known = self._places.get(event.name)
        old = known or Place(event.name)
        changes = {key: value for key in _PLACE_FIELDS if _says_something(value := getattr(event, key))}
        extras = {
            key: value for key, value in event.extras.items() if key != "type" and _says_something(value)
        }
        if extras:
            changes["details"] = old.details | extras
        sent = event.coordinates
        locates = sent is not None and old.point is None
        if sent and old.point:
            self._refuse_move(old.name, old.point, [sent.lng, sent.lat])
        elif sent:  # the first coordinates are final
            changes.update(lat=sent.lat, lng=sent.lng, unverified=bool(event.unverified))
        elif old.point and event.unverified:  # it only says that this event has no coordinates
            del changes["unverified"]

        place = replace(old, **changes)
        if place == known:
            return
        self._places[place.name] = place
        self._place_list = None
        if locates:
            self._say(f"pin added: “{place.name}”", subject=place)
        else:
            self._say(f"details added: “{place.name}”" if known else f"listed with no pin: “{place.name}”")

    def _refuse_move(self, name: str, first: list[float], later: list[float]) -> None:
        gap = metres_between(first, later)
        if gap > _SAME_SPOT_M:
            text = f"coordinates ignored: the first ones are {distance(gap)} away (“{name}”)"
            self._say(text, "moved-place", ghost=later)

    def _on_route_clear(self, event: ev.RouteClear) -> None:
        self._drawn = self._drawn.cleared()
        self._drawn_without_early = self._drawn_without_early.cleared()
        self._say("all routes cleared")

    def _on_route(self, event: ev.RouteEvent) -> None:
        route = route_from_event(event)
        self._draw(route)
        self._drawn_without_early = self._drawn_without_early.with_route(route)

    def _draw(self, route: Route) -> None:
        verb = "replaced" if self._drawn.route(route.id) else "drawn"
        self._drawn = self._drawn.with_route(route)
        self._say(f"route {verb}: “{route.title}”", subject=route)
        if route.attribution is None and route.transit is None:
            self._say(f"route “{route.title}” has neither `attribution` nor `transit`", "missing-attribution")

    def _on_early_actions(self, event: ev.EarlyActions) -> None:
        self._act(event.actions)
        self._mark_early()

    def _act(self, actions: Iterable[AnyAction]) -> None:
        for action in actions:
            match action:
                case FitBounds(payload=fit) if fit.coordinates:
                    self._drawn = replace(self._drawn, fit=fit)
                    self._say(f"camera fitted to {len(fit.coordinates):,} coordinates", subject=fit)
                case HighlightPlaces(payload=highlight):
                    self._drawn = replace(self._drawn, highlights=highlight.places)
                    names = ", ".join(f"“{spot.name}”" for spot in highlight.places)
                    self._say(f"highlighted: {names or 'nothing'}", subject=highlight)
                case ShowRoute(payload=shown) if shown.coordinates or self._drawn.route(shown.id):
                    self._draw(route_from_action(shown, self._drawn.route(shown.id)))
                case ClearRoute(payload=target):
                    self._drawn = self._drawn.cleared(target.id)
                    self._say(f"route cleared: “{target.id}”" if target.id else "all routes cleared")
                case FitBounds() | ShowRoute():
                    self._say(f"ignored: `{action.type}` has no coordinates", "bad-payload")
                case _:
                    self._say(f"unknown, ignored: action “{action.name}”", "unknown-action")

    def _on_exhibit(self, exhibit: Exhibit) -> None:
        if isinstance(exhibit, Card):
            self._cards.append(exhibit)
            self._say(f"card added: {exhibit.kind}", subject=exhibit)
        elif isinstance(exhibit, Layer) and self._layers.get(exhibit.kind) != exhibit:
            self._layers[exhibit.kind] = exhibit
            self._say(f"layer drawn: {exhibit.kind}", subject=exhibit)

    def _on_end(self, event: ev.Ending) -> None:
        assert isinstance(event, ev.End)
        for place in event.places:
            self._merge(place)
        self._places = {place.name: self._places[place.name] for place in event.places} | self._places
        if event.actions is not None:
            self._drawn = self._drawn_without_early
            self._act(event.actions)
        self._drop(event.dropped_places)
        self._place_list = None
        for repeat in event.repeats:
            if all(card.kind != repeat.kind for card in self._cards):
                self._on_exhibit(repeat)
        super()._on_end(event)

    def _drop(self, names: list[str]) -> None:
        dropped = dict.fromkeys(names)
        for name in dropped:
            if self._places.pop(name, None):
                self._say(f"place dropped: “{name}”")
            else:
                self._say(f"ignored: `dropped_places` names “{name}”, which was never sent", "unknown-place")
        highlights = [spot for spot in self._drawn.highlights if spot.name not in dropped]
        self._drawn = replace(self._drawn, highlights=highlights)


def _says_something(value: object) -> bool:
    """Null and blank text never erase what an earlier event said."""
    return bool(value.strip()) if isinstance(value, str) else value is not None
