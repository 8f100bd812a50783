"""A scene on the map: its marks, credits, layer toggles and camera."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from ..answers.answer import Answer
from ..answers.scene import Scene, framing_of, scene_of
from ..client.base import BaseClient
from ..client.loop import SharedLock
from ..protocol.camera import Framing
from ..protocol.cards import LAYERS, Layer, WeatherLayer
from ..protocol.content import Route
from ..render.cards import card_marks, look_of
from ..render.entry import Entry
from ..render.html import credit
from ..render.layers import caption_of, layer_marks
from ..render.marks import AMBER, Dot, Mark, popup
from ..render.places import place_mark
from ..render.routes import route_marks
from .group import Group
from .leaflet import AnswerMap
from .weather import Weather

_NEAR_THE_EDGE = 150  # degrees; a view beyond this looks across 180°


@dataclass(frozen=True)
class Powers:
    """What the kernel may do for the answers on show."""

    tiles_from: BaseClient | None = None
    describe_places: bool = False


class Drawing:
    def __init__(self, on: AnswerMap, lock: SharedLock) -> None:
        self._map = on
        self._groups: dict[str, tuple[object, Group]] = {}
        self._weather = Weather(on, lock, self._show_toggles)
        self._hidden: set[str] = set()
        self._steps: Sequence[Sequence[Entry]] = []
        self._scene = Scene()
        self._powers = Powers()
        self._framed: tuple[int, Framing] | None = None
        self._meridian = 0.0
        on.observe(lambda _: self.follow_view(), ["center", "zoom"])
        self._lock = lock

    def draw(self, steps: Sequence[Sequence[Entry]], powers: Powers) -> None:
        if [step[0].id for step in steps[-1:]] != [step[0].id for step in self._steps[-1:]]:
            self._hidden.clear()  # a new answer's layer is what was asked for
        self._steps, self._powers = steps, powers
        self._scene = scene_of([[entry.answer for entry in step] for step in steps])
        if steps:
            self._aim(steps[-1])
        self._draw_marks()

    def toggle(self, kind: str) -> None:
        self._hidden ^= {kind}
        self._draw_marks()

    def annotate(self, marks: Sequence[Mark], framing: Framing | None = None) -> None:
        """Marks that belong to no answer, such as the inspector's."""
        if framing:
            self._frame(framing)
        self._group("Notes", marks, lambda: marks)

    def take_camera_back(self) -> None:
        """The next draw frames its answer, even if the user has moved the map since."""
        self._framed = None

    @property
    def routes(self) -> list[Route]:
        return [route for _, route in self._scene.routes]

    def follow_view(self) -> None:
        with self._lock:
            self._weather.follow()

    def _aim(self, step: Sequence[Entry]) -> None:
        answers = [entry.answer for entry in step]
        framing = framing_of(answers)
        if framing is None or (step[0].id, framing) == self._framed:
            return
        is_guess = answers[-1].status == "streaming" and answers[-1].fit is None
        user_has_moved = self._framed and self._framed[0] == step[0].id and self._map.framing is None
        if not (is_guess and user_has_moved):
            self._framed = (step[0].id, framing)
            self._frame(framing)

    def _frame(self, framing: Framing) -> None:
        west, _, east, _ = framing.box
        self._meridian = 0 if max(-west, east) <= _NEAR_THE_EDGE else (west + east) / 2
        if self._meridian and east - west < 100:
            self._meridian = 180 if self._meridian > 0 else -180  # steady while more pins come
        self._map.frame(framing)

    def _draw_marks(self) -> None:
        scene, entries = self._scene, [entry for step in self._steps for entry in step]
        more = self._powers.describe_places
        routes = [(route, _picked(entries[i], route), entries[i].color) for i, route in scene.routes]
        self._group("Routes", routes, lambda: [mark for item in routes for mark in route_marks(*item)])
        shown = [layer for _, layer in scene.layers if layer.kind not in self._hidden]
        for model in LAYERS:
            self._layers(model.type, [layer for layer in shown if layer.kind == model.type])
        self._group(
            "Cards", scene.cards, lambda: [mark for _, card in scene.cards for mark in card_marks(card)]
        )
        self._group(
            "Earlier places",
            (scene.earlier_places, more),
            lambda: [
                place_mark(p, color=entries[i].color, emphasis="faded", more=more)
                for i, p in scene.earlier_places
            ],
        )
        colors = [entry.color for entry in entries]
        self._group(
            "Places",
            (scene.places, scene.highlights, colors, more),
            lambda: _place_marks(scene, colors, more),
        )
        weather = [layer for layer in shown if isinstance(layer, WeatherLayer)]
        self._weather.show(weather[-1] if weather else None, self._powers.tiles_from)
        self._map.show_credits(_credits(scene, shown))
        self._show_toggles()

    def _layers(self, kind: str, layers: list[Layer]) -> None:
        self._group(kind, layers, lambda: [mark for layer in layers for mark in layer_marks(layer)])

    def _group(self, name: str, inputs: object, marks: Callable[[], Sequence[Mark]]) -> None:
        drawn_from, group = self._groups.get(name) or (None, Group(self._map, name))
        self._groups[name] = ((inputs, self._meridian), group)
        if drawn_from != (inputs, self._meridian):
            group.draw(marks(), self._meridian)

    def _show_toggles(self) -> None:
        toggles: list[dict[str, Any]] = []
        for kind, layer in {layer.kind: layer for _, layer in self._scene.layers}.items():
            glyph, name, _ = caption_of(layer)
            problem = self._weather.problem if isinstance(layer, WeatherLayer) else None
            toggles.append(
                {"kind": kind, "label": f"{glyph} {name}", "on": kind not in self._hidden, "problem": problem}
            )
        self._map.toggles = toggles

    def clear(self) -> None:
        self.take_camera_back()
        self.draw([], Powers())
        self.annotate([])


def map_content(answer: Answer) -> object:
    """All of an answer that the map depends on. Prose alone never redraws it."""
    clears = (answer.clears_routes, answer.cleared_route_ids)
    return (
        answer.places,
        answer.routes,
        clears,
        answer.highlights,
        answer.fit,
        answer.cards,
        answer.layers,
        answer.status,
    )


def _picked(entry: Entry, route: Route) -> int:
    return next((way for at, way in entry.picked.items() if entry.answer.routes[at : at + 1] == [route]), 0)


def _place_marks(scene: Scene, colors: list[str | None], more: bool) -> list[Mark]:
    unmatched = {(index, spot.name): spot for index, spot in scene.highlights}
    marks = [
        place_mark(
            place,
            color=colors[i],
            emphasis="highlighted" * bool(unmatched.pop((i, place.name), 0)),
            more=more,
        )
        for i, place in scene.places
    ]
    halos = [
        Dot(spot.point, popup(spot.name or "Highlighted"), AMBER, "halo")
        for spot in unmatched.values()
        if spot.point
    ]
    return [*marks, *halos]


def _credits(scene: Scene, layers: list[Layer]) -> str:
    credited = [
        *(("Route", route.attribution) for _, route in scene.routes if route.coordinates),
        *((caption_of(layer).name, layer.attribution) for layer in layers),
        *((look_of(card).heading, card.attribution) for _, card in scene.cards if card.attribution),
    ]
    names: dict[Markup, dict[str, None]] = {}
    for name, attribution in credited:
        if attribution:
            names.setdefault(credit(attribution), {})[name] = None
    return str(Markup(" | ").join(Markup("{}: {}").format(", ".join(names[html]), html) for html in names))
