"""A picture as pixels. Pillow lays the tiles, which resvg is slow at, and resvg draws the rest."""

from __future__ import annotations

import io
import math
import struct
import zlib
from collections.abc import Iterable

from PIL import Image, PngImagePlugin

from .figure import GRID, GRID_STEP, PAPER, Figure, TileImage, pieces_of
from .fonts import drawable, rasterised
from .looks import Rect
from .shapes import Piece, document

_FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
_LARGEST_TILE = 2048
_COMPACT_COLORS = 64


def tile_image(content: bytes) -> TileImage | None:
    """The file as a tile, or None if it is not a whole image of a tile's size."""
    try:
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            if max(image.size) > _LARGEST_TILE:
                return None
            image.load()
            return TileImage(image.get_format_mimetype() or "image/png", content)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def figure_png(figure: Figure, scale: float = 1, is_compact: bool = False) -> bytes:
    """The whole picture. A compact one has fewer colours, and about a quarter of the bytes."""
    image = backdrop_pixels(figure, scale)
    draw_on(image, pieces_of(figure, drawable), scale)
    if not is_compact:
        return _unfiltered_png(image)
    file = io.BytesIO()
    image.quantize(_COMPACT_COLORS, Image.Quantize.FASTOCTREE).save(file, "PNG")
    return file.getvalue()


def _unfiltered_png(image: Image.Image) -> bytes:
    """Pillow always filters RGB rows, which on a map's flat colours doubles the time and adds bytes."""
    # Each row starts with a zero, for "no filter". Padding at the end of each row puts it there.
    rows = b"\0" + image.tobytes("raw", "RGB", 3 * image.width + 1)[:-1]
    header = struct.pack(">IIBBBBB", *image.size, 8, 2, 0, 0, 0)
    file = io.BytesIO()
    file.write(b"\x89PNG\r\n\x1a\n")
    for kind, content in ((b"IHDR", header), (b"IDAT", zlib.compress(rows, 2)), (b"IEND", b"")):
        PngImagePlugin.putchunk(file, kind, content)
    return file.getvalue()


def draw_on(image: Image.Image, pieces: Iterable[Piece], scale: float) -> None:
    """Each piece is drawn in a rectangle of its own, since resvg's time goes by area, blank or not."""
    for svg, rect in pieces:
        left, top = (max(math.floor(edge * scale), 0) for edge in rect[:2])
        right, bottom = (
            min(math.ceil(rect.right * scale), image.width),
            min(math.ceil(rect.bottom * scale), image.height),
        )
        if left < right and top < bottom:
            part = Rect(*(edge / scale for edge in (left, top, right, bottom)))
            drawn = Image.open(io.BytesIO(rasterised(document(svg, part, scale))))
            image.paste(drawn, (left, top), drawn)


def backdrop_pixels(figure: Figure, scale: float) -> Image.Image:
    """The tiles, or a grid where there is no basemap."""
    viewport = figure.viewport
    image = Image.new("RGB", (round(viewport.width * scale), round(viewport.height * scale)), PAPER)
    if not figure.backdrop.basemap:
        step = max(round(GRID_STEP * scale), 1)
        for at in range(0, max(image.size), step):
            image.paste(GRID, (at, 0, at + 1, image.height))
            image.paste(GRID, (0, at, image.width, at + 1))
    for tiles, opacity in figure.backdrop.layers:
        for tile, (_, content) in sorted(tiles.items()):
            _lay(image, content, Rect(*(edge * scale for edge in viewport.tile_rect(tile))), opacity)
    return image


def _lay(image: Image.Image, content: bytes, rect: Rect, opacity: float) -> None:
    left, top, right, bottom = map(round, rect)
    # Only the part that shows is resized: an enlarged tile can be thousands of times the picture's size.
    x0, y0, x1, y1 = max(left, 0), max(top, 0), min(right, image.width), min(bottom, image.height)
    if x0 >= x1 or y0 >= y1:
        return
    file = Image.open(io.BytesIO(content), formats=_FORMATS)
    tile = file.convert("RGBA" if opacity < 1 or file.has_transparency_data else "RGB")
    if tile.size != (right - left, bottom - top):
        across, down = tile.width / (right - left), tile.height / (bottom - top)
        far = min((x1 - left) * across, tile.width), min((y1 - top) * down, tile.height)
        part = ((x0 - left) * across, (y0 - top) * down, *far)
        tile, left, top = tile.resize((x1 - x0, y1 - y0), Image.Resampling.BICUBIC, part), x0, y0
    mask = tile.getchannel("A").point(lambda alpha: round(alpha * opacity)) if tile.mode == "RGBA" else None
    image.paste(tile, (left, top), mask)
