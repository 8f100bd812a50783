"""Marks and text as SVG elements. None has an id or a style sheet, so pictures can share a page."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

from PIL import ImageColor

from ..protocol.geo import EARTH_RADIUS_M
from .html import safe_color
from .labels import LABEL_SIZE, Label
from .lettering import FONT_FAMILY, one_line, text_width
from .looks import DOT_STYLES, GLOW, RING_STYLE, PinStyle, Rect, pin_style
from .marks import BLUE, Dot, Mark, Pin, Ring, Stroke
from .viewport import Pixel, Viewport

INK, DIM = "#111827", "#4b5563"
EMOJI_FAMILY = "'Apple Color Emoji', 'Segoe UI Emoji', 'Noto Color Emoji', sans-serif"

Spelling = Callable[[str], str]
"""Rewrites text in the letters that the fonts at hand can draw. `str` leaves it as it is."""

_LONGEST_TITLE = 200


class Piece(NamedTuple):
    """SVG elements, and a rectangle that holds all of their ink."""

    svg: str
    rect: Rect


def document(body: str, part: Rect, scale: float = 1) -> str:
    """The `<svg>` element that shows this part of `body`."""
    width, height = part.right - part.left, part.bottom - part.top
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{round(width * scale)}" '
        f'height="{round(height * scale)}" viewBox="{part.left:g} {part.top:g} {width:g} {height:g}" '
        f'role="img" font-family="{FONT_FAMILY}">{body}</svg>'
    )


def text(words: str, x: float, y: float, attributes: str = "") -> str:
    """A line of text whose baseline is at `y`. The words stay text, whatever they hold."""
    return f'<text x="{x:.1f}" y="{y:.1f}"{attributes}>{escape(one_line(words), quote=False)}</text>'


def title(words: str) -> str:
    """What a pointer or a screen reader finds on the element that holds it."""
    return f"<title>{escape(one_line(words[:_LONGEST_TITLE]), quote=False)}</title>"


@lru_cache(maxsize=256)
def paint(color: str) -> str:
    """The colour, or blue if it is not one."""
    safe = safe_color(color)
    return safe.lower() if safe and (not safe.isalpha() or safe.lower() in ImageColor.colormap) else BLUE


def joined(pieces: Sequence[Piece]) -> Piece:
    """One or more pieces as one."""
    lefts, tops, rights, bottoms = zip(*(piece.rect for piece in pieces), strict=True)
    rect = Rect(min(lefts), min(tops), max(rights), max(bottoms))
    return Piece("".join(piece.svg for piece in pieces), rect)


def mark_pieces(
    lines: Sequence[tuple[Stroke, list[list[Pixel]]]],
    marks: Sequence[Mark],
    viewport: Viewport,
    spell: Spelling,
) -> Iterator[Piece]:
    """Stacked as on the live map: lines and rings, then dots, then pins with the southern ones in front.

    `lines` are the strokes among the marks, each with its `Viewport.runs`.
    """
    yield from (_stroke(stroke, runs) for stroke, runs in lines if runs)
    yield from (_ring(mark, viewport) for mark in marks if isinstance(mark, Ring))
    points = [(mark, viewport.pixel(mark.point)) for mark in marks if isinstance(mark, Pin | Dot)]
    points = [(mark, pixel) for mark, pixel in points if viewport.reaches(*pixel)]
    dots = ((mark, pixel) for mark, pixel in points if isinstance(mark, Dot))
    for (color, look), alike in groupby(dots, lambda placed: (placed[0].color, placed[0].look)):
        yield _dots(list(alike), color, DOT_STYLES[look])
    pins = [(mark, pixel) for mark, pixel in points if isinstance(mark, Pin)]
    for pin, (x, y) in sorted(pins, key=lambda placed: pin_style(placed[0].look).z_index + placed[1][1]):
        glyph = spell(one_line(pin.glyph))
        body = title(pin.popup["title"]) + _pin_body(pin.look, paint(pin.color), glyph)
        reach = max(_glyph_width(glyph, pin_style(pin.look).glyph_size) + 8, 28)
        svg = f'<g class="pin" transform="translate({x:.1f} {y:.1f})">{body}</g>'
        yield Piece(svg, Rect(-reach, -56, reach, 24).moved(x, y))


def count_pieces(marks: Sequence[Mark], viewport: Viewport) -> Iterator[Piece]:
    """A number on each pin that hides other pins at the very same spot, and likewise for badges and dots."""
    spots: dict[tuple[bool | None, float, float], dict[str, Pin | Dot]] = defaultdict(dict)
    for mark in marks:
        if isinstance(mark, Pin | Dot) and "faded" not in mark.look:
            has_tip = pin_style(mark.look).has_tip if isinstance(mark, Pin) else None
            spots[has_tip, mark.point[0], mark.point[1]][mark.popup["title"]] = mark
    for first, *others in (list(named.values()) for named in spots.values() if len(named) > 1):
        x, y = viewport.pixel(first.point)
        right, down = (-13, 1 - pin_style(first.look).anchor[1]) if isinstance(first, Pin) else (-9, -9)
        count = str(len(others) + 1)
        half = max(text_width(count, 11) / 2 + 4, 9)
        rect = Rect(-half, -9, half, 9).moved(x + right, y + down)
        svg = (
            f'<g class="count"><rect x="{rect.left:.1f}" y="{rect.top:.1f}" width="{2 * half:.1f}" '
            f'height="18" rx="9" fill="{INK}" stroke="#fff" stroke-width="1.5"/>'
        )
        lettering = ' font-size="11" font-weight="bold" text-anchor="middle" fill="#fff"'
        if viewport.reaches(x, y):
            yield Piece(
                f"{svg}{text(count, x + right, y + down + 4, lettering)}</g>",
                _bounds([rect[:2], rect[2:]], 1),
            )


def label_pieces(labels: Sequence[Label], viewport: Viewport, spell: Spelling) -> list[Piece]:
    """Names with a white edge. Each is anchored at its mark's side, since its width is only an estimate."""
    names = []
    for mark, words, side, box in labels:
        left, top, right, bottom = box.moved(*viewport.pixel(mark.point))
        middle = ((left + right) / 2, "middle")
        x, anchor = {"right": (left, "start"), "left": (right, "end")}.get(side, middle)
        slack = (right - left) / 4  # for a wider font than was reckoned with
        rect = Rect(
            left - slack * (side != "right") - 4, top - 8, right + slack * (side != "left") + 4, bottom + 8
        )
        names.append(Piece(text(spell(words), x, bottom - 3.3, f' text-anchor="{anchor}"'), rect))
    if not names:
        return []
    svg, rect = joined(names)
    style = (
        f'font-size="{LABEL_SIZE}" font-weight="bold" fill="{INK}" stroke="#fff" stroke-width="3" '
        'stroke-linejoin="round" paint-order="stroke"'
    )
    return [Piece(f'<g class="names" {style}>{svg}</g>', rect)]


