"""All that a map shows for some turns, as plain data. The live map and the picture both draw from it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..answers.scene import Scene, framing_of, scene_of
from ..answers.turn import Turn
from ..protocol.camera import Framing
from ..protocol.cards import LAYERS, Layer, WeatherLayer
from ..protocol.content import Route
from ..protocol.wire import Attribution
from .cards import card_marks, look_of
from .layers import caption_of, layer_marks
from .marks import AMBER, PALETTE, Dot, Mark, popup
from .places import place_mark
from .routes import route_marks


class Group(NamedTuple):
    """Marks that come and go together."""

    marks: Sequence[Mark]
    source: object = None
    """What they were made from, so that the next sheet can keep them if that is the same."""


class Credit(NamedTuple):
    """An attribution that must show, and the names of what it is for."""

    subjects: list[str]
    attribution: Attribution


@dataclass(frozen=True)
class Sheet:
    """Marks by the name of their group, lowest first, with their credits and camera."""

    groups: dict[str, Group] = field(default_factory=dict)
    credits: list[Credit] = field(default_factory=list)
    framing: Framing | None = None
    layers: list[Layer] = field(default_factory=list)
    """The live layers, hidden ones too."""
    weather: WeatherLayer | None = None
    """Its marks are tiles, which depend on the view."""
    credits_without_weather: list[Credit] = field(default_factory=list)
    """What to credit when there is `weather` and its tiles cannot be drawn."""
    subject: str | None = None
    """The id of the turn, or the batch, that the camera is on."""
    is_guess: bool = False
    """Whether the framing only stands in for a fit that may still come."""

    @property
    def marks(self) -> list[Mark]:
        """Every mark, lowest first."""
        return [mark for group in self.groups.values() for mark in group.marks]


def map_states(turns: Sequence[Turn]) -> list[list[Turn]]:
    """The turns that draw, grouped as they come on the map: one at a time, or a batch at once."""
    drawn = (turn for turn in turns if turn.has_begun and not turn.is_summary)
    return [list(state) for _, state in groupby(drawn, lambda turn: turn.batch or turn.id)]


def colors_of(turns: Sequence[Turn]) -> dict[str, str]:
    """The colour of each turn that is in a batch, by id."""
    return {
        turn.id: PALETTE[number % len(PALETTE)]
        for state in map_states(turns)
        for number, turn in enumerate(state)
        if turn.batch
    }


def sheet_of(
    turns: Sequence[Turn], *, hidden: Collection[str] = (), more: bool = False, before: Sheet | None = None
) -> Sheet:
    """The map after these turns.

    `hidden` names kinds of layer to leave out, and `more` offers each place's summary. Groups that are
    the same as in the sheet `before` are not made again.
    """
    states, palette = map_states(turns), colors_of(turns)
    if not states:
        return Sheet()
    drawn = [turn for state in states for turn in state]
    scene = scene_of([[turn.answer for turn in state] for state in states])
    colors = [palette.get(turn.id) for turn in drawn]
    groups: dict[str, Group] = {}

    def group(name: str, source: object, marks: Callable[[], Sequence[Mark]]) -> None:
        old = before and before.groups.get(name)
        groups[name] = old if old and old.source == source else Group(marks(), source)

    def layer_group(layers: list[Layer]) -> None:
        name = caption_of(layers[0]).name
        group(name, layers, lambda: [mark for layer in layers for mark in layer_marks(layer)])

    routes = [(route, _picked(drawn[at], route), colors[at]) for at, route in scene.routes]
    group("Routes", routes, lambda: [mark for item in routes for mark in route_marks(*item)])
    shown = [layer for _, layer in scene.layers if layer.kind not in hidden]
    for model in LAYERS:
        if alike := [layer for layer in shown if isinstance(layer, model)]:
            layer_group(list(alike))
    group("Cards", scene.cards, lambda: [mark for _, card in scene.cards for mark in card_marks(card)])
    earlier = [(place, colors[at]) for at, place in scene.earlier_places]
    group(
        "Earlier places",
        (earlier, more),
        lambda: [place_mark(place, color=color, emphasis="faded", more=more) for place, color in earlier],
    )
    group("Places", (scene.places, scene.highlights, colors, more), lambda: _places(scene, colors, more))
    first, last = states[-1][0], states[-1][-1].answer
    return Sheet(
        groups,
        _credits(scene, shown),
        framing_of([turn.answer for turn in states[-1]]),
        layers=[layer for _, layer in scene.layers],
        weather=next((layer for layer in reversed(shown) if isinstance(layer, WeatherLayer)), None),
        credits_without_weather=_credits(scene, [one for one in shown if not isinstance(one, WeatherLayer)]),
        subject=first.batch or first.id,
        is_guess=last.status == "streaming" and last.fit is None,
    )


def _picked(turn: Turn, route: Route) -> int:
    return next((way for at, way in turn.picked.items() if turn.answer.routes[at : at + 1] == [route]), 0)


def _places(scene: Scene, colors: list[str | None], more: bool) -> list[Mark]:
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


def _credits(scene: Scene, layers: list[Layer]) -> list[Credit]:
    credited = [
        *(("Route", route.attribution) for _, route in scene.routes if route.coordinates),
        *((caption_of(layer).name, layer.attribution) for layer in layers),
        *((look_of(card).heading, card.attribution) for _, card in scene.cards if card.attribution),
    ]
    credits: dict[object, Credit] = {}
    for subject, attribution in credited:
        if attribution:
            credit = credits.setdefault((attribution.text, attribution.url), Credit([], attribution))
            if subject not in credit.subjects:
                credit.subjects.append(subject)
    return list(credits.values())
