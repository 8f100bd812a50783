"""Where the names of marks go, so that none covers another name or a mark."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..protocol.camera import TILE_PX, project
from ..protocol.geo import near
from .lettering import shortened, text_width
from .looks import Rect, footprint
from .marks import Dot, Mark, Pin

LABEL_SIZE = 12
"""The font size in pixels. Names are bold, in `lettering.FONT_FAMILY`."""
MAX_LABELS = 60  # more would hide the map
_MOST_TRIED = 300  # so that a crowd of marks costs no more than drawing it
_WIDEST = 250
_HEIGHT = 15
_GAP = 3
_SAME_SPOT = 48  # a stop and a place of one name, this many pixels apart or fewer, are named once
_CELL = 64

Side = Literal["right", "left", "above", "below"]


class Label(NamedTuple):
    """A mark's name, and where it goes."""

    mark: Pin | Dot
    text: str
    side: Side
    box: Rect
    """Counted from the mark's point."""


def labels_for(
    marks: Sequence[Mark],
    zoom: float,
    *,
    meridian: float = 0,
    within: Rect | None = None,
    avoid: Iterable[Rect] = (),
    spare: Iterable[tuple[float, float]] = (),
) -> list[Label]:
    """The names that there is room for: highlighted marks first, then pins, then dots.

    `marks` are as `looks.as_drawn` gives them. Names stay inside `within` and off `avoid`, and off the
    pixels in `spare`, such as a route's, if they can. All three count from the top left of the world at
    this zoom. Only a highlighted mark's name may cover a mark.
    """
    world = TILE_PX * 2**zoom
    covered, written = _Space(), _Space(avoid)
    lines = _Space(Rect(x - 3, y - 3, x + 3, y + 3) for x, y in spare)
    spots = []
    for mark in marks:
        if isinstance(mark, Pin | Dot) and "faded" not in mark.look:
            x, y = project(near(mark.point[0], meridian), mark.point[1])
            x, y = x * world, y * world
            covered.take(footprint(mark).moved(x, y))
            if _has_name(mark) and (within is None or _holds(within, Rect(x, y, x, y))):
                spots.append((mark, x, y))
    spots.sort(key=lambda spot: (not _is_highlighted(spot[0]), not isinstance(spot[0], Pin)))

    labels: list[Label] = []
    named: dict[str, list[complex]] = defaultdict(list)
    for mark, x, y in spots[:_MOST_TRIED]:
        text = shortened(mark.popup["title"], LABEL_SIZE, _WIDEST)
        if not text or any(abs(complex(x, y) - other) <= _SAME_SPOT for other in named[text]):
            continue
        choices = []
        for side, box in _positions(footprint(mark), text_width(text, LABEL_SIZE)):
            there = box.moved(x, y)
            if (within is None or _holds(within, there)) and written.is_free(there):
                covers_mark = not covered.is_free(there)
                if not covers_mark or _is_highlighted(mark):
                    harm = covers_mark, lines.count_under(there)
                    choices.append((harm, Label(mark, text, side, box)))
                    if not any(harm):
                        break
        if choices:
            labels.append(min(choices, key=lambda choice: choice[0])[1])
            written.take(labels[-1].box.moved(x, y))
            named[text].append(complex(x, y))
            if len(labels) == MAX_LABELS:
                break
    return labels


def _is_highlighted(mark: Pin | Dot) -> bool:
    return "highlighted" in mark.look or mark.look == "halo"


def _has_name(mark: Pin | Dot) -> bool:
    """Whether the title says more than the mark itself does."""
    glyph = mark.glyph if isinstance(mark, Pin) else ""
    return mark.popup["title"] not in ("Vehicle", f"Line {glyph}", f"Stop {glyph}")


def _positions(mark: Rect, width: float) -> Iterator[tuple[Side, Rect]]:
    """Best first."""
    level = mark.top + (mark.right - mark.left - _HEIGHT) / 2  # of a pin's head
    right, left = mark.right + _GAP, mark.left - _GAP - width
    above, below = mark.top - 1 - _HEIGHT, mark.bottom + 1
    corners: list[tuple[Side, float, float]] = [
        ("right", right, level),
        ("left", left, level),
        ("above", -width / 2, above),
        ("below", -width / 2, below),
        ("right", right, level - 9),
        ("right", right, level + 9),
        ("left", left, level - 9),
        ("left", left, level + 9),
    ]
    return ((side, Rect(x, y, x + width, y + _HEIGHT)) for side, x, y in corners)


def _holds(outer: Rect, inner: Rect) -> bool:
    across = outer.left <= inner.left and inner.right <= outer.right
    return across and outer.top <= inner.top and inner.bottom <= outer.bottom


class _Space:
    """The rectangles that are taken, filed by grid cell so that a test looks only at its neighbours."""

    def __init__(self, taken: Iterable[Rect] = ()) -> None:
        self._cells: dict[tuple[int, int], list[Rect]] = defaultdict(list)
        for rect in taken:
            self.take(rect)

    def take(self, rect: Rect) -> None:
        for cell in _cells_under(rect):
            self._cells[cell].append(rect)

    def is_free(self, rect: Rect) -> bool:
        return next(self._under(rect), None) is None

    def count_under(self, rect: Rect) -> int:
        return len(set(self._under(rect)))

    def _under(self, rect: Rect) -> Iterator[Rect]:
        left, top, right, bottom = rect
        for cell in _cells_under(rect):
            for other in self._cells.get(cell, ()):
                if other.left < right and left < other.right and other.top < bottom and top < other.bottom:
                    yield other


def _cells_under(rect: Rect) -> list[tuple[int, int]]:
    rows = range(int(rect.top // _CELL), int(rect.bottom // _CELL) + 1)
    return [(x, y) for x in range(int(rect.left // _CELL), int(rect.right // _CELL) + 1) for y in rows]
