"""A route as directions in the transcript, and as lines and stops on the map."""

from __future__ import annotations

from markupsafe import Markup

from .. import units
from ..protocol.actions import Step
from ..protocol.content import Route, Way
from .html import credit, dotted, label, map_link, optional, rest, safe_color, tag
from .marks import BLUE, GREY, Dot, Mark, Pin, Stroke, popup

_PROFILES = {
    "walk": "🚶",
    "foot": "🚶",
    "driv": "🚗",
    "car": "🚗",
    "cycl": "🚲",
    "bik": "🚲",
    "transit": "🚌",
}
_ARROWS = {
    "depart": "●", "arrive": "◎", "left": "←", "right": "→", "slight_left": "↖", "slight_right": "↗",
    "sharp_left": "↙", "sharp_right": "↘", "straight": "↑",
}  # fmt: skip
_MOST_STEPS = 1000


def _ways(route: Route, picked: int) -> tuple[list[Way], Way]:
    ways = [route, *route.alternatives]
    return ways, ways[picked if picked < len(ways) else 0]


def route_html(
    route: Route, position: int = 0, picked: int = 0, can_pick: bool = False, is_gone: bool = False
) -> Markup:
    ways, way = _ways(route, picked)
    glyph = next((glyph for word, glyph in _PROFILES.items() if word in (route.profile or "").lower()), "🧭")
    time = None if way.duration_s is None else units.duration(way.duration_s)
    length = None if way.distance_m is None else units.distance(way.distance_m)
    caption = dotted(
        time and length, route.profile and label(route.profile), is_gone and "no longer on the map"
    )
    choices = [
        tag(
            "button",
            "chip",
            _choice(other, number, route),
            data_act="pick",
            data_value=f"{position}:{number}",
            aria_pressed=str(other is way).lower(),
            disabled=None if can_pick and not is_gone else "disabled",
        )
        for number, other in enumerate(ways)
    ]
    stops = [
        tag("li", "", map_link(stop.name or f"Stop {n}", stop.point)) for n, stop in enumerate(route.stops, 1)
    ]
    steps = tag("ol", "rows steps", *map(_step, way.steps[:_MOST_STEPS]))
    return tag(
        "section",
        "card route",
        tag("header", "", tag("span", "glyph", glyph, aria_hidden="true"), " ", tag("bdi", "", route.title)),
        tag(
            "div",
            "figures",
            tag("div", "", optional("b", "", time or length), " ", optional("span", "", caption)),
        ),
        route.alternatives and tag("div", "chips", *choices, role="group", aria_label="Ways to go"),
        optional("ol", "stops", *stops),
        way.steps and tag("details", "", tag("summary", "", units.counted(len(way.steps), "step")), steps),
        route.transit and rest(route.transit.extras, "attribution"),
        optional("div", "credit", credit(route.attribution)),
        aria_label="Directions",
        style=f"--kal-tint: {safe_color(route.color) or BLUE}",
    )


def _choice(way: Way, number: int, route: Route) -> Markup:
    difference = None
    if number and way.duration_s is not None and route.duration_s is not None:
        difference = units.time_difference(way.duration_s, route.duration_s)
    elif way.delta_duration_s is not None:
        difference = units.time_difference(way.delta_duration_s)
    return dotted(f"Alternative {number}" if number else "Suggested", difference)


def _step(step: Step) -> Markup:
    arrow = tag("span", "arrow", _ARROWS.get(step.direction_type or "", "·"), aria_hidden="true")
    length = optional("span", "due rest", step.distance_m and units.distance(step.distance_m))
    return tag("li", "", length, arrow, " ", tag("bdi", "", map_link(step.text or "Continue", step.point)))


def route_marks(route: Route, picked: int = 0, color: str | None = None) -> list[Mark]:
    ways, way = _ways(route, picked)
    color = color or safe_color(route.color) or BLUE
    marks: list[Mark] = [Stroke(other.coordinates, GREY, 4, 0.55) for other in ways if other is not way]
    marks += [Stroke(line, color, 3, dashes="1 7") for line in route.connectors]
    marks.append(Stroke(way.coordinates, color, 6))
    if way.coordinates and not route.stops:
        marks.append(Dot(way.coordinates[0], popup(route.origin or "Start"), color, "hollow"))
        marks.append(Dot(way.coordinates[-1], popup(route.destination or "End"), color))
    for number, stop in enumerate(route.stops, 1):
        if stop.point:
            details = popup(stop.name or f"Stop {number}", note=f"Stop {number} of {len(route.stops)}")
            marks.append(Pin(stop.point, details, str(number), color, "badge filled"))
    return marks
