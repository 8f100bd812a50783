"""A recording's events as the inspector lists, searches, details and marks them."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from markupsafe import Markup

from ..answers.scene import fitted_box
from ..protocol.actions import Fit
from ..protocol.decode import whole_characters
from ..protocol.events import Text
from ..trace.checker import Finding, Report, event_name, shortened
from ..trace.reel import Reel
from ..trace.timeline import Timeline
from .html import optional, tag
from .marks import RED, VIOLET, Mark, Pin, outline, popup

_LONGEST_ROW = 120
_LONGEST_PAYLOAD = 200_000  # characters that are sent unasked; more would make stepping slow
_MOST_EFFECTS = 100
_SPREAD_PAIR = re.compile(r"\[\n *([-\d.e]+),\n *([-\d.e]+)\n *\]")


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


def stream_rows(reel: Reel) -> list[dict[str, object]]:
    """Each stream's title, where its events are among all the rows, and what was found in it."""
    faults = defaultdict(list)
    for finding in reel.report.worst_first:
        faults[finding.turn].append(finding)
    return [
        {
            "title": ": ".join(filter(None, (f"Stream {turn}", shortened(timeline.capture.question)))),
            "start": reel.starts[turn],
            "length": len(timeline),
            "verdict": Report(faults[turn]).summary if faults[turn] else None,
            "severity": faults[turn][0].severity if faults[turn] else None,
        }
        for turn, timeline in enumerate(reel.timelines)
    ]


def events_holding(reel: Reel, words: str) -> list[int]:
    """Counted over all streams, each event whose payload holds these words, in any case, escaped or not."""
    wanted = words.casefold()
    payloads = (data for timeline in reel.timelines for _, data, _ in timeline.capture.frames)
    return [
        at
        for at, data in enumerate(payloads if wanted else ())
        if wanted in data.casefold() or ("\\" in data and wanted in _rewritten(data).casefold())
    ]


def detail_html(
    timeline: Timeline, count: int, findings: Sequence[Finding], chosen: Finding | None, is_whole: bool
) -> Markup:
    """The last of the first `count` events: its findings, `chosen` first, its effects and its payload."""
    faults = [
        tag(
            "li",
            f"fault {finding.severity}",
            tag("b", "", finding.code),
            " ",
            finding.reason,
            aria_current="true" if finding is chosen else None,
        )
        for finding in sorted(findings, key=lambda finding: finding is not chosen)[:_MOST_EFFECTS]
    ]
    if not count:
        heading = "Before the first event" if timeline.events else "No events"
        return tag("b", "", heading) + optional("ul", "effects", *faults)
    index = count - 1
    effects, data = timeline.effects[index], timeline.capture.frames[index][1]
    did = [tag("li", "", effect.text) for effect in effects[:_MOST_EFFECTS] if not effect.code]
    quiet = tag("li", "", "text added" if isinstance(timeline.events[index], Text) else "changed nothing")
    if is_whole or len(data) <= _LONGEST_PAYLOAD:
        payload = tag("pre", "", _SPREAD_PAIR.sub(r"[\1, \2]", _rewritten(data, indent=1)))
    else:
        payload = tag("button", "whole", f"Show all {len(data):,} characters")
        payload += tag("pre", "", data[: _LONGEST_PAYLOAD // 10], " …")
    heading = f"Event {index}: {event_name(timeline, index)}"
    return tag("b", "", heading) + tag("ul", "effects", *[*faults, *did] or [quiet]) + payload


def _rewritten(data: str, indent: int | None = None) -> str:
    """JSON with its escapes as the characters that they stand for. Other text stays as it is."""
    try:
        return whole_characters(json.dumps(json.loads(data), indent=indent, ensure_ascii=False))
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
