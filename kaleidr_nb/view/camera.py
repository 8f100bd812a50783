"""The kernel's side of the camera, which works before display, under Run All and from any thread.

The kernel sets its best guess at the view on the map at once. The browser knows the real size, so it holds
`framing` until the user moves, and reports what it shows.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any

import ipyleaflet

from ..protocol.camera import MOST_PADDING, TILE_PX, Framing, View, meridian_of, project, unproject, view_of
from ..protocol.geo import Box
from ..render.sheet import Sheet

_ASSUMED_SIZE = (600.0, 400.0)
_LONGEST_MOVE_MS = 5000


class Camera:
    """`aim` and `take_report` are for use inside a paint."""

    def __init__(self, on: ipyleaflet.Map, on_move: Callable[[], None]) -> None:
        self.view = View(on.center[0], on.center[1], on.zoom, *_size_of(on))
        self.meridian = 0.0
        self.framing: dict[str, Any] | None = None
        """What the browser is to hold; None once the user has moved the map."""
        self._map = on
        self._on_move = on_move
        self._cover: View | None = None
        self._framed: tuple[str | None, Framing, bool] | None = None
        self._serial = 0
        self._is_setting = self._is_watched = self._is_scrubbed = False
        on.observe(self._follow, ["center", "zoom"])

    @property
    def cover(self) -> View:
        """A view that takes in every display of the map, which may differ in size."""
        return self._cover or self.view

    @property
    def box(self) -> Box:
        """The ground in view."""
        view = self.view
        (x, y), span = project(view.lng, view.lat), 2 * TILE_PX * 2**view.zoom
        west, north = unproject(x - view.width / span, max(y - view.height / span, 0))
        east, south = unproject(x + view.width / span, min(y + view.height / span, 1))
        if east - west >= 360:
            return Box(-180, south, 180, north)
        turns = (west + 180) // 360 * 360
        return Box(west - turns, south, east - turns, north)

    def aim(self, sheet: Sheet) -> None:
        """Take up the sheet's framing, if it is news. `move` then tells the map."""
        framing, last = sheet.framing, self._framed
        if framing is None:
            self._framed = last if sheet.subject else None
            return
        if last and last[0] == sheet.subject:
            if last[1] == framing and (sheet.is_guess or last[2]):
                return
            if sheet.is_guess and (self.framing is None or self._shows(framing.box)):
                return  # the user has moved the map, or the new pins are in view as it is
            if last[1] == framing and self.framing is None:
                return
        self._framed, self.meridian = (sheet.subject, framing, not sheet.is_guess), meridian_of(framing.box)
        self._serial += 1
        view, on, box = view_of(framing, self.view.width, self.view.height), self._map, framing.box
        self.view = view._replace(zoom=max(min(view.zoom, on.max_zoom or view.zoom), on.min_zoom or 0))
        self.framing = {
            "serial": self._serial,
            "bounds": [[box.south, box.west], [box.north, box.east]],
            "padding": framing.padding,
            "mostPadding": MOST_PADDING,
            "maxZoom": int(framing.max_zoom),
            "duration": 0 if self._is_scrubbed else min(sheet.duration_ms, _LONGEST_MOVE_MS),
        }
        self._cover = None

    def move(self) -> None:
        """Bring the map's own centre and zoom to the view that is held."""
        on, (lat, lng, zoom, *_) = self._map, self.view

        def set_traits() -> None:
            with on.hold_sync(), on.hold_trait_notifications():
                on.center, on.zoom = [lat, lng], zoom

        if self.framing and (list(on.center), on.zoom) != ([lat, lng], zoom):
            self._setting(set_traits)

    def take_back(self) -> None:
        """The next `aim` frames its sheet, even if the user has moved the map. From now on it jumps."""
        self._framed, self._is_scrubbed = None, True

    def take_report(self, seen: dict[str, Any]) -> None:
        """Take in what the browser shows. The map's traits alone stop syncing during an `await` cell."""
        view, self._is_watched = View(*seen["view"]), True
        if seen["serial"] != self._serial and self.framing:  # it has yet to see the newest
            self.view = self.view._replace(width=view.width, height=view.height)
            return
        self.view, self._cover = view, View(*seen["cover"])
        if seen["moved"]:
            self.framing = None
        elif self.framing:
            self._setting(lambda: self._map.set_state({"center": [view.lat, view.lng], "zoom": view.zoom}))

    def close(self) -> None:
        self._map.unobserve(self._follow, ["center", "zoom"])

    def _shows(self, box: Box) -> bool:
        inner = self.box
        margin = -0.08 * (inner.north - inner.south)  # room for a pin
        return inner.holds(box[:2], margin) and inner.holds(box[2:], margin)

    def _setting(self, change: Callable[[], None]) -> None:
        try:
            self._is_setting = True
            change()
        except Exception:
            traceback.print_exc()  # a fault in the user's observer must not cost the answer being drawn
        finally:
            self._is_setting = False

    def _follow(self, _: object) -> None:
        if self._is_setting:
            return
        # ipywidgets holds this lock while it applies the browser's values, and has no public sign of that.
        if self._map._property_lock and self._is_watched and self.framing:
            self.move()  # the browser says first when the user moves, so this is from before the framing
            return
        lat, lng = self._map.center
        self.view, self._cover = self.view._replace(lat=lat, lng=lng, zoom=self._map.zoom), None
        self.framing = None
        self._on_move()


def _size_of(on: ipyleaflet.Map) -> tuple[float, float]:
    """In pixels, as well as it can be known before the browser reports."""
    if on.right > on.left and on.bottom > on.top:
        return on.right - on.left, on.bottom - on.top
    width, height = (
        float(length[:-2]) if length and length.endswith("px") and length[:-2].isdecimal() else None
        for length in (on.layout.width, on.layout.height)
    )
    return width or _ASSUMED_SIZE[0], height or _ASSUMED_SIZE[1]
