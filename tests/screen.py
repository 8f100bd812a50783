"""What a widget holds, read the way a browser would."""

import json
import re
from html import unescape

import ipyleaflet
from ipywidgets.embed import dependency_state
from ipywidgets.widgets import widget as registry


def html(m):
    return "".join(part for row in m._panel._rows for part in row)


def words(m):
    return unescape(re.sub(r"<[^>]*>", "", html(m)))


def controls(m):
    return m._panel.get_state()["controls"]


def layers(m, kind=ipyleaflet.Layer):
    inside = [layer for group in m.map.layers for layer in getattr(group, "layers", [group])]
    return [layer for layer in inside if isinstance(layer, kind)]


def pins(m):
    return {marker.title: marker for marker in layers(m, ipyleaflet.Marker)}


def lines(m):
    return layers(m, ipyleaflet.Polyline)


def dots(m):
    return [feature for layer in layers(m, ipyleaflet.GeoJSON) for feature in layer.data["features"]]


def credits(m):
    return next(c.prefix for c in m.map.controls if isinstance(c, ipyleaflet.AttributionControl))


def state(m):
    return json.dumps(dependency_state(m, drop_defaults=False), allow_nan=False, ensure_ascii=False)


def widget_count():
    return len(registry._instances)


def last_turn(m):
    return int(re.findall(r'data-turn="(\d+)"', html(m))[-1])


def click(m, act, value=None, turn=None):
    m._panel._handle_custom_msg({"act": act, "value": value, "turn": turn}, [])


def idle(m):
    return controls(m)["running"] is None
