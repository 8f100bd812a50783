"""The map that a widget makes when the user brings none."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import ipyleaflet
import ipywidgets

from ..errors import ConfigurationError
from ..render.basemap import Basemap, basemap_of
from .basemap import basemap_layer

# What the browser sets as the map moves. Sending each back to it would only add messages.
_NOT_ECHOED = {"center", "zoom", "style", "north", "south", "east", "west", "top", "bottom", "left", "right"}


class AnswerMap(ipyleaflet.Map):
    """A plain map with a scale bar, in the notebook's theme. It closes the parts that it made."""

    def __init__(self, basemap: Any, height: str) -> None:
        self._own_parts: list[ipywidgets.Widget] = []
        base = basemap_layer(basemap)
        super().__init__(
            layers=[base] if base else [],
            controls=[
                ipyleaflet.ScaleControl(position="bottomleft", imperial=False),
                ipyleaflet.AttributionControl(position="bottomright", prefix=""),
            ],
            layout=ipywidgets.Layout(height=height),
            center=[25.0, 10.0],
            zoom=2,
            max_zoom=19,
            prefer_canvas=True,
            attribution_control=False,
            _dom_classes=["kal-own-map"],
        )
        styles = (self.style, self.default_style, self.dragging_style)
        self._own_parts = [self.layout, *styles, *self.layers, *self.controls]

    def trait_metadata(self, traitname: str, key: str, default: Any = None) -> Any:
        if key == "echo_update" and traitname in _NOT_ECHOED:
            return False
        return super().trait_metadata(traitname, key, default)

    def close(self) -> None:
        super().close()
        for part in self._own_parts:
            part.close()


def basemap_on(on: ipyleaflet.Map) -> Basemap | None:
    """The map's topmost base layer that a picture can be made from."""
    for layer in reversed(on.layers):
        is_base = layer.base or layer is on.layers[0]
        if is_base and isinstance(layer, ipyleaflet.TileLayer) and layer.visible:
            with suppress(ConfigurationError):
                return basemap_of(layer)
    return None


def keep_on(on: ipyleaflet.Map, kind: str, part: ipywidgets.Widget, is_wanted: bool = True) -> None:
    """Have a part among the map's "layers" or "controls", or not, leaving the others as they are."""
    parts = getattr(on, kind)
    if on.comm is not None and (part in parts) != is_wanted:
        # ipyleaflet cannot list a closed widget, and a host closes them in any order as a visit ends.
        others = [other for other in parts if other is not part and other.comm is not None]
        setattr(on, kind, (*others, part) if is_wanted else tuple(others))
