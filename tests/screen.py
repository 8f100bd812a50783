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
    def inside(group):
        for layer in group.layers:
            yield from inside(layer) if type(layer).__name__ in ("Folder", "LayerGroup") else [layer]

    return [layer for layer in inside(m.map) if isinstance(layer, kind)]


def pins(m):
    return {marker.title: marker for marker in layers(m, ipyleaflet.Marker)}


def lines(m):
    return layers(m, ipyleaflet.Polyline)


def dots(m):
    return [feature for layer in layers(m, ipyleaflet.GeoJSON) for feature in layer.data["features"]]


def look(pin):
    return pin.kaleidr["pin"]


def faded(m):
    clouds = [layer for layer in layers(m, ipyleaflet.GeoJSON) if layer.point_style.get("look") == "faded"]
    return [feature["properties"]["title"] for cloud in clouds for feature in cloud.data["features"]]


def companion(m):
    return m._controller.companion


def credits(m):
    return " | ".join(item["html"] for item in companion(m).attributions)


def names(m):
    return [row[3] for table in companion(m).names for row in table["rows"]]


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
