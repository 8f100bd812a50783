"""A sheet as an SVG picture. It reads no file and sends no request."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence

from ..protocol.camera import View
from .figure import GRID, GRID_STEP, PAPER, Backdrop, Figure, pieces_of
from .looks import Rect
from .margins import Legend
from .shapes import document, title
from .sheet import Sheet
from .viewport import Viewport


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
    parts = [title(figure.description), *_backdrop(figure), *(piece.svg for piece in pieces_of(figure))]
    return document("".join(parts), Rect(0, 0, figure.viewport.width, figure.viewport.height), scale)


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