def _bounds(pixels: Sequence[Pixel], margin: float) -> Rect:
    xs, ys = zip(*pixels, strict=True)
    return Rect(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)


def _dots(dots: Sequence[tuple[Dot, Pixel]], color: str, style: dict[str, Any]) -> Piece:
    radius = style["radius"]
    circles = "".join(
        f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius}">{title(dot.popup["title"])}</circle>'
        for dot, (x, y) in dots
    )
    rect = _bounds([pixel for _, pixel in dots], 2 * radius)
    return Piece(f'<g class="dots"{_path_style(style, color)}>{circles}</g>', rect)


def _path_style(style: dict[str, Any], color: str) -> str:
    own = paint(color)
    fill = f' fill="{style.get("fillColor", own)}" fill-opacity="{style["fillOpacity"]}"'
    if not style.get("stroke", True):
        return fill
    return f'{fill} stroke="{style.get("color", own)}" stroke-width="{style["weight"]}"'


def _stroke(stroke: Stroke, runs: Sequence[Sequence[Pixel]]) -> Piece:
    path = "".join("M" + " ".join([f"{x:.1f},{y:.1f}" for x, y in run]) for run in runs)
    dashes = f' stroke-dasharray="{escape(stroke.dashes)}"' if stroke.dashes else ""
    svg = (
        f'<path class="line" d="{path}" fill="none" stroke="{paint(stroke.color)}" '
        f'stroke-width="{stroke.weight}" stroke-opacity="{stroke.opacity}" stroke-linecap="round" '
        f'stroke-linejoin="round"{dashes}/>'
    )
    return Piece(svg, _bounds([pixel for run in runs for pixel in run], stroke.weight))


