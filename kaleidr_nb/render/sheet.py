"""All that a map shows for some turns, as plain data. The live map and the picture both draw from it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..answers.scene import Scene, framing_of, scene_of
from ..answers.turn import Turn
from ..protocol.camera import Framing
from ..protocol.cards import LAYERS, Layer, WeatherLayer
from ..protocol.content import Route
from ..protocol.wire import Attribution
from .about import about_marks
from .cards import card_marks, look_of
from .layers import caption_of, layer_marks
from .marks import AMBER, PALETTE, Dot, Mark, Pin, Ring, Stroke, points_of, popup
from .places import place_mark
from .routes import route_marks

EARLIER = "Earlier places"
_LONGEST_QUESTION = 200  # characters, in a popup

_PlaceKey = tuple[str, float | None, float | None]


class Group(NamedTuple):
    """Marks that come and go together."""

    marks: Sequence[Mark]
    source: object = None
    """What they were made from, so that the next sheet can keep them if that is the same."""


class Credit(NamedTuple):
    """An attribution that must show, and the names of what it is for."""

    subjects: list[str]
    attribution: Attribution


class _Past(NamedTuple):
    """The faded places of earlier states, which the next sheet only has to add to."""

    states: list[list[Turn]]
    more: bool
    dots: dict[_PlaceKey, Pin | Dot]


class _Owner(NamedTuple):
    """The question of a batch that a mark belongs to."""

    turn: str
    question: str
    color: str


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
    duration_ms: float = 0
    """How long the answer asks the camera to take over its move."""
    past: _Past | None = field(default=None, repr=False, compare=False)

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
    return {owner.turn: owner.color for state in map_states(turns) for owner in _owners(state) if owner}


def sheet_of(
    turns: Sequence[Turn], *, hidden: Collection[str] = (), more: bool = False, before: Sheet | None = None
) -> Sheet:
    """The map after these turns.

    `hidden` names kinds of layer to leave out, and `more` offers each place's summary. Groups that are
    the same as in the sheet `before` are not made again.
    """
    states = map_states(turns)
    if not states:
        return Sheet()
    drawn, current = [turn for state in states for turn in state], states[-1]
    scene = scene_of([[turn.answer for turn in state] for state in states])
    owners = [owner for state in states for owner in _owners(state)]
    own = owners[-len(current) :]
    fit = current[0].answer.fit if len(current) == 1 else None
    is_guess = current[-1].answer.status == "streaming" and current[-1].answer.fit is None
    groups: dict[str, Group] = {}

    def group(name: str, source: object, marks: Callable[[], Iterable[Mark]]) -> None:
        old = before and before.groups.get(name)
        groups[name] = old if old and old.source == source else Group(list(marks()), source)

    def layer_group(layers: list[tuple[Layer, _Owner | None]]) -> None:
        name = caption_of(layers[0][0]).name
        group(name, layers, lambda: (_owned(m, by) for layer, by in layers for m in layer_marks(layer)))

    asked = [(turn.about, by) for turn, by in zip(current, own, strict=True) if turn.about]
    group(
        "Asked about",
        asked,
        lambda: (_owned(m, by) for at, by in asked for m in about_marks(at, *(by[1:] if by else ()))),
    )
    routes = [(route, _picked(drawn[at], route), owners[at]) for at, route in scene.routes]
    group(
        "Routes",
        routes,
        lambda: (
            _owned(m, by) for route, way, by in routes for m in route_marks(route, way, by and by.color)
        ),
    )
    visible = [(layer, owners[at]) for at, layer in scene.layers if layer.kind not in hidden]
    for model in LAYERS:
        if alike := [pair for pair in visible if isinstance(pair[0], model)]:
            layer_group(alike)
    cards = [(card, owners[at]) for at, card in scene.cards]
    group("Cards", cards, lambda: (_owned(m, by) for card, by in cards for m in card_marks(card)))
    past = _past(states[:-1], more, before.past if before else None)
    # Places that are found again leave the faded ones together, once they have all come.
    again = set() if is_guess else past.dots.keys() & {(p.name, p.lat, p.lng) for _, p in scene.places}
    group(EARLIER, (past, again), lambda: (dot for key, dot in past.dots.items() if key not in again))
    group(
        "Places",
        (scene.places, scene.highlights, own, more),
        lambda: [*_places(current, more).values(), *_halos(current)],
    )
    shown = [layer for layer, _ in visible]
    return Sheet(
        groups,
        _credits(scene, shown),
        framing_of([turn.answer for turn in current], points_of(groups["Asked about"].marks)),
        layers=[layer for _, layer in scene.layers],
        weather=next((layer for layer in reversed(shown) if isinstance(layer, WeatherLayer)), None),
        credits_without_weather=_credits(scene, [one for one in shown if not isinstance(one, WeatherLayer)]),
        subject=current[0].batch or current[0].id,
        is_guess=is_guess,
        duration_ms=(fit and fit.duration) or 0,
        past=past,
    )


def _owners(state: Sequence[Turn]) -> Sequence[_Owner | None]:
    if not state[0].batch:
        return (None,)
    return [
        _Owner(
            turn.id,
            (turn.answer.question or f"Answer {n + 1}")[:_LONGEST_QUESTION],
            PALETTE[n % len(PALETTE)],
        )
        for n, turn in enumerate(state)
    ]


def _owned(mark: Mark, owner: _Owner | None) -> Mark:
    if owner and isinstance(mark, Pin | Dot):
        return mark._replace(popup={**mark.popup, "asked": [list(owner)]})
    return mark._replace(turn=owner.turn) if owner and isinstance(mark, Stroke | Ring) else mark


def _picked(turn: Turn, route: Route) -> int:
    return next((way for at, way in turn.picked.items() if turn.answer.routes[at : at + 1] == [route]), 0)


def _past(states: list[list[Turn]], more: bool, old: _Past | None) -> _Past:
    if not old or old.more != more or old.states != states[: len(old.states)]:
        old = _Past([], more, {})
    if len(old.states) == len(states):
        return old
    dots = old.dots.copy()
    for state in states[len(old.states) :]:
        dots |= _places(state, more, is_faded=True)
    return _Past(states, more, dots)


def _places(state: Sequence[Turn], more: bool, is_faded: bool = False) -> dict[_PlaceKey, Pin | Dot]:
    """A place that several questions of a batch found is one mark, in the first one's colour."""
    marks: dict[_PlaceKey, Pin | Dot] = {}
    for turn, owner in zip(state, _owners(state), strict=True):
        highlighted = {spot.name for spot in turn.answer.highlights}
        for place in turn.answer.places:
            if place.lat is None or place.lng is None:
                continue
            if (key := (place.name, place.lat, place.lng)) not in marks:
                emphasis = "faded" if is_faded else "highlighted" * (place.name in highlighted)
                highlighted.discard(place.name)
                marks[key] = place_mark(place, color=owner and owner.color, emphasis=emphasis, more=more)
            if owner:
                marks[key].popup.setdefault("asked", []).append(list(owner))
    return marks


def _halos(state: Sequence[Turn]) -> Iterable[Mark]:
    """Highlighted spots that are not among their answer's places."""
    for turn, owner in zip(state, _owners(state), strict=True):
        located = {place.name for place in turn.answer.places if place.lat is not None}
        for name, spot in {spot.name: spot for spot in turn.answer.highlights}.items():
            if spot.point and name not in located:
                yield _owned(Dot(spot.point, popup(name or "Highlighted"), AMBER, "halo"), owner)


def _credits(scene: Scene, layers: list[Layer]) -> list[Credit]:
    credited = [
        *(("Route", route.attribution) for _, route in scene.routes if route.coordinates),
        *((caption_of(layer).name, layer.attribution) for layer in layers),
        *((look_of(card).heading, card.attribution) for _, card in scene.cards if card.attribution),
    ]
    credits: dict[object, Credit] = {}
    for subject, attribution in credited:
        if attribution:
            credit = credits.setdefault((attribution.full_text, attribution.url), Credit([], attribution))
            if subject not in credit.subjects:
                credit.subjects.append(subject)
    return list(credits.values())
