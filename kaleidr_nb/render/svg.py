"""A sheet as an SVG picture. It reads no file and sends no request."""

from __future__ import annotations

import base64
from collections.abc import Iterator

from .figure import GRID, GRID_STEP, PAPER, Figure, pieces_of
from .looks import Rect
from .shapes import document, title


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