def _ring(ring: Ring, viewport: Viewport) -> Piece:
    (lng, lat, *_), rise = ring.point, math.degrees(ring.radius_m / EARTH_RADIUS_M)
    (x, top), (_, bottom) = (viewport.pixel([lng, lat + side * rise]) for side in (1, -1))
    y, radius = (top + bottom) / 2, (bottom - top) / 2
    style = _path_style(RING_STYLE, ring.color)
    svg = f'<circle class="ring" cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}"{style}/>'
    return Piece(svg, _bounds([(x, y)], radius + RING_STYLE["weight"]))


@lru_cache(maxsize=256)
def _pin_body(look: str, color: str, glyph: str) -> str:
    """Drawn round the origin, which is the point that the pin stands on."""
    style = pin_style(look)
    middle = style.size[0] / 2 - style.anchor[1]
    outline = _outline(style, middle, glyph)
    parts = []
    if style.has_shadow:
        shadow = 'stroke="#000" stroke-opacity="0.16" transform="translate(0 1.2)"'
        parts.append(f'<path d="{outline}" stroke-width="{style.border + 2}" {shadow}/>')
    if style.has_glow:
        parts.append(f'<path d="{outline}" stroke="{GLOW}" stroke-width="{style.border + 7}"/>')
    border = f'stroke="{style.border_color or color}" stroke-width="{style.border}"'
    dashes = ' stroke-dasharray="4 3"' * style.is_dashed
    parts.append(f'<path d="{outline}" fill="{style.fill or color}" {border}{dashes}/>')
    ink = style.glyph_color or color
    if glyph and glyph != "●":
        family = f' font-family="{EMOJI_FAMILY}"' if _is_emoji(glyph) else ' font-weight="bold"'
        size = style.glyph_size
        if style.has_tip:  # a badge widens to hold its text, and a pin cannot
            size *= min(1, 24 / max(_glyph_width(glyph, size), 1))
        lettering = f' font-size="{size:.3g}" text-anchor="middle" fill="{ink}"{family}'
        parts.append(text(glyph, 0, middle + 0.36 * size, lettering))
    else:
        parts.append(f'<circle cy="{middle:g}" r="5" fill="{ink}"/>')
    scale = f' transform="scale({style.scale})"' * (style.scale != 1)
    opacity = f' opacity="{style.opacity}"' * (style.opacity != 1)
    return f'<g fill="none" stroke-linejoin="round"{scale}{opacity}>{"".join(parts)}</g>'


def _outline(style: PinStyle, middle: float, glyph: str) -> str:
    """The middle of the border: a pill, or a rounded square that stands on its one sharp corner."""
    half = (style.size[0] - style.border) / 2
    if not style.has_tip:
        reach = max(_glyph_width(glyph, style.glyph_size) / 2 + 4 - half, 0)
        end = f"a{half:g},{half:g} 0 0 1 0,"
        return f"M{reach:.1f},{-half:g}{end}{2 * half:g}H{-reach:.1f}{end}{-2 * half:g}Z"
    radius = style.corner_radius - style.border / 2
    tip, cut = half * math.sqrt(2), radius / math.sqrt(2)
    arc = f"A{radius:g},{radius:g} 0 0 1 "
    return (
        f"M0,{middle + tip:.1f}L{cut - tip:.1f},{middle + cut:.1f}{arc}{cut - tip:.1f},{middle - cut:.1f}"
        f"L{-cut:.1f},{middle + cut - tip:.1f}{arc}{cut:.1f},{middle + cut - tip:.1f}"
        f"L{tip - cut:.1f},{middle - cut:.1f}{arc}{tip - cut:.1f},{middle + cut:.1f}Z"
    )


def _is_emoji(glyph: str) -> bool:
    return glyph[0] >= "\U0001f000" or "\u2190" <= glyph[0] <= "\u2bff"


def _glyph_width(glyph: str, size: float) -> float:
    return text_width(glyph[0] if glyph and _is_emoji(glyph) else glyph, size)  # joined emoji draw as one
