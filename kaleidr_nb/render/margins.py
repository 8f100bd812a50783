"""What a picture has round its edges: credits, a scale bar, notes and a legend."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .lettering import shortened, text_width, wrapped
from .looks import Rect
from .shapes import DIM, INK, Piece, Spelling, paint, text
from .viewport import Viewport

Legend = Sequence[tuple[str, str]]
"""Colours, each with what it stands for."""

_SIZE = 11
_LINE = 15
_INSET = 8
_LONGEST_BAR = 110
_LEGEND_WIDTH = 230


def panels(viewport: Viewport, credits: Sequence[str], notes: Sequence[str], spell: Spelling) -> list[Piece]:
    """Credits at the bottom right, the scale at the bottom left, and notes above it."""
    made = [_credits(viewport, credits, spell)] if credits else []
    is_in_the_way = made and made[0].rect.left < _LONGEST_BAR + 70
    floor = made[0].rect.top if is_in_the_way else viewport.height
    made.append(_scale_bar(viewport, floor - _INSET))
    if notes:
        made.append(_notes(viewport, notes, min(panel.rect.top for panel in made) - 4, spell))
    return made


def legend_choices(viewport: Viewport, legend: Legend, spell: Spelling) -> list[Piece]:
    """The legend at the top left, and at the top right. It takes up to half of the height."""
    most = max(int(viewport.height / 2 // (_LINE + 2)), 2)
    rows = (
        list(legend)
        if len(legend) <= most
        else [*legend[: most - 1], ("", f"and {len(legend) - most + 1:,} more")]
    )
    rows = [(color, shortened(words, _SIZE, min(_LEGEND_WIDTH, viewport.width / 3))) for color, words in rows]
    width = max(text_width(words, _SIZE, is_bold=False) for _, words in rows) + 32
    choices = []
    for left in (_INSET, viewport.width - _INSET - width):
        rect = Rect(left, _INSET, left + width, _INSET + 8 + (_LINE + 2) * len(rows))
        parts = []
        for number, (color, words) in enumerate(rows):
            y = rect.top + 12.5 + number * (_LINE + 2)
            if color:
                parts.append(f'<circle cx="{left + 13:.1f}" cy="{y}" r="5" fill="{paint(color)}"/>')
            parts.append(text(spell(words), left + 24, y + 4))
        choices.append(_panel("legend", rect, parts, INK))
    return choices


def _credits(viewport: Viewport, credits: Sequence[str], spell: Spelling) -> Piece:
    """None is left out. They wrap, and in a small picture they shrink."""
    for size in (_SIZE, 9, 7):
        room, lines = viewport.width - 10, list[str]()
        for credit in credits:
            if lines and text_width(joined := f"{lines[-1]} | {credit}", size) <= room:
                lines[-1] = joined
            else:
                lines += wrapped(credit, size, room, most_lines=8)
        if (height := (size + 3) * len(lines) + 3) <= viewport.height / 5:
            break
    width = max((text_width(line, size, is_bold=False) for line in lines), default=0) + 10
    rect = Rect(viewport.width - width, viewport.height - height, viewport.width, viewport.height)
    parts = [
        text(spell(line), rect.right - 5, rect.top + (size + 3) * number - 1.5, ' text-anchor="end"')
        for number, line in enumerate(lines, 1)
    ]
    return _panel("credits", rect, parts, INK, size, corner=0)


def _scale_bar(viewport: Viewport, bottom: float) -> Piece:
    most = viewport.metres_per_pixel * min(_LONGEST_BAR, viewport.width / 4)
    power = 10 ** math.floor(math.log10(most))
    metres = max(step * power for step in (1, 2, 5) if step == 1 or step * power <= most)
    words = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
    length = metres / viewport.metres_per_pixel
    rect = Rect(_INSET, bottom - 18, _INSET + length + text_width(words, _SIZE) + 17, bottom)
    path = f"M{_INSET + 6},{bottom - 12:.1f}v6h{length:.1f}v-6"
    bar = f'<path d="{path}" fill="none" stroke="{INK}" stroke-width="1.5"/>'
    return _panel("scale", rect, [bar, text(words, _INSET + length + 12, bottom - 5)], INK)


def _notes(viewport: Viewport, notes: Sequence[str], bottom: float, spell: Spelling) -> Piece:
    room = viewport.width - 2 * _INSET - 12
    lines = [line for note in notes for line in wrapped(note, _SIZE, room, most_lines=2)]
    width = max((text_width(line, _SIZE, is_bold=False) for line in lines), default=0) + 12
    rect = Rect(_INSET, bottom - _LINE * len(lines) - 3, _INSET + width, bottom)
    parts = [text(spell(line), _INSET + 6, rect.top + _LINE * n - 2) for n, line in enumerate(lines, 1)]
    return _panel("notes", rect, parts, DIM)


def _panel(name: str, rect: Rect, parts: list[str], ink: str, size: int = _SIZE, corner: int = 3) -> Piece:
    left, top, right, bottom = rect
    paper = (
        f'<rect x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{bottom - top:.1f}" '
        f'rx="{corner}" fill="#fff" fill-opacity="0.85"/>'
    )
    return Piece(f'<g class="{name}" font-size="{size}" fill="{ink}">{paper}{"".join(parts)}</g>', rect)
