"""The GIF of an answer unfolding under its question.

The camera stays on the final view, so a GIF needs no more tiles than a still picture.
"""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

from PIL import Image

from ..answers.answer import Answer
from ..answers.reader import Reader
from ..answers.turn import Turn
from ..protocol import whereabouts
from .captions import on_show
from .figure import GRID, Figure, pieces_of
from .fonts import drawable
from .lettering import one_line, shortened, wrapped
from .looks import Rect
from .raster import backdrop_pixels, draw_on
from .shapes import DIM, INK, Piece, text
from .sheet import Sheet, sheet_of

_MOST_MOMENTS = 20  # of the map, and as many again of the prose
_OPENING_MS, _MARK_MS, _WORDS_MS, _ENDING_MS = 900, 350, 120, 3500
_QUESTION_SIZE, _PROSE_SIZE, _LINE = 17, 13, 18
_QUESTION_HEIGHT = 40
_MOST_PROSE = 2000  # characters, which is more than the widest banner holds


class _Moment(NamedTuple):
    turns: Sequence[Turn]
    answer: Answer
    """The one that is unfolding."""


class _Still(NamedTuple):
    """A frame before it is drawn."""

    has_weather: bool
    pieces: tuple[Piece, ...]
    banner: Piece


def banner_height(height: int) -> int:
    """How much of a GIF's height the question and the start of the answer take."""
    return _QUESTION_HEIGHT + _LINE * min(height // 180, 3)


def unfolding_gif(
    final: Figure, turns: Sequence[Turn], notes: Sequence[str], top: int, scale: float
) -> bytes:
    """`final` is the last frame's map, `notes` are for every frame, and the banner is `top` pixels high."""
    moments = list(_moments(turns))
    figures = [_figure(final, sheet_of(moment.turns), notes) for moment in moments[:-1]] + [final]
    stills = [
        _Still(
            bool(figure.backdrop.weather),
            tuple(pieces_of(figure, drawable)),
            _banner(moment.answer, final.viewport.width, top),
        )
        for moment, figure in zip(moments, figures, strict=True)
    ]
    stills = [still for still, _ in groupby(stills)]
    without_weather = replace(final, backdrop=replace(final.backdrop, weather={}))
    size = round(final.viewport.width * scale), round((final.viewport.height + top) * scale)

    @lru_cache(maxsize=1)
    def map_of(has_weather: bool, pieces: tuple[Piece, ...]) -> Image.Image:
        image = backdrop_pixels(final if has_weather else without_weather, scale)
        draw_on(image, pieces, scale)
        return image

    def frame_of(still: _Still) -> Image.Image:
        frame, below = Image.new("RGB", size, "#fff"), map_of(still.has_weather, still.pieces)
        frame.paste(below, (0, frame.height - below.height))
        draw_on(frame, [still.banner], scale)
        return frame

    # One palette, so that the basemap does not flicker and a frame holds only what changed.
    ends = Image.new("RGB", (size[0], 2 * size[1]))
    ends.paste(frame_of(stills[-1]), (0, size[1]))
    ends.paste(frame_of(stills[0]))
    palette = ends.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame_of(still).quantize(palette=palette, dither=Image.Dither.NONE) for still in stills)
    waits = [
        _OPENING_MS,
        *(_WORDS_MS if old.pieces == new.pieces else _MARK_MS for old, new in pairwise(stills)),
    ]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=[*waits[:-1], _ENDING_MS], loop=0)
    return file.getvalue()


def _figure(final: Figure, sheet: Sheet, notes: Sequence[str]) -> Figure:
    backdrop = final.backdrop if sheet.weather else replace(final.backdrop, weather={})
    return replace(final, sheet=sheet, backdrop=backdrop, notes=notes)


def _moments(turns: Sequence[Turn]) -> Iterator[_Moment]:
    """A batch comes an answer at a time, and one answer an event at a time."""
    shown = on_show(turns) or turns[-1:]
    earlier = turns[: turns.index(shown[0])]
    if len(shown) > 1:
        for count in _spread(range(1, len(shown) + 1)):
            yield _Moment([*earlier, *shown[:count]], shown[count - 1].answer)
        return
    turn = shown[0]
    frames = turn.answer.capture.frames[: turn.answer.events_read]
    prose = [at for at, (name, _, _) in enumerate(frames) if name in ("", "message")]
    others = sorted(set(range(len(frames))).difference(prose))
    stops = {*_spread(prose), *_spread(others)}
    reader = Reader(turn.answer.capture.emptied())
    yield _Moment([*earlier, replace(turn, answer=reader.answer)], reader.answer)
    for at, frame in enumerate(frames):
        reader.read(frame)
        if at in stops:
            yield _Moment([*earlier, replace(turn, answer=reader.answer)], reader.answer)
    yield _Moment(turns, turn.answer)


def _spread(items: Sequence[int]) -> list[int]:
    """A few of the items, evenly spaced and ending with the last."""
    count = min(len(items), _MOST_MOMENTS)
    return [items[len(items) * step // count - 1] for step in range(1, count + 1)]


def _banner(answer: Answer, width: int, height: int) -> Piece:
    question = shortened(whereabouts.split(answer.question or "")[0], _QUESTION_SIZE, width - 28)
    parts = [
        f'<rect y="{height - 1}" width="{width}" height="1" fill="{GRID}"/>',
        text(drawable(question), 14, 26, f' font-size="{_QUESTION_SIZE}" font-weight="bold" fill="{INK}"'),
    ]
    room = (height - _QUESTION_HEIGHT) // _LINE
    prose = _plain(answer.text[:_MOST_PROSE]) or one_line(answer.prompt or "")
    for number, line in enumerate(wrapped(prose, _PROSE_SIZE, width - 28, room)[:room]):
        parts.append(
            text(drawable(line), 14, 46 + number * _LINE, f' font-size="{_PROSE_SIZE}" fill="{DIM}"')
        )
    return Piece("".join(parts), Rect(0, 0, width, height))


def _plain(markdown: str) -> str:
    """The words alone, without the asterisks of an emphasis that has not closed yet."""
    from markdown_it import MarkdownIt  # it takes 20 ms to load, and a still picture has no use for it

    blocks = [block.children or [] for block in MarkdownIt("js-default").parse(markdown)]
    words = ("".join(" " if "break" in part.type else part.content for part in block) for block in blocks)
    return one_line(" ".join(words).replace("**", ""))
