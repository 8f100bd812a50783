"""The GIF of an answer unfolding under its question.

The camera stays on the final view, so a GIF needs no more tiles than a still picture.
"""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from markdown_it import MarkdownIt
from PIL import Image

from ..answers.answer import Answer
from ..answers.reader import Reader
from ..answers.turn import Turn
from .captions import on_show
from .fonts import drawable
from .lettering import one_line, shortened, wrapped
from .raster import backdrop_pixels, draw_on
from .shapes import DIM, INK, text
from .sheet import Sheet, sheet_of
from .svg import GRID, Figure, document, overlay

_MOST_MOMENTS = 20  # of the map, and as many again of the prose
_OPENING_MS, _MARK_MS, _WORDS_MS, _ENDING_MS = 900, 350, 120, 3500
_QUESTION_SIZE, _PROSE_SIZE, _LINE = 17, 13, 18
_QUESTION_HEIGHT = 40
_MOST_PROSE = 2000  # characters, which is more than the widest banner holds


class _Moment(NamedTuple):
    turns: Sequence[Turn]
    """The last is the one that is unfolding."""
    answer: Answer


def banner_height(height: int) -> int:
    """How much of a GIF's height the question and the start of the answer take."""
    return _QUESTION_HEIGHT + _LINE * min(height // 180, 3)


def unfolding_gif(
    final: Figure, turns: Sequence[Turn], notes: Sequence[str], top: int, scale: float
) -> bytes:
    """`final` is the last frame's map, `notes` are for every frame, and the banner is `top` pixels high."""
    width, height = final.viewport.width, final.viewport.height
    moments = list(_moments(turns))
    figures = [_figure(final, sheet_of(moment.turns), notes) for moment in moments[:-1]] + [final]
    backdrops: dict[bool, Image.Image] = {}
    frames: list[Image.Image] = []
    waits: list[int] = []
    layers = zip(moments, figures, strict=True)
    for (marks, has_weather), alike in groupby(
        layers, lambda pair: (overlay(pair[1], drawable), bool(pair[1].backdrop.weather))
    ):
        same_map = list(alike)
        if has_weather not in backdrops:
            backdrops[has_weather] = backdrop_pixels(same_map[0][1], scale)
        page = Image.new("RGB", (round(width * scale), round((height + top) * scale)), "#fff")
        page.paste(backdrops[has_weather], (0, page.height - backdrops[has_weather].height))
        draw_on(page, document(marks, width, height, scale), page.height - backdrops[has_weather].height)
        banners = dict.fromkeys(_banner(moment.answer, width, top) for moment, _ in same_map)
        for number, banner in enumerate(banners):
            frames.append(page.copy())
            draw_on(frames[-1], document(banner, width, top, scale))
            waits.append(_WORDS_MS if number else _MARK_MS)
    waits[0], waits[-1] = _OPENING_MS, _ENDING_MS
    # One palette, so that the basemap does not flicker and a frame holds only what changed.
    palette = frames[-1].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=waits, loop=0)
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


def _banner(answer: Answer, width: int, height: int) -> str:
    question = shortened(answer.question or "", _QUESTION_SIZE, width - 28)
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
    return "".join(parts)


def _plain(markdown: str) -> str:
    """The words alone, without the asterisks of an emphasis that has not closed yet."""
    blocks = [block.children or [] for block in MarkdownIt("js-default").parse(markdown)]
    words = ("".join(" " if "break" in part.type else part.content for part in block) for block in blocks)
    return one_line(" ".join(words).replace("**", ""))
