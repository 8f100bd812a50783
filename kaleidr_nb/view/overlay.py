"""A comparison as a widget: the overlay beside the list of changes."""

from __future__ import annotations

from typing import Any

from markupsafe import Markup

from ..client.pictures import small_picture
from ..render.html import dotted, tag
from ..render.marks import GREY
from ..render.overlay import comparison_html, key_of, overlay_sheet
from ..trace.comparison import Comparison
from .plain_output import PlainOutput
from .stage import Stage

_MOST_ROWS = 500
_MOST_QUESTIONS = 30  # the lines of many more would pass Jupyter's limit on messages


class Overlay(Stage):
    """Both runs on one map. A saved notebook keeps its list of changes and a small picture."""

    def __init__(self, comparison: Comparison, **look: Any) -> None:
        self._comparison = comparison
        pairs = [pair for pair in comparison.pairs if not pair.same] or comparison.pairs
        self._sheet, key = overlay_sheet(pairs[:_MOST_QUESTIONS]), key_of(pairs[:_MOST_QUESTIONS])
        hint = f"The map shows the first {_MOST_QUESTIONS} questions. comparison[question] shows any one."
        self._plain = PlainOutput(lambda: (Markup(comparison._repr_html_()), small_picture(self._sheet, key)))
        swatches = [
            tag("i", "swatch", style=f"--kal-tint: {color}") + word
            for color, word in (*key, (GREY, "unchanged"))
        ]
        self._legend = tag(
            "article",
            "entry",
            tag("div", "rest", dotted(*swatches)),
            len(pairs) > _MOST_QUESTIONS and tag("p", "rest", hint),
            comparison_html(comparison, _MOST_ROWS, linked=True),
            # It scrolls by itself, because the transcript round it keeps to its end.
            style="display: block; max-height: 100%; overflow-y: auto; box-sizing: border-box",
        )
        super().__init__(**look)
        self._paint()

    def close(self) -> None:
        """Close every widget that this one made."""
        self._plain.close()
        super().close()

    def _draw(self) -> None:
        self._controller.draw(self._sheet)
        self._panel.put_html(0, [str(self._legend)])
        self._panel.flush({"title": "Comparison", "plain": self._plain.names})
        self._plain.follow(id(self._sheet))

    def _ipython_display_(self) -> None:
        self._display_bundle({**self._repr_mimebundle_(), "text/plain": repr(self._comparison)})
        self._plain.display()
        self._paint()
