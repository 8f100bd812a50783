"""Where the names go on a live map, as tables for the browser. The placing is the picture's.

A table also lists the pins that are shrunk to dots at its zoom, since the names are placed round those dots.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..protocol.camera import DEEPEST_ZOOM, Framing, View, view_of
from ..protocol.geo import narrowest_box
from ..render.crowds import crowded_pins, with_dots_for
from ..render.labels import LABEL_SIZE, labels_for
from ..render.lettering import FONT_FAMILY
from ..render.looks import Rect, as_drawn
from ..render.marks import Dot, Mark, Pin, points_of
from ..render.sheet import EARLIER, Sheet
from ..render.viewport import Viewport

Table = dict[str, Any]

_ZOOM_BUTTONS = Rect(0, 0, 46, 78)
_FOOT = 20  # pixels, for the scale bar and the credits
_WIDER_ZOOMS = 3  # a saved page on a phone opens further out than it was saved


def names_in_view(sheet: Sheet, view: View, meridian: float, scale: float, only: str | None) -> list[Table]:
    """For a map whose marks are `scale` times their size, and that may show `only` one turn's."""
    marks = _by_turn(sheet).get(only, []) if only else _current(sheet)
    # Larger marks collide as they would on a smaller map, further out.
    at = Viewport(
        View(view.lat, view.lng, view.zoom - math.log2(scale), view.width / scale, view.height / scale)
    )
    within = Rect(2, 2, at.width - 2, at.height - _FOOT).moved(at.left, at.top)
    avoid = [_ZOOM_BUTTONS.moved(at.left, at.top)]
    return [_table(marks, at.view.zoom, only, meridian=meridian, within=within, avoid=avoid)]


def names_for_a_page(sheet: Sheet, view: View, meridian: float) -> list[Table]:
    """With no kernel to ask, there is a table for each zoom, and for each question of a batch by itself."""
    marks, widest = _current(sheet), max(int(view.zoom) - _WIDER_ZOOMS, 0)
    tables = [_table(marks, zoom, None, meridian=meridian) for zoom in range(widest, int(DEEPEST_ZOOM) + 1)]
    for turn, own in _by_turn(sheet).items():
        zoom = view_of(Framing(narrowest_box(points_of(own))), view.width, view.height).zoom
        tables.append(_table(own, zoom, turn, meridian=meridian))
    return tables


def _current(sheet: Sheet) -> list[Mark]:
    return [mark for name, group in sheet.groups.items() if name != EARLIER for mark in as_drawn(group.marks)]


def _by_turn(sheet: Sheet) -> dict[str, list[Mark]]:
    marks = defaultdict(list)
    for mark in _current(sheet):
        for turn, *_ in mark.popup.get("asked", ()) if isinstance(mark, Pin | Dot) else ():
            marks[turn].append(mark)
    return marks


def _table(marks: Sequence[Mark], zoom: float, only: str | None, **where: Any) -> Table:
    crowd = crowded_pins(marks, zoom, where["meridian"])
    marks = with_dots_for(crowd, marks)
    rows = [
        [mark.popup["title"], mark.point[1], mark.point[0], text, side, *map(round, box)]
        for mark, text, side, box in labels_for(marks, zoom, **where)
    ]
    shrunk = [[pin.popup["title"], pin.point[1]] for pin in crowd]
    return {
        "zoom": zoom,
        "only": only,
        "size": LABEL_SIZE,
        "family": FONT_FAMILY,
        "rows": rows,
        "shrunk": shrunk,
    }
