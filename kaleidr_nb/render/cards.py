"""Each card's look in the transcript and on the map. Fields that we do not know show as labelled values."""

from __future__ import annotations

from functools import singledispatch
from typing import NamedTuple

from markupsafe import Markup

from .. import units
from ..protocol import cards
from ..protocol.wire import Item, Located, as_number
from .html import credit, dotted, folded_list, map_link, optional, rest, safe_color, tag
from .marks import AMBER, BLUE, GREEN, GREY, VIOLET, Dot, Mark, Pin, Ring, Stroke, popup

_NAME = ("name", "label", "title", "text", "header", "message")
_LINE = ("line", "route", "ref", "route_short_name", "short_name")
_COLOR = ("color", "colour", "route_color")
_SKY = {
    "thunder": "⛈️", "snow": "🌨️", "sleet": "🌨️", "rain": "🌧️", "drizzle": "🌧️", "shower": "🌧️", "fog": "🌫️",
    "mist": "🌫️", "partly": "⛅", "cloud": "☁️", "overcast": "☁️", "sun": "☀️", "clear": "☀️",
}  # fmt: skip


class Look(NamedTuple):
    glyph: str
    heading: str
    color: str
    figures: list[tuple[str | None, str]]
    """Large values, each with its caption."""
    body: list[Markup]
    marks: list[Mark]
    spot: Located | None = None
    """What the card's own badge marks, if not the card's position."""


def card_html(card: cards.Card) -> Markup:
    look = look_of(card)
    name, point = _name_and_point(card, look)
    where = (
        map_link(name or units.position(point[1], point[0]), point, name or look.heading) if point else name
    )
    figures = [
        tag("div", "", tag("b", "", value), " ", tag("span", "", text))
        for value, text in look.figures
        if value
    ]
    body = [optional("div", "figures", *figures), *look.body, rest(card.extras)]
    return tag(
        "section",
        f"card {card.kind}",
        tag(
            "header",
            "",
            tag("span", "glyph", look.glyph, aria_hidden="true"),
            " ",
            dotted(look.heading, where),
        ),
        *(body if any(body) else [tag("div", "rest", "No details were sent.")]),
        optional("div", "credit", credit(card.attribution)),
        aria_label=look.heading,
        style=f"--kal-tint: {look.color}",
    )


def card_marks(card: cards.Card) -> list[Mark]:
    look = look_of(card)
    name, point = _name_and_point(card, look)
    note = " · ".join(f"{value} {text}".strip() for value, text in look.figures if value)
    badge = (
        [Pin(point, popup(name or look.heading, note=note), look.glyph, look.color, "badge")] if point else []
    )
    return [*look.marks, *badge]


def _name_and_point(card: cards.Card, look: Look) -> tuple[str | None, list[float] | None]:
    spot = look.spot or card
    return spot.first(*_NAME) or card.name, spot.point or card.point


@singledispatch
def look_of(card: cards.Card) -> Look:
    raise NotImplementedError(card.kind)


@look_of.register
def _(card: cards.WeatherCard) -> Look:
    celsius, fahrenheit = _measure(card.temp_c, "°C"), _measure(card.temp_f, "°F")
    caption = " · ".join(filter(None, [card.conditions, celsius and fahrenheit]))
    figures = [(celsius or fahrenheit, caption) if celsius or fahrenheit else (card.conditions, "")]
    days = optional("div", "forecast", *map(_forecast_day, card.forecast[:48]))
    return Look(_sky(card.conditions) or "🌡️", "Weather", BLUE, figures, [days], [])


def _forecast_day(day: Item) -> Markup:
    fields = day.extras
    when = _take(fields, "day", "date", "time", *_NAME)
    sky = _take(fields, "conditions", "condition", "summary")
    high = _take(fields, "high_c", "max_c", "temp_max_c", "temp_c")
    low = _take(fields, "low_c", "min_c", "temp_min_c")
    parts = (
        optional("span", "rest", when and units.moment(when, "%a %H:%M" if "T" in when else "%a %d")),
        optional("span", "glyph", _sky(sky), aria_hidden="true"),
        optional("b", "", " / ".join(f"{_tidy(value)}°" for value in (high, low) if value)),
        optional("span", "rest", sky),
        rest(fields),
    )
    return tag("div", "", Markup(" ").join(parts))  # the spaces are for a page with no styles


@look_of.register
def _(card: cards.SatelliteCard) -> Look:
    figures = [(_measure(card.altitude_km, "km"), "altitude"), (_measure(card.velocity_kms, "km/s"), "speed")]
    over = card.point and f"Over {units.position(card.point[1], card.point[0])}"
    seen = card.observed_at and units.moment(card.observed_at, "%d %b %Y, %H:%M %Z")
    facts = optional("div", "rest", dotted(over, seen, card.norad_id and f"NORAD {card.norad_id}"))
    return Look("🛰️", "Satellite", VIOLET, figures, [facts], [])


@look_of.register
def _(card: cards.BuildingCard) -> Look:
    figures = [
        (_measure(card.height_m, "m"), "tall"),
        (_measure(card.num_floors), _plural(card.num_floors, "floor")),
    ]
    return Look("🏢", "Building", GREY, figures, [], [])


