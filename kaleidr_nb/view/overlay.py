"""Two answers on one map, coloured by how they differ."""

from __future__ import annotations

from typing import Any

from markupsafe import Markup, escape

from ..answers.answer import Answer
from ..answers.scene import framing_of
from ..protocol.content import Place
from ..render.html import dotted, map_link, tag
from ..render.marks import AMBER, GREEN, GREY, RED, Mark, Pin, Stroke, outline, popup
from ..render.sheet import Credit, Group, Sheet
from ..trace.comparison import Comparison
from .stage import Stage

_COLORS = {"added": GREEN, "removed": RED, "moved": AMBER, "changed": AMBER}
_MOST_ROWS = 500


def overlay(comparison: Comparison, **look: Any) -> Stage:
    return _Overlay(comparison, **look)


class _Overlay(Stage):
    def __init__(self, comparison: Comparison, **look: Any) -> None:
        super().__init__(**look)
        a, b = comparison.a, comparison.b
        routes = (*a.routes, *b.routes)
        credits = {whose.text: Credit(["Route"], whose) for route in routes if (whose := route.attribution)}
        marks = {"Differences": Group(_marks(comparison))}
        self._sheet = Sheet(marks, list(credits.values()), framing_of([a, b]))
        self._legend = _legend(comparison)
        self._paint()

    def _draw(self) -> None:
        self._controller.draw(self._sheet)
        self._panel.put_html(0, [self._legend])
        self._panel.flush({"title": "Comparison"})


def _marks(comparison: Comparison) -> list[Mark]:
    marks: list[Mark] = []
    redrawn = [change.after for change in comparison.routes]
    marks += [
        Stroke(route.coordinates, GREY, 4, 0.6) for route in comparison.b.routes if route not in redrawn
    ]
    for change in comparison.routes:
        marks += [Stroke(change.before.coordinates, RED, 4, dashes="6 8")] if change.before else []
        marks += [Stroke(change.after.coordinates, GREEN, 4)] if change.after else []
    if comparison.camera_changed:
        for answer, color in ((comparison.a, RED), (comparison.b, GREEN)):
            marks += [outline(framing.box, color)] if (framing := framing_of([answer])) else []

    changed = {place.name for place in comparison.added} | {move.name for move in comparison.moved}
    pins = [
        (place, "", GREY, "pin", "Unchanged") for place in comparison.b.places if place.name not in changed
    ]
    pins += [(place, "+", GREEN, "pin", "Added") for place in comparison.added]
    pins += [(place, "−", RED, "pin", "Removed") for place in comparison.removed]
    for move in comparison.moved:
        pins += [
            (move.before, "", AMBER, "pin unconfirmed", "Was here"),
            (move.after, "→", AMBER, "pin", "Moved here"),
        ]
        if move.before.point and move.after.point:
            marks.append(Stroke([move.before.point, move.after.point], AMBER, 3, dashes="2 6"))
    marks += [
        Pin(p.point, popup(p.name, note=note), glyph, color, look)
        for p, glyph, color, look, note in pins
        if p.point
    ]
    return marks


def _legend(comparison: Comparison) -> str:
    rows = [
        tag(
            "li",
            "",
            tag("i", "swatch", style=f"--kal-tint: {_COLORS[kind]}"),
            tag("b", "", kind),
            " ",
            _linked(text, place),
        )
        for kind, text, place in comparison.changes[:_MOST_ROWS]
    ]
    sides = [
        tag("div", "question", dotted(name, _title(answer)))
        for name, answer in (("A", comparison.a), ("B", comparison.b))
    ]
    key = tag("p", "rest", "Red lines and boxes are A's, green ones are B's. Grey is the same in both.")
    return str(
        tag(
            "article",
            "entry",
            *sides,
            tag("ul", "rows", *rows) if rows else "No differences on the map.",
            key,
        )
    )


def _linked(text: str, place: Place | None) -> Markup:
    return map_link(text, place.point, place.name) if place else escape(text)


def _title(answer: Answer) -> str:
    return answer.question or answer.text[:60]
