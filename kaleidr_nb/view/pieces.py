"""Marks as ipyleaflet layers. What each carries under `kaleidr` is for the companion's scripts."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import ipyleaflet
import ipywidgets
import traitlets

from ..protocol.geo import EARTH_RADIUS_M, cut_at_world_edge, near
from ..render.looks import DOT_STYLES, GLOW, RING_STYLE, WEATHER_OPACITY, pin_style
from ..render.marks import BLUE, Dot, Picture, Pin, Ring, Stroke

Shape = Dot | Stroke | Ring
"""The marks that can share one layer."""


class _Ours(traitlets.HasTraits):
    owner = traitlets.Unicode().tag(sync=True, o=True)
    kaleidr: Any = traitlets.Dict().tag(sync=True, o=True)


class Marker(_Ours, ipyleaflet.Marker):
    """The browser makes its icon and its popup, which saves a widget for each."""


class Folder(_Ours, ipyleaflet.LayerGroup):
    """A group of our layers."""


class _Line(_Ours, ipyleaflet.Polyline):
    interactive = traitlets.Bool(False).tag(sync=True, o=True)  # or it would take the clicks on dots


class _Ring(_Ours, ipyleaflet.Circle):
    interactive = traitlets.Bool(False).tag(sync=True, o=True)


def marker_for(pin: Pin, owner: str, meridian: float, spare: Marker | None) -> Marker:
    """Setting a spare marker takes one message, where closing it and opening another would take two."""
    style = pin_style(pin.look)
    look = {
        "words": pin.look,
        "glyph": pin.glyph,
        "color": _known(pin.color),
        "glow": GLOW,
        **style._asdict(),
    }
    traits = {
        "location": [pin.point[1], near(pin.point[0], meridian)],
        "title": pin.popup["title"],
        "kaleidr": {**pin.popup, "pin": look},
        "z_index_offset": style.z_index,
    }
    if spare is None:
        return Marker(owner=owner, draggable=False, rise_on_hover=True, **traits)
    with spare.hold_sync():
        for name, value in traits.items():
            setattr(spare, name, value)
    return spare


def layer_for(mark: Stroke | Ring | Picture, owner: str, meridian: float) -> ipyleaflet.Layer:
    if isinstance(mark, Picture):
        bounds = [[mark.point[1], mark.point[0]], [mark.corner[1], mark.corner[0]]]
        return ipyleaflet.ImageOverlay(url=mark.url, bounds=bounds, opacity=WEATHER_OPACITY)
    shared = {"owner": owner, "kaleidr": {"turn": mark.turn}, "color": _known(mark.color)}
    if isinstance(mark, Ring):
        return _Ring(
            location=[mark.point[1], near(mark.point[0], meridian)],
            radius=round(mark.radius_m),
            weight=RING_STYLE["weight"],
            fill_opacity=RING_STYLE["fillOpacity"],
            **shared,
        )
    parts = [[(lat, lng) for lng, lat in part] for part in cut_at_world_edge(mark.line, meridian)]
    return _Line(
        locations=parts[0] if len(parts) == 1 else parts,
        weight=mark.weight,
        opacity=mark.opacity,
        dash_array=mark.dashes,
        fill=False,
        no_clip=False,
        **shared,
    )


def style_key(shape: Shape) -> object:
    """Equal for shapes that look alike."""
    if isinstance(shape, Stroke):
        return shape.color, shape.weight, shape.opacity, shape.dashes
    return shape.color, shape.look if isinstance(shape, Dot) else None


def cloud_for(shapes: Sequence[Shape], owner: str, meridian: float) -> ipyleaflet.Layer:
    """Shapes that look alike, as one layer."""
    first, color = shapes[0], _known(shapes[0].color)
    features = [
        {
            "type": "Feature",
            "geometry": _geometry(shape, meridian),
            "properties": shape.popup if isinstance(shape, Dot) else {"turn": shape.turn},
        }
        for shape in shapes
    ]
    data = {"type": "FeatureCollection", "features": features}
    # With no pmIgnore, ipyleaflet's drawing plug-in builds an editor for each shape.
    style: dict[str, Any] = {"color": color, "fillColor": color, "pmIgnore": True, "owner": owner}
    if isinstance(first, Dot):
        return ipyleaflet.GeoJSON(
            data=data, point_style=style | DOT_STYLES[first.look] | {"look": first.look}
        )
    if isinstance(first, Stroke):
        style |= {"weight": first.weight, "opacity": first.opacity, "dashArray": first.dashes}
    else:
        style |= RING_STYLE
    return ipyleaflet.GeoJSON(data=data, style=style | {"interactive": False})


def _geometry(shape: Shape, meridian: float) -> dict[str, Any]:
    if isinstance(shape, Stroke):
        return {"type": "MultiLineString", "coordinates": cut_at_world_edge(shape.line, meridian)}
    lng, lat = near(shape.point[0], meridian), shape.point[1]
    if isinstance(shape, Dot):
        return {"type": "Point", "coordinates": (lng, lat)}
    rise = math.degrees(shape.radius_m / EARTH_RADIUS_M)
    run, angles = rise / math.cos(math.radians(lat)), [math.tau * step / 48 for step in (*range(48), 0)]
    ring = [(lng + run * math.cos(angle), lat + rise * math.sin(angle)) for angle in angles]
    return {"type": "Polygon", "coordinates": [ring]}


def _known(color: str) -> str:
    try:
        return str(ipywidgets.Color().validate(None, color))
    except traitlets.TraitError:
        return BLUE
