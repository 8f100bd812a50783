"""What a picture is drawn from, and the layout of all that lies on its tiles."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

from ..protocol.camera import Tile
from .crowds import crowded_pins, with_dots_for
from .labels import labels_for
from .looks import WEATHER_OPACITY, Rect, as_drawn
from .margins import Legend, legend_choices, panels
from .marks import Dot, Mark, Pin, Stroke
from .shapes import Piece, Spelling, count_pieces, joined, label_pieces, mark_pieces
from .sheet import Sheet
from .viewport import Pixel, Viewport

# A grid, as on the live map, so that a picture with no tiles still reads as a map.
PAPER, GRID, GRID_STEP = "#eef0ec", "#dee0dc", 64
_SAMPLE_STEP = 7  # pixels along a line: half a name's height, so that no crossing is missed
_MOST_SAMPLES = 3000


class TileImage(NamedTuple):
    """A tile's file."""

    media_type: str
    content: bytes


@dataclass(frozen=True)
class Backdrop:
    """The tiles beneath the marks."""

    basemap: Mapping[Tile, TileImage] = field(default_factory=dict)
    credit: str = ""
    """The basemap's. It shows only if some of its tiles do."""
    opacity: float = 1
    weather: Mapping[Tile, TileImage] = field(default_factory=dict)

    @property
    def layers(self) -> list[tuple[Mapping[Tile, TileImage], float]]:
        """The tiles of each layer with its opacity, lowest first."""
        return [(self.basemap, self.opacity), (self.weather, WEATHER_OPACITY)]


@dataclass(frozen=True)
class Figure:
    """All that one picture is drawn from."""

    sheet: Sheet
    viewport: Viewport
    backdrop: Backdrop = field(default_factory=Backdrop)
    notes: Sequence[str] = ()
    legend: Legend = ()
    description: str = "Map"


def pieces_of(figure: Figure, spell: Spelling = str) -> list[Piece]:
    """Lowest first: the legend, which must hide no mark; the marks with their names; the other panels."""
    viewport = figure.viewport
    marks = [_captioned(mark) for group in figure.sheet.groups.values() for mark in as_drawn(group.marks)]
    marks = with_dots_for(crowded_pins(marks, viewport.view.zoom, viewport.meridian), marks)
    lines = [(mark, list(viewport.runs(mark.line))) for mark in marks if isinstance(mark, Stroke)]
    on_lines = list(islice(_along([run for _, runs in lines[::-1] for run in runs]), _MOST_SAMPLES))
    edges = panels(viewport, _credits(figure), figure.notes, spell)
    legend = []
    if figure.legend:
        pixels = on_lines + [viewport.pixel(mark.point) for mark in marks if isinstance(mark, Pin | Dot)]
        choices = legend_choices(viewport, figure.legend, spell)
        legend.append(min(choices, key=lambda choice: _count_under(choice.rect, pixels)))
    counts = list(count_pieces(marks, viewport))
    drawn = [*mark_pieces(lines, marks, viewport, spell), *counts]
    left, top = viewport.left, viewport.top
    labels = labels_for(
        marks,
        viewport.view.zoom,
        meridian=viewport.meridian,
        within=Rect(2, 2, viewport.width - 2, viewport.height - 2).moved(left, top),
        avoid=[edge.rect.moved(left, top) for edge in (*legend, *edges, *counts)],
        spare=[(x + left, y + top) for x, y in on_lines],
    )
    drawn += label_pieces(labels, viewport, spell)
    return [*legend, *([joined(drawn)] if drawn else []), *edges]


def _captioned(mark: Mark) -> Mark:
    """A card's badge is named with its first figure too, since a picture has no popup to hold it."""
    if isinstance(mark, Pin) and mark.look == "badge" and (note := mark.popup.get("note")):
        return mark._replace(popup={"title": f"{mark.popup['title']} · {note.partition(' · ')[0]}"})
    return mark


def _along(runs: Sequence[Sequence[Pixel]]) -> Iterator[Pixel]:
    """Pixels at even steps along the lines."""
    for run in runs:
        ahead = 0.0
        for (x0, y0), (x1, y1) in pairwise(run):
            length = math.hypot(x1 - x0, y1 - y0)
            while ahead < length:
                yield x0 + (x1 - x0) * ahead / length, y0 + (y1 - y0) * ahead / length
                ahead += _SAMPLE_STEP
            ahead -= length


def _count_under(legend: Rect, pixels: Sequence[Pixel]) -> int:
    """With room for a pin that stands just outside it."""
    return sum(legend.left - 16 < x < legend.right + 16 and y < legend.bottom + 38 for x, y in pixels)


def _credits(figure: Figure) -> list[str]:
    """Only what is drawn is credited. The basemap shares a line with whatever has the same source."""
    sheet, backdrop = figure.sheet, figure.backdrop
    basemap = backdrop.credit if backdrop.basemap else ""
    is_weather_missing = sheet.weather and not backdrop.weather
    lines = []
    for subjects, attribution in sheet.credits_without_weather if is_weather_missing else sheet.credits:
        words, terms = attribution.text, attribution.license
        if words == basemap:
            subjects, basemap = ["Basemap", *subjects], ""
        lines.append(
            f"{', '.join(subjects)}: {words}" + (f" ({terms})" if terms and terms not in words else "")
        )
    return [basemap, *lines] if basemap else lines
