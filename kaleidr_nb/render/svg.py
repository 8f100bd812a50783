"""A sheet as an SVG picture. It reads no file and sends no request."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..protocol.camera import Tile, View
from .labels import labels_for
from .lettering import FONT_FAMILY
from .looks import WEATHER_OPACITY, Rect, as_drawn
from .margins import Legend, legend_choices, panels
from .marks import Dot, Pin, Stroke
from .shapes import Spelling, label_shapes, mark_shapes, title
from .sheet import Credit, Sheet
from .viewport import Viewport

# A grid, as on the live map, so that a picture with no tiles still reads as a map.
PAPER, GRID, GRID_STEP = "#eef0ec", "#dee0dc", 64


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
    has_names: bool = True


def svg_of(
    sheet: Sheet,
    view: View | None = None,
    *,
    width: int = 800,
    height: int = 540,
    backdrop: Backdrop | None = None,
    notes: Sequence[str] = (),
    legend: Legend = (),
    description: str = "Map",
    names: bool = True,
) -> str:
    """The sheet as an `<svg>` element that is safe to put in a page, beside any number of others.

    With no `view` it is framed as a live map of `width` by `height` would be. A view brings its own size.
    `notes` are sentences to print on it, `legend` is pairs of a colour and its meaning, and
    `description` is what a screen reader says.
    """
    viewport = Viewport(view) if view else Viewport.on(sheet, width, height)
    return figure_svg(Figure(sheet, viewport, backdrop or Backdrop(), notes, legend, description, names))


def figure_svg(figure: Figure, scale: float = 1) -> str:
    """The whole picture, with its tiles inside it."""
    parts = [title(figure.description), *_backdrop(figure), overlay(figure)]
    return document("".join(parts), figure.viewport.width, figure.viewport.height, scale)


def document(body: str, width: int, height: int, scale: float = 1) -> str:
    """The `<svg>` element round `body`, which is laid out in `width` by `height`."""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{round(width * scale)}" '
        f'height="{round(height * scale)}" viewBox="0 0 {width} {height}" role="img" '
        f'font-family="{FONT_FAMILY}">{body}</svg>'
    )


def overlay(figure: Figure, spell: Spelling = str) -> str:
    """The elements that lie on the tiles."""
    viewport = figure.viewport
    marks = [mark for group in figure.sheet.groups.values() for mark in as_drawn(group.marks)]
    edges = panels(viewport, _credits(figure), figure.notes, spell)
    if figure.legend:
        points = [mark.point for mark in marks if isinstance(mark, Pin | Dot)]
        points += [point for mark in marks if isinstance(mark, Stroke) for point in mark.line[::10]]
        pixels = list(map(viewport.pixel, points))
        choices = legend_choices(viewport, figure.legend, spell)
        edges.append(min(choices, key=lambda choice: _count_under(choice.rect, pixels)))
    parts = list(mark_shapes(marks, viewport, spell))
    if figure.has_names:
        within = Rect(2, 2, viewport.width - 2, viewport.height - 2).moved(viewport.left, viewport.top)
        avoid = [panel.rect.moved(viewport.left, viewport.top) for panel in edges]
        labels = labels_for(marks, viewport.view.zoom, meridian=viewport.meridian, within=within, avoid=avoid)
        parts.append(label_shapes(labels, viewport, spell))
    return "".join([*parts, *(panel.svg for panel in edges)])


def _count_under(rect: Rect, pixels: Sequence[tuple[float, float]]) -> int:
    return sum(rect.left - 16 < x < rect.right + 16 and y < rect.bottom + 38 for x, y in pixels)


def _credits(figure: Figure) -> list[str]:
    sheet, backdrop = figure.sheet, figure.backdrop
    credits = sheet.credits_without_weather if sheet.weather and not backdrop.weather else sheet.credits
    basemap = [backdrop.credit] if backdrop.basemap and backdrop.credit else []
    return [*basemap, *map(_credit_line, credits)]


def _credit_line(credit: Credit) -> str:
    words, terms = credit.attribution.text, credit.attribution.license
    return f"{', '.join(credit.subjects)}: {words}" + (f" ({terms})" if terms and terms not in words else "")


def _backdrop(figure: Figure) -> Iterator[str]:
    width, height = figure.viewport.width, figure.viewport.height
    grid = [f"M{x}.5,0V{height}" for x in range(0, width, GRID_STEP)]
    grid += [f"M0,{y}.5H{width}" for y in range(0, height, GRID_STEP)]
    yield f'<rect width="{width}" height="{height}" fill="{PAPER}"/>'
    if not figure.backdrop.basemap:
        yield f'<path d="{"".join(grid)}" stroke="{GRID}"/>'
    for tiles, opacity in figure.backdrop.layers:
        if tiles:
            yield f'<g opacity="{opacity}">'
            for tile, (media_type, content) in sorted(tiles.items()):
                left, top, right, bottom = figure.viewport.tile_rect(tile)
                yield (
                    f'<image x="{left}" y="{top}" width="{right - left}" height="{bottom - top}" '
                    f'preserveAspectRatio="none" href="{data_uri(media_type, content)}"/>'
                )
            yield "</g>"


def data_uri(media_type: str, content: bytes) -> str:
    """A file as an address that holds it."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
