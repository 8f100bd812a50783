"""The things that can be drawn on a map, as plain values that compare equal when nothing changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..protocol.geo import Box, Point
from .html import labelled

BLUE, GREEN, AMBER, RED, VIOLET, GREY = "#2563eb", "#15803d", "#d97706", "#dc2626", "#7c3aed", "#64748b"
PALETTE = (BLUE, "#ea580c", GREEN, "#db2777", VIOLET, "#0891b2", "#a16207", RED, "#65a30d", "#475569")

Popup = dict[str, Any]
"""`title`, and perhaps `note`, `rows`, `more` and `asked`. The browser sets them all as text.

In a batch, `asked` lists the questions that the mark belongs to, each as turn id, question and colour.
"""


class Pin(NamedTuple):
    """A marker, or a dot where there are too many for markers."""

    point: Point
    popup: Popup
    glyph: str = ""
    color: str = BLUE
    look: str = "pin"
    """Words that the style sheet knows: pin or badge, then vendor, unconfirmed, highlighted or faded."""


class Dot(NamedTuple):
    point: Point
    popup: Popup
    color: str = BLUE
    look: str = "solid"
    """solid, hollow, faded or halo."""


class Stroke(NamedTuple):
    line: Sequence[Point]
    color: str = BLUE
    weight: int = 5
    opacity: float = 0.9
    dashes: str | None = None
    turn: str | None = None
    """In a batch, the id of the turn that it belongs to."""


class Ring(NamedTuple):
    point: Point
    radius_m: float
    color: str = GREEN
    turn: str | None = None


class Picture(NamedTuple):
    point: Point
    """The south-west corner."""
    corner: Point
    url: str


Mark = Pin | Dot | Stroke | Ring | Picture


def popup(title: str, fields: Mapping[str, Any] | None = None, note: str | None = None) -> Popup:
    content: Popup = {"title": title}
    if note:
        content["note"] = note
    if fields and (rows := labelled(fields)):
        content["rows"] = rows
    return content


def points_of(marks: Iterable[Mark]) -> list[Point]:
    """Where the marks stand, and each point of their lines."""
    return [point for mark in marks for point in (mark.line if isinstance(mark, Stroke) else [mark.point])]


def outline(box: Box, color: str) -> Stroke:
    # In thirds, because each step of a line goes the short way round the world.
    lngs = [box.west + (box.east - box.west) * part / 3 for part in range(4)]
    corners = [*([lng, box.south] for lng in lngs), *([lng, box.north] for lng in reversed(lngs))]
    return Stroke([*corners, corners[0]], color, 2, dashes="8 6")
