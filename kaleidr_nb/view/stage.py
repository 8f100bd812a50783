"""A map beside a transcript: what the chat, the inspector and a comparison share."""

from __future__ import annotations

from typing import Any

import ipywidgets

from ..answers.answer import Answer
from ..errors import UsageError
from ..render.static import static_html
from .basemap import DEFAULT
from .controller import MapController
from .leaflet import AnswerMap
from .painter import Painter
from .panel import Panel

DEFAULT_HEIGHT = 540


class Stage(ipywidgets.Box):
    """A subclass keeps its own state, and draws all of it in `_draw`, which only the painter calls."""

    def __init__(self, *, basemap: Any = DEFAULT, height: int | str = DEFAULT_HEIGHT) -> None:
        height = f"{height}px" if str(height).isdecimal() else height
        if not isinstance(height, str):
            raise UsageError(f"height is {height!r}.", 'Pass whole pixels, or a CSS length such as "70vh".')
        self._paint = Painter(self._draw_if_open).paint
        self.map = AnswerMap(basemap, height)
        """The ipyleaflet map. Layers that you add are left alone."""
        self._controller = MapController(self.map, self._paint)
        self._panel = Panel(map=self.map, layout=ipywidgets.Layout(height=height))
        self._panel.on_msg(self._on_browser_message)
        super().__init__([self.map, self._panel], _dom_classes=["kaleidr"])

    def _draw(self) -> None:
        raise NotImplementedError

    def _answers_on_show(self) -> list[Answer]:
        return []

    def _on_click(self, act: str, turn_id: str, value: Any) -> None:
        pass

    def _draw_if_open(self, afresh: bool) -> None:
        if self.comm is not None:
            if afresh:
                self._forget_what_was_sent()
            self._draw()

    def _forget_what_was_sent(self) -> None:
        self._panel.forget()
        self._controller.forget()

    def _on_browser_message(self, _: object, message: dict[str, Any], __: object) -> None:
        if self.comm is None:
            return
        if message["act"] == "redraw":
            self._paint(self._forget_what_was_sent)
        elif not self._controller.take(message):
            self._on_click(message["act"], str(message.get("turn")), message.get("value"))
        if "id" in message:
            self._panel.send({"received": message["id"]})

    def close(self) -> None:
        """Close every widget that this one made."""
        if self.comm is not None:
            self._paint(self._close_widgets)

    def _close_widgets(self) -> None:
        parts = (self._controller, self._panel, self.map, self.layout)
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
