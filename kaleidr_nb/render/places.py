"""A place as a pin with its popup."""

from __future__ import annotations

from ..protocol.content import Place
from .html import label
from .marks import AMBER, BLUE, GREY, Dot, Pin, popup

_LONGEST_GLYPH = 12  # an emoji with its joiners; anything longer is not an icon


def place_mark(
    place: Place, *, color: str | None = None, emphasis: str = "", more: bool = False
) -> Pin | Dot:
    """`emphasis` is "highlighted" or "faded", which is always a dot; `more` offers the place's summary."""
    assert place.point is not None
    notes = [place.category and label(place.category), place.address]
    kind, own_color = "pin", BLUE
    if place.source == "vendor":
        notes.append("From your organisation's data")
        kind, own_color = "pin vendor", AMBER
    if place.unverified:
        notes.append("Location not confirmed")
        kind, own_color = kind + " unconfirmed", GREY
    details = popup(place.name, place.details, "\n".join(filter(None, notes)))
    if more:
        details["more"] = True
    if place.source == "map" or emphasis == "faded":
        return Dot(
            place.point,
            details,
            color or own_color,
            {"highlighted": "halo"}.get(emphasis, emphasis or "hollow"),
        )
    glyph = place.icon if place.icon and len(place.icon) <= _LONGEST_GLYPH else ""
    return Pin(place.point, details, glyph, color or own_color, f"{kind} {emphasis}".strip())
