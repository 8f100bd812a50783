"""Which pins are drawn as dots at a zoom, because they would hide each other."""

from __future__ import annotations

from collections.abc import Sequence

from ..protocol.camera import TILE_PX, project
from ..protocol.geo import near
from .marks import Dot, Mark, Pin

_FEW_PINS = 15  # so few stay pins, however close they stand
_FEW_HIGHLIGHTS = 5  # more than this, as in a batch, single nothing out
_TOO_CLOSE = 24  # pixels; a pin is 32 wide


def crowded_pins(marks: Sequence[Mark], zoom: float, meridian: float = 0) -> list[Pin]:
    """None, unless most of them overlap another. Then all, but for a few highlighted ones."""
    pins = [mark for mark in marks if isinstance(mark, Pin) and "badge" not in mark.look]
    if len(pins) <= _FEW_PINS:
        return []
    world = TILE_PX * 2**zoom
    # Pins on one spot count once, since no zoom would part them.
    spots = {complex(*project(near(pin.point[0], meridian), pin.point[1])) * world for pin in pins}
    hidden = sum(any(0 < abs(spot - other) < _TOO_CLOSE for other in spots) for spot in spots)
    if 2 * hidden <= len(spots):
        return []
    plain = [pin for pin in pins if "highlighted" not in pin.look]
    return plain if len(pins) - len(plain) <= _FEW_HIGHLIGHTS else pins


def with_dots_for(crowd: Sequence[Pin], marks: Sequence[Mark]) -> list[Mark]:
    """The marks, with a dot in place of each of these pins."""
    dots = {id(pin): Dot(pin.point, pin.popup, pin.color) for pin in crowd}
    return [dots.get(id(mark), mark) for mark in marks]
