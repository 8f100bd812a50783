"""The ipyleaflet map, with a camera that works before display, under Run All and from any thread."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import ipyleaflet
import ipywidgets
import traitlets

from ..protocol.camera import MOST_PADDING, Framing, View, view_of
from .basemap import basemap_layer

WEATHER_PANE = "kaleidr-weather"
_ASSUMED_WIDTH = 600.0


class AnswerMap(ipyleaflet.Map):
    """The kernel sets its best view at once. The browser knows the real size, so it holds `framing`."""

    # Echoes of the browser's earlier centre would undo a newer one.
    center = traitlets.List([25.0, 10.0]).tag(sync=True, o=True, echo_update=False)
    zoom = traitlets.CFloat(2).tag(sync=True, o=True, echo_update=False)
    framing: Any = traitlets.Dict(default_value=None, allow_none=True).tag(sync=True)
    toggles: Any = traitlets.List().tag(sync=True)

    controls: tuple[ipyleaflet.Control, ...]

    def __init__(self, basemap: Any, height: str) -> None:
        self._is_moving = False
        self._framings = 0
        self._credits: str | None = None
        self.size = (
            _ASSUMED_WIDTH,
            float(height[:-2]) if height[:-2].isdecimal() and "px" in height else 520.0,
        )
        self.base_layer = basemap_layer(basemap)
        super().__init__(
            layers=[self.base_layer] if self.base_layer else [],
            layout=ipywidgets.Layout(height=height),
            panes={WEATHER_PANE: {"zIndex": 350, "pointerEvents": "none"}},
            prefer_canvas=True,
            attribution_control=False,
            max_zoom=19,
        )
        self._own_parts = [self.layout, self.style, self.default_style, self.dragging_style, *self.controls]
        self._credit_control: ipyleaflet.AttributionControl | None = None
        self.show_credits("")

    @property
    def view(self) -> View:
        return View(self.center[0], self.center[1], self.zoom, *self.size)

    def frame(self, framing: Framing) -> None:
        self._framings += 1
        box = framing.box
        spec = {
            "serial": self._framings,
            "bounds": [[box.south, box.west], [box.north, box.east]],
            "padding": framing.padding,
            "mostPadding": MOST_PADDING,
            "maxZoom": int(framing.max_zoom),
        }
        self.move(*view_of(framing, *self.size)[:3], spec)

    def move(self, lat: float, lng: float, zoom: float, framing: dict[str, Any] | None = None) -> None:
        with self._moving(), self.hold_sync():
            self.center, self.zoom, self.framing = [lat, lng], zoom, framing

    def report(self, seen: dict[str, Any]) -> None:
        """Take in what the browser shows. Traits alone stop syncing during an `await` cell."""
        self.size = (seen["width"], seen["height"])
        if seen["serial"] == self._framings or self.framing is None:
            self.set_state({"center": seen["center"], "zoom": seen["zoom"]})
            if seen["moved"]:
                self.framing = None

    def set_state(self, sync_data: dict[str, Any]) -> None:
        with self._moving():
            super().set_state(sync_data)

    @contextmanager
    def _moving(self) -> Iterator[None]:
        try:
            self._is_moving = True
            yield
        finally:
            self._is_moving = False

    def notify_change(self, change: Any) -> None:
        try:
            super().notify_change(change)
        except Exception:
            if not self._is_moving:
                raise
            traceback.print_exc()  # a fault in the user's observer must not cost the answer being drawn

    @traitlets.observe("center", "zoom")
    def _let_go_when_the_user_sets_the_view(self, _: object) -> None:
        if not self._is_moving:
            self.framing = None

    def show_credits(self, html: str) -> None:
        """Leaflet keeps the credit of a removed layer, so ours are the prefix of a replaced control."""
        if html == self._credits:
            return
        old, self._credits = self._credit_control, html
        self._credit_control = ipyleaflet.AttributionControl(position="bottomright", prefix=html)
        self.controls = (*(control for control in self.controls if control is not old), self._credit_control)
        if old:
            old.close()

    def close(self) -> None:
        super().close()
        for part in (
            *getattr(self, "_own_parts", ()),
            getattr(self, "_credit_control", None),
            vars(self).get("base_layer"),
        ):
            if part:
                part.close()
