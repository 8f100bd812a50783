"""Marks as ipyleaflet layers. A layer is never changed: it is kept, or replaced and closed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import ipyleaflet
import ipywidgets
import traitlets

from ..protocol.geo import cut_at_world_edge, near
from ..render.html import tag
from ..render.marks import BLUE, Dot, Mark, Picture, Pin, Ring, Stroke
from .leaflet import WEATHER_PANE

MAX_MARKERS = 100  # each is two widgets; past this, pins are dots on a canvas
_DOTS_PER_LAYER = 1000  # so that one more dot does not send them all again
_DOT_STYLES: dict[str, dict[str, Any]] = {
    "solid": {"radius": 6, "color": "#fff", "weight": 1.5, "fillOpacity": 0.95},
    "faded": {"radius": 4, "stroke": False, "fillOpacity": 0.4},
    "hollow": {"radius": 5, "weight": 3, "fillColor": "#fff", "fillOpacity": 1},
    "halo": {"radius": 11, "weight": 3, "fillOpacity": 0.25},
}


class _PinIcon(ipyleaflet.DivIcon):
    class_name = traitlets.Unicode("kal-marker").tag(sync=True, o=True)


class _Marker(ipyleaflet.Marker):
    kaleidr = traitlets.Dict().tag(sync=True, o=True)  # the popup, which the browser builds


class _Dots(ipyleaflet.GeoJSON):
    kaleidr = traitlets.Bool(True).tag(sync=True, o=True)  # each feature's properties are its popup


class _Line(ipyleaflet.Polyline):
    interactive = traitlets.Bool(False).tag(sync=True, o=True)  # or it would take the clicks on dots


class _Ring(ipyleaflet.Circle):
    interactive = traitlets.Bool(False).tag(sync=True, o=True)


class _Cloud(NamedTuple):
    point: Sequence[float]
    color: str
    look: str
    dots: list[Pin | Dot]


_Piece = Pin | Stroke | Ring | Picture | _Cloud


class Group:
    """One of our layer groups on the map. It is there only while it has something to show."""

    def __init__(self, on: ipyleaflet.Map, name: str) -> None:
        self._map = on
        self._name = name
        self._group: ipyleaflet.LayerGroup | None = None
        self._drawn: list[tuple[_Piece, ipyleaflet.Layer]] = []
        self._marks: Sequence[Mark] | None = None
        self._meridian = 0.0

    def draw(self, marks: Sequence[Mark], meridian: float = 0) -> None:
        if marks is self._marks and meridian == self._meridian:
            if self._group and self._group not in self._map.layers:
                self._map.add(self._group)  # the user has reset the map's layers
            return
        self._marks = marks
        spare = defaultdict(list)
        for piece, layer in self._drawn:
            spare[_key(piece) if meridian == self._meridian else None].append((piece, layer))
        self._drawn, self._meridian = [], meridian
        for piece in _pieces(marks):
            twins = spare[_key(piece)]
            index = next((index for index, (other, _) in enumerate(twins) if other == piece), None)
            self._drawn.append((piece, _layer(piece, meridian)) if index is None else twins.pop(index))
        self._show(tuple(layer for _, layer in self._drawn))
        for _, layer in (pair for twins in spare.values() for pair in twins):
            layer.close()
            if isinstance(layer, _Marker):
                layer.icon.close()

    def _show(self, layers: tuple[ipyleaflet.Layer, ...]) -> None:
        if self._group and layers:
            self._group.layers = layers
        elif self._group:
            self._map.layers = tuple(layer for layer in self._map.layers if layer is not self._group)
            self._group.close()
            self._group = None
        elif layers:
            self._group = ipyleaflet.LayerGroup(layers=layers, name=self._name)
            self._map.add(self._group)


def _key(piece: _Piece) -> object:
    return type(piece), tuple(piece.line[0] if isinstance(piece, Stroke) else piece.point)


def _pieces(marks: Sequence[Mark]) -> Iterator[_Piece]:
    pins = [mark for mark in marks if type(mark) is Pin]
    if len(pins) > MAX_MARKERS:
        pins = [pin for pin in pins if "highlighted" in pin.look][:MAX_MARKERS]
    markers = set(map(id, pins))
    clouds: dict[tuple[str, str], list[Pin | Dot]] = defaultdict(list)
    for mark in marks:
        if isinstance(mark, Dot):
            clouds[mark.color, mark.look].append(mark)
        elif isinstance(mark, Pin):
            if id(mark) not in markers:
                look = "halo" if "highlighted" in mark.look else "faded" if "faded" in mark.look else "solid"
                clouds[mark.color, look].append(mark)
        elif not isinstance(mark, Stroke) or len(mark.line) > 1:
            yield mark
    for (color, look), dots in clouds.items():
        for start in range(0, len(dots), _DOTS_PER_LAYER):
            yield _Cloud(dots[start].point, color, look, dots[start : start + _DOTS_PER_LAYER])
    yield from pins


def _layer(piece: _Piece, meridian: float) -> ipyleaflet.Layer:
    def lat_lng(point: Sequence[float]) -> list[float]:
        return [point[1], near(point[0], meridian)]

    match piece:
        case Pin(point, popup, glyph, color, look):
            html = tag(
                "div",
                look,
                tag("span", "", glyph),
                style=f"--kal-tint: {color}",
                role="img",
                aria_label=popup["title"],
            )
            return _Marker(
                location=lat_lng(point),
                icon=_PinIcon(
                    html=str(html),
                    icon_size=[32, 38] if "pin" in look else [28, 28],
                    icon_anchor=[16, 38] if "pin" in look else [14, 14],
                ),
                kaleidr=popup,
                title=popup["title"],
                draggable=False,
                rise_on_hover=True,
                z_index_offset=1000 if "highlighted" in look else -1000 if "faded" in look else 0,
            )
        case Stroke(line, color, weight, opacity, dashes):
            parts = [[(lat, lng) for lng, lat in part] for part in cut_at_world_edge(line, meridian)]
            return _Line(
                locations=parts[0] if len(parts) == 1 else parts,
                color=_known(color),
                weight=weight,
                opacity=opacity,
                dash_array=dashes,
                fill=False,
                no_clip=False,
            )
        case Ring(point, radius_m, color):
            return _Ring(
                location=lat_lng(point), radius=round(radius_m), color=color, weight=2, fill_opacity=0.12
            )
        case Picture(point, corner, url):
            bounds = [[point[1], point[0]], [corner[1], corner[0]]]
            return ipyleaflet.ImageOverlay(url=url, bounds=bounds, opacity=0.45, pane=WEATHER_PANE)
        case _Cloud(_, color, look, dots):
            features = [
                {
                    "type": "Feature",
                    "geometry": {
                        "type": "Point",
                        "coordinates": (near(dot.point[0], meridian), dot.point[1]),
                    },
                    "properties": dot.popup,
                }
                for dot in dots
            ]
            style = {"color": _known(color), "fillColor": _known(color), **_DOT_STYLES[look]}
            style["pmIgnore"] = True  # or ipyleaflet's drawing plug-in builds an editor for each dot
            return _Dots(data={"type": "FeatureCollection", "features": features}, point_style=style)


def _known(color: str) -> str:
    try:
        return str(ipywidgets.Color().validate(None, color))
    except traitlets.TraitError:
        return BLUE
