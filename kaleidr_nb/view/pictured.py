"""A widget that can make a picture of itself, and leaves one in the saved notebook."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from IPython.display import HTML
from markupsafe import Markup

from ..answers.answer import Answer
from ..answers.turn import Turn
from ..client.base import BaseClient
from ..client.pictures import HEIGHT, WIDTH, image_of
from ..errors import KaleidrError
from ..render.html import tag
from ..render.image import Format, MapImage
from ..render.static import static_html
from ..units import counted
from .basemap import DEFAULT
from .leaflet import basemap_on
from .plain_output import Content, PlainOutput
from .stage import Stage

_MOST_TEXT = 50_000  # characters; a picture is about 90,000


class Pictured(Stage):
    """A subclass says what is on show, and ends its `_draw` with `_plain.follow`."""

    def __init__(self, **look: Any) -> None:
        self._plain = PlainOutput(self._plain_content)
        super().__init__(**look)

    def to_image(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        width: int = WIDTH,
        height: int = HEIGHT,
        basemap: Any = DEFAULT,
        scale: float = 1,
        format: Format | None = None,
    ) -> MapImage:
        """A picture of the answers as the map shows them, made with no browser. See `Answer.to_image`.

        It keeps the map's basemap, its layer toggles, and its view if you have moved that.

        >>> m.to_image("trip.png")
        """
        camera = self._controller.camera
        return self._image(
            path,
            width=width,
            height=height,
            basemap=basemap_on(self.map) if basemap == DEFAULT else basemap,
            scale=scale,
            format=format,
            view=None if camera.framing else camera.view,
            hidden=self._controller.hidden.copy(),
        )

    def close(self) -> None:
        """Close every widget that this one made. The notebook keeps its text and picture."""
        if self.comm is not None:
            self._plain.close()
        super().close()

    def _turns_on_show(self) -> Sequence[Turn]:
        raise NotImplementedError

    def _weather_client(self) -> BaseClient | None:
        raise NotImplementedError

    def _answers_on_show(self) -> list[Answer]:
        return [turn.answer for turn in self._turns_on_show() if not turn.is_summary]

    def _image(self, path: str | os.PathLike[str] | None, **options: Any) -> MapImage:
        return image_of(self._turns_on_show(), path, client=self._weather_client(), **options)

    def _plain_html(self) -> Markup:
        """The newest answers that fit."""
        turns, shown, room = self._turns_on_show(), list[str](), _MOST_TEXT
        for turn in reversed(turns):
            html = static_html([turn.answer])
            if (room := room - len(html)) < 0 and shown:
                break
            shown.append(html)
        left_out = len(turns) - len(shown)
        note = left_out and tag(
            "p", "", tag("i", "", f"Not shown here: {counted(left_out, 'earlier answer')}.")
        )
        return (note or Markup()) + Markup("<hr>".join(reversed(shown)))

    def _plain_content(self) -> Content:
        try:
            has_map = any(turn.has_begun for turn in self._turns_on_show())
            image = self._image(None, basemap=basemap_on(self.map), compact=True) if has_map else None
            return self._plain_html(), image
        except KaleidrError as error:
            return self._plain_html() + tag("p", "", f"There is no picture. {error.message}"), None

    def _ipython_display_(self) -> None:
        bundle = self._repr_mimebundle_()
        bundle.pop("text/html", None)
        bundle["text/plain"] = f"<{type(self).__name__}>"  # a count of answers would go stale
        self._display_bundle(bundle)
        self._plain.display()
        self._paint()

    def _display_(self) -> HTML:
        """What marimo shows, since it refuses ipyleaflet."""
        text, image = self._plain_content()
        text = text or tag("p", "", "marimo cannot show the live map. Call ask, then show the widget again.")
        return HTML(str((image.to_html() if image else Markup()) + text))  # type: ignore[no-untyped-call]
