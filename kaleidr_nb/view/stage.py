"""A map beside a transcript: what the chat, the inspector and a comparison share."""

from __future__ import annotations

import traceback
from typing import Any

import ipyleaflet
import ipywidgets
import traitlets
from IPython.display import display

from ..answers.answer import Answer
from ..errors import UsageError
from ..protocol.content import Place
from ..render.static import static_html
from .basemap import DEFAULT
from .controller import MapController
from .leaflet import AnswerMap
from .painter import Painter
from .panel import Panel

DEFAULT_HEIGHT = 540


class Stage(ipywidgets.Box):
    """A subclass keeps its own state, and draws all of it in `_draw`, which only the painter calls."""

    selected: traitlets.Instance[Place | None] = traitlets.Instance(Place, allow_none=True)
    """The place whose popup is open, or None. Observe it to follow clicks; set it to open a place's popup."""

    def __init__(
        self, *, map: ipyleaflet.Map | None = None, basemap: Any = DEFAULT, height: int | str = DEFAULT_HEIGHT
    ) -> None:
        if map is not None:
            _check_usable(map, basemap)
            height = (height == DEFAULT_HEIGHT and map.layout.height) or height
        height = f"{height}px" if str(height).isdecimal() else height
        if not isinstance(height, str):
            raise UsageError(f"height is {height!r}.", 'Pass whole pixels, or a CSS length such as "70vh".')
        self._paint = Painter(self._draw_if_open).paint
        self._owns_map = map is None
        self._clicked: Place | None = None
        self.map: ipyleaflet.Map = AnswerMap(basemap, height) if map is None else map
        """The ipyleaflet map. Layers and controls that you add are left alone."""
        self._controller = MapController(self.map, self._paint)
        self._panel = Panel(map=self.map, layout=ipywidgets.Layout(height=height))
        companion = self._controller.companion
        for sender in (self._panel, companion):
            sender.on_msg(self._on_browser_message)
        super().__init__([self.map, self._panel], _dom_classes=["kaleidr", companion.owner])

    def _draw(self) -> None:
        raise NotImplementedError

    def _answers_on_show(self) -> list[Answer]:
        return []

    def _on_click(self, act: str, turn_id: str, value: Any) -> None:
        pass

    def _draw_if_open(self, afresh: bool) -> None:
        if self.comm is None or self._panel.comm is None:  # a host closes widgets in any order
            return
        if afresh:
            self._forget_what_was_sent()
        self._draw()
        if self._clicked and not self._place_at(self._clicked.name, self._clicked.lat):
            self._select(None)

    def _place_at(self, title: str, lat: float | None) -> Place | None:
        places = (place for answer in reversed(self._answers_on_show()) for place in answer.places)
        return next((place for place in places if place.name == title and place.lat == lat), None)

    def _select(self, place: Place | None) -> None:
        self._clicked = place
        try:
            self.selected = place
        except Exception:
            traceback.print_exc()  # a fault in the user's observer must not cost the answer being drawn

    @traitlets.observe("selected")
    def _show_selected(self, change: Any) -> None:
        if (place := change["new"]) is not self._clicked:
            self._clicked = place
            self._controller.companion.send(
                {"open": place and place.point and [place.name, place.lat, place.lng]}
            )

    def _forget_what_was_sent(self) -> None:
        self._panel.forget()
        self._controller.forget()

    def _on_browser_message(self, _: object, message: dict[str, Any], __: object) -> None:
        if self.comm is None:
            return
        try:
            if message["act"] == "redraw":
                self._paint(self._forget_what_was_sent)
            elif message["act"] == "select":
                self._select(message["value"] and self._place_at(**message["value"]))
            elif not self._controller.take(message):
                self._on_click(message["act"], str(message.get("turn")), message.get("value"))
        finally:
            if "id" in message:  # until then, the browser shows the question as waiting
                self._panel.send({"received": message["id"]})

    def close(self) -> None:
        """Close every widget that this one made. A map that you passed is left with only your own parts."""
        if self.comm is not None:
            self._paint(self._close_widgets)

    def _close_widgets(self) -> None:
        parts = [*[self.map] * self._owns_map, self._controller, self._panel, self.layout]
        super().close()
        for part in parts:
            part.close()

    def __del__(self) -> None:
        """An open widget lives until Python exits, when there are no threads left to close it with."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} showing {len(self._answers_on_show())} answers>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        bundle: dict[str, Any] = super()._repr_mimebundle_(**options)
        if answers := self._answers_on_show():
            bundle["text/html"] = static_html(answers[-20:])  # for viewers that run no widgets
        return bundle

    def _display_bundle(self, bundle: dict[str, Any]) -> None:
        """Display it with anywidget's metadata: in Colab, the manager that third-party widgets need."""
        metadata = (self._panel._repr_mimebundle_() or ({}, {}))[1]
        display(bundle, metadata=metadata, raw=True)  # type: ignore[no-untyped-call]

    def _ipython_display_(self) -> None:
        self._display_bundle(self._repr_mimebundle_())


def _check_usable(map: object, basemap: Any) -> None:
    if not isinstance(map, ipyleaflet.Map):
        kind = f"{type(map).__module__}.{type(map).__name__}"
        raise UsageError(
            f"map is a {kind}.", "Pass an ipyleaflet.Map, or one built on it such as leafmap.Map."
        )
    if map.comm is None:
        raise UsageError("That map is closed.", "Make a new one.")
    if not (isinstance(basemap, str) and basemap == DEFAULT):
        raise UsageError("Both map and basemap were passed.", "Set the basemap on your own map.")
