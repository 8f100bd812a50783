"""A map beside a transcript: the frame that the chat, the inspector and a comparison share."""

from __future__ import annotations

from typing import Any

import ipywidgets

from ..answers.answer import Answer
from ..client.loop import SharedLock
from ..errors import UsageError
from ..render.static import static_html
from .basemap import DEFAULT
from .drawing import Drawing
from .leaflet import AnswerMap
from .panel import Panel

DEFAULT_HEIGHT = 540


class Stage(ipywidgets.Box):
    def __init__(self, *, basemap: Any = DEFAULT, height: int | str = DEFAULT_HEIGHT) -> None:
        height = f"{height}px" if str(height).isdecimal() else height
        if not isinstance(height, str):
            raise UsageError(f"height is {height!r}.", 'Pass whole pixels, or a CSS length such as "70vh".')
        self._lock = SharedLock()
        self.map = AnswerMap(basemap, height, self._lock)
        """The ipyleaflet map. Layers that you add are left alone."""
        self._drawing = Drawing(self.map, self._lock)
        self._panel = Panel(map=self.map, layout=ipywidgets.Layout(height=height))
        self._panel.on_msg(self._on_browser_message)
        super().__init__([self.map, self._panel], _dom_classes=["kaleidr"])

    def _answers_on_show(self) -> list[Answer]:
        return []

    def _on_browser_message(self, _: object, message: dict[str, Any], __: object) -> None:
        with self._lock:
            if self.comm is None:
                return
            if message["act"] == "view":
                self.map.report(message)
                self._drawing.follow_view()
            elif message["act"] == "toggle":
                self._drawing.toggle(message["value"])
            else:
                self._on_click(message["act"], message.get("turn"), message.get("value"))
            if "id" in message:
                self._panel.send({"received": message["id"]})

    def _on_click(self, act: str, turn_id: int | None, value: Any) -> None:
        pass

    def close(self) -> None:
        """Close every widget that this one made."""
        if self.comm is None:
            return
        with self._lock:
            self._drawing.clear()
            parts = (self._panel, self.map, self.layout)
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
