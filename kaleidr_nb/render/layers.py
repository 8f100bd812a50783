"""Each live layer's name, its line in the transcript, and its marks on the map."""

from __future__ import annotations

from functools import singledispatch
from typing import NamedTuple

from markupsafe import Markup

from ..protocol import cards
from ..protocol.wire import Item
from ..units import counted
from .cards import item_popup
from .html import credit, dotted, label, plain, safe_color, tag
from .marks import GREEN, VIOLET, Dot, Mark, Pin, Stroke, popup


class Caption(NamedTuple):
    glyph: str
    name: str
    facts: list[str | None]


def layer_html(layer: cards.Layer) -> Markup:
    glyph, name, facts = caption_of(layer)
    return tag(
        "div", f"layer {layer.kind}", f"{glyph} ", dotted(f"{name} layer", *facts, credit(layer.attribution))
    )


@singledispatch
def caption_of(layer: cards.Layer) -> Caption:
    raise NotImplementedError(layer.kind)


@singledispatch
def layer_marks(layer: cards.Layer) -> list[Mark]:
    return []  # the weather layer's are tiles, which depend on the view


@caption_of.register
def _(layer: cards.WeatherLayer) -> Caption:
    return Caption("🌡️", "Weather", [layer.layer and label(layer.layer), layer.scope and plain(layer.scope)])


@caption_of.register
def _(layer: cards.VehiclesLayer) -> Caption:
    return Caption("🚋", "Vehicles", [layer.operator_name, *_tally(layer.vehicles, "vehicle")])


@layer_marks.register
def _(layer: cards.VehiclesLayer) -> list[Mark]:
    marks: list[Mark] = [
        Stroke(shape.coordinates, safe_color(shape.first("color", "colour")) or GREEN, 3, 0.55)
        for shape in layer.shapes
    ]
    for vehicle in layer.vehicles:
        if point := vehicle.point:
            line = vehicle.first("line", "route", "ref", "route_short_name", "label")
            details = popup(f"Line {line}" if line else "Vehicle", vehicle.extras)
            marks.append(Pin(point, details, line[:4] if line else "●", GREEN, "badge filled"))
    return marks


@caption_of.register
def _(layer: cards.ConstellationLayer) -> Caption:
    return Caption("🛰️", "Satellites", [layer.group, *_tally(layer.features, "satellite")])


@layer_marks.register
def _(layer: cards.ConstellationLayer) -> list[Mark]:
    return [
        *(Stroke(track.coordinates, VIOLET, 2, dashes="6 6") for track in layer.tracks),
        *(
            Dot(point, item_popup(item, "Satellite"), VIOLET)
            for item in layer.features
            if (point := item.point)
        ),
    ]


def _tally(items: list[Item], noun: str) -> list[str | None]:
    unplaced = sum(item.lat is None or item.lng is None for item in items)
    return [counted(len(items), noun), f"{unplaced:,} with no position" if unplaced else None]
