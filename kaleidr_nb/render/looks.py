"""How marks look, as data. The live map and the picture both read it, so that they cannot drift apart."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from .marks import Dot, Mark, Pin

MAX_MARKERS = 100  # each is two widgets on the live map; past this, pins are dots
WEATHER_OPACITY = 0.45
GLOW = "#facc15"

# These use the names of Leaflet's path options. A colour that is left out is the mark's own.
DOT_STYLES: dict[str, dict[str, Any]] = {
    "solid": {"radius": 6, "color": "#fff", "weight": 1.5, "fillOpacity": 0.95},
    "faded": {"radius": 4, "stroke": False, "fillOpacity": 0.4},
    "hollow": {"radius": 5, "weight": 3, "fillColor": "#fff", "fillOpacity": 1},
    "halo": {"radius": 11, "weight": 3, "fillOpacity": 0.25},
}
RING_STYLE: dict[str, Any] = {"weight": 2, "fillOpacity": 0.12}


class PinStyle(NamedTuple):
    """Lengths are in pixels. A colour that is None is the pin's own."""

    size: tuple[int, int] = (32, 38)
    anchor: tuple[int, int] = (16, 38)
    """The point that stands on the place, from the top left."""
    has_tip: bool = True
    corner_radius: float = 16
    border: float = 3
    border_color: str | None = None
    is_dashed: bool = False
    fill: str | None = "#fff"
    glyph_color: str | None = None
    glyph_size: float = 15
    scale: float = 1
    opacity: float = 1
    has_shadow: bool = True
    has_glow: bool = False
    z_index: int = 0


# What each word of `Pin.look` changes. A later word wins.
_PIN_WORDS: dict[str, dict[str, Any]] = {
    "badge": {"size": (28, 28), "anchor": (14, 14), "has_tip": False, "corner_radius": 14, "border": 2},
    "filled": {"fill": None, "border_color": "#fff", "glyph_color": "#fff", "glyph_size": 13},
    "vendor": {"corner_radius": 7, "fill": "#fef3c7"},
    "unconfirmed": {"is_dashed": True, "border": 2, "fill": "#f1f5f9", "has_shadow": False},
    "highlighted": {"scale": 1.2, "has_glow": True, "z_index": 1000},
    "faded": {"scale": 0.72, "opacity": 0.55, "has_shadow": False, "z_index": -1000},
    "ghost": {"opacity": 0.8},
}


@lru_cache(maxsize=64)
def pin_style(look: str) -> PinStyle:
    """The style that the words of a `Pin.look` add up to."""
    return PinStyle(
        **{key: value for word in look.split() for key, value in _PIN_WORDS.get(word, {}).items()}
    )


def as_drawn(marks: Sequence[Mark]) -> Sequence[Mark]:
    """One group's marks, with its pins turned to dots if they are too many. Highlighted ones stay pins."""
    pins = [mark for mark in marks if type(mark) is Pin]
    if len(pins) <= MAX_MARKERS:
        return marks
    kept = set([id(pin) for pin in pins if "highlighted" in pin.look][:MAX_MARKERS])
    return [_as_dot(mark) if type(mark) is Pin and id(mark) not in kept else mark for mark in marks]


def _as_dot(pin: Pin) -> Dot:
    look = "halo" if "highlighted" in pin.look else "faded" if "faded" in pin.look else "solid"
    return Dot(pin.point, pin.popup, pin.color, look)


class Rect(NamedTuple):
    """Pixels, with y growing downwards."""

    left: float
    top: float
    right: float
    bottom: float

    def moved(self, x: float, y: float) -> Rect:
        """The same rectangle, `x` further right and `y` further down."""
        return Rect(self.left + x, self.top + y, self.right + x, self.bottom + y)


def footprint(mark: Pin | Dot) -> Rect:
    """The pixels that a mark covers, counted from its point."""
    return _pin_footprint(mark.look) if isinstance(mark, Pin) else _DOT_FOOTPRINTS[mark.look]


@lru_cache(maxsize=64)
def _pin_footprint(look: str) -> Rect:
    style = pin_style(look)
    (width, height), (x, y), glow = style.size, style.anchor, 4 * style.has_glow
    return Rect(*(side * style.scale for side in (-x - glow, -y - glow, width - x + glow, height - y)))


_DOT_FOOTPRINTS = {
    look: Rect(*(side * (style["radius"] + style.get("weight", 0) / 2) for side in (-1, -1, 1, 1)))
    for look, style in DOT_STYLES.items()
}