@look_of.register
def _(card: cards.TreesCard) -> Look:
    reach = f" within {units.distance(card.radius_m)}" if card.radius_m else ""
    ring: list[Mark] = [Ring(card.point, card.radius_m)] if card.point and card.radius_m else []
    return Look("🌳", "Trees", GREEN, [(_measure(card.count), _plural(card.count, "tree") + reach)], [], ring)


@look_of.register
def _(card: cards.HeritageCard) -> Look:
    figures = [(_measure(card.count), _plural(card.count, "site") + " nearby")]
    dots: list[Mark] = [Dot(site.point, item_popup(site, "Site"), AMBER) for site in card.sites if site.point]
    return Look(
        "🏛️", "Heritage", AMBER, figures, [folded_list([_row(site, "Site") for site in card.sites], 3)], dots
    )


@look_of.register
def _(card: cards.RailCard) -> Look:
    station = card.nearest_station
    nearest = optional("div", "lead", station and Markup("Nearest station: ") + _row(station, "Station"))
    marks: list[Mark] = []
    if station and station.point:
        marks.append(Pin(station.point, item_popup(station, "Station"), "🚉", VIOLET, "badge"))
    figures = [(_measure(len(card.lines) or None), _plural(len(card.lines), "line") + " nearby")]
    return Look(
        "🚆", "Rail", VIOLET, figures, [nearest, folded_list([_row(line) for line in card.lines], 3)], marks
    )


@look_of.register
def _(card: cards.ArrivalsCard) -> Look:
    alerts = [tag("div", "alert", "⚠ ", _row(alert), role="note") for alert in card.alerts[:20]]
    board = folded_list([_departure(item) for item in card.departures]) or tag(
        "div", "rest", "No departures listed."
    )
    about_stop = [rest(card.stop.extras, *_NAME)] if card.stop else []
    return Look("🚏", "Departures", GREEN, [], [board, *alerts, *about_stop], [], card.stop)


def _departure(item: Item) -> Markup:
    fields = item.extras
    badge = _line_badge(fields)
    bound_for = _take(fields, "headsign", "destination", "direction", *_NAME)
    minutes = _take(fields, "minutes", "in_minutes", "eta_min")
    clock = _take(fields, "time", "expected", "departure_time", "scheduled")
    due = dotted(clock and units.moment(clock, "%H:%M"), minutes and f"{minutes} min")
    return Markup(" ").join([optional("b", "due", due), badge, optional("bdi", "", bound_for), rest(fields)])


@look_of.register
def _(card: cards.StreetViewCard) -> Look:
    camera = Located(lat=card.image_lat, lng=card.image_lng).point
    marks: list[Mark] = []
    body = [optional("div", "lead", card.image_id and Markup("Image ") + tag("code", "", card.image_id))]
    if camera:
        marks.append(Pin(camera, popup("Street image", {"id": card.image_id}), "📷", BLUE, "badge"))
        body.append(
            tag(
                "div", "", "Taken at ", map_link(units.position(camera[1], camera[0]), camera, "Street image")
            )
        )
    if camera and card.point:
        marks.insert(0, Stroke([camera, card.point], BLUE, 2, dashes="2 6"))
    body.append(tag("div", "rest", "The service sends the image's id and position, not the picture."))
    return Look("👁️", "Street view", BLUE, [], body, marks)


def item_popup(item: Item, fallback: str) -> dict[str, object]:
    fields = item.extras
    return popup(_take(fields, *_NAME) or fallback, fields)


def _row(item: Item, fallback: str | None = None) -> Markup:
    fields = item.extras
    badge, name = _line_badge(fields), _take(fields, *_NAME) or fallback
    metres = fields.get("distance_m")
    away = None
    if isinstance(metres, int | float) and 0 <= metres < 1e9:
        away = units.distance(metres)
        del fields["distance_m"]
    title = optional("bdi", "", name and map_link(name, item.point))
    return Markup(" ").join([optional("span", "due rest", away), badge, title, rest(fields)])


def _line_badge(fields: dict[str, object]) -> Markup:
    line = _take(fields, *_LINE)
    color = line and safe_color(_take(fields, *_COLOR))
    return tag("span", "line", line, style=color and f"--kal-tint: {color}") + " " if line else Markup()


def _take(fields: dict[str, object], *keys: str) -> str | None:
    """Remove and return the first of these that is text or a number, so that it is shown once."""
    key = next((key for key in keys if type(fields.get(key)) in (str, int, float)), None)
    return None if key is None else str(fields.pop(key))


def _measure(value: float | None, unit: str = "") -> str | None:
    return None if value is None else f"{units.number(value)} {unit}".strip()


def _tidy(text: str) -> str:
    return units.number(value) if isinstance(value := as_number(text), float) else text


def _plural(count: float | None, noun: str) -> str:
    return noun + "s" * (count != 1)


def _sky(conditions: str | None) -> str | None:
    return next((glyph for word, glyph in _SKY.items() if word in (conditions or "").lower()), None)
