"""A recording's events as the inspector lists, details and marks them."""

from __future__ import annotations

import json
from collections.abc import Iterator

from markupsafe import Markup

from ..answers.scene import fitted_box
from ..protocol.actions import Fit
from ..protocol.decode import whole_characters
from ..protocol.events import Text
from ..trace.checker import SEVERITIES, event_name
from ..trace.timeline import Timeline
from .html import tag
from .marks import RED, VIOLET, Mark, Pin, outline, popup

_LONGEST_ROW = 120
_LONGEST_PAYLOAD = 20_000
_MOST_EFFECTS = 100


def event_rows(timeline: Timeline, turn: int) -> Iterator[list[object]]:
    """Stream, index, seconds, name, gist, and whether it is prose."""
    for index, (event, effects) in enumerate(zip(timeline.events, timeline.effects, strict=True)):
        time = timeline.capture.frames[index][2]
        prose = event.text if isinstance(event, Text) and not effects else None
        gist = "; ".join(effect.text for effect in effects[:5]) if prose is None else prose
        yield [
            turn,
            index,
            time and round(time, 2),
            event_name(timeline, index),
            gist[:_LONGEST_ROW],
            prose is not None,
        ]


def detail_html(timeline: Timeline, index: int) -> Markup:
    effects, event = timeline.effects[index], timeline.events[index]
    if len(effects) > _MOST_EFFECTS:
        effects = sorted(effects, key=lambda effect: effect.code is None)[:_MOST_EFFECTS]
    did = [tag("li", SEVERITIES[effect.code] if effect.code else "", effect.text) for effect in effects]
    quiet = tag("li", "", "text added" if isinstance(event, Text) else "changed nothing")
    heading = tag("b", "", f"Event {index}: {event_name(timeline, index)}")
    return (
        heading
        + tag("ul", "effects", *did or [quiet])
        + tag("pre", "", _pretty(timeline.capture.frames[index][1]))
    )


def _pretty(data: str) -> str:
    if len(data) > _LONGEST_PAYLOAD:
        return f"{data[:_LONGEST_PAYLOAD]}\n… {len(data):,} characters in all: see recording.frames"
    try:
        return whole_characters(json.dumps(json.loads(data), indent=1, ensure_ascii=False))
    except (ValueError, RecursionError):
        return data


def event_marks(timeline: Timeline, index: int) -> list[Mark]:
    """The rectangle of a fit, and a ghost pin for each move that was refused."""
    marks: list[Mark] = []
    for effect in timeline.effects[index]:
        if isinstance(effect.subject, Fit):
            marks.append(outline(fitted_box(effect.subject.coordinates, timeline.after(index + 1)), VIOLET))
        if effect.ghost:
            marks.append(
                Pin(effect.ghost, popup("Rejected move", note=effect.text), "✕", RED, "pin unconfirmed ghost")
            )
    return marks


def timing_text(timeline: Timeline) -> str:
    def when(index: int | None) -> str:
        if index is None:
            return "none"
        time = timeline.capture.frames[index][2]
        return f"event {index}" if time is None else f"{time:.2f} s"

    return f"First text: {when(timeline.first_text)} · First pin: {when(timeline.first_pin)}"
