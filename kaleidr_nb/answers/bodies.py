"""Streams from a response body as curl saves it: perhaps under its headers, perhaps several in a row."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

from ..errors import RecordingError, StreamTooLargeError
from ..protocol.capture import CLOSED, Capture, Failure, Outcome
from ..protocol.decode import whole_characters
from ..protocol.dialects import DIALECTS
from ..protocol.error_body import code_and_message
from ..protocol.mapaprop import MapapropFold, frame_type
from ..protocol.sse import Frame, Splitter

EXPECTED = "Expected a kaleidr_nb recording, a stream saved with curl -N, or a HAR file."
UNREADABLE = "unreadable"
"""The error code of a stream that is in a file, among others, and could not be read."""

# A refusal's JSON ends with no new line, so the next call's head or first frame may follow its brace.
_HTTP_HEAD = re.compile(r"(?:^|(?<=\}))HTTP/[\d.]+ (\d{3})[^\n]*(?:\n(?!data:|event:)[^\n]+)*+", re.M)
_REFUSAL = re.compile(r'^(\{ *"(?:detail|error)".*?\})(?=event:|data:|$)', re.M)
_PROGRESS_METER = re.compile(r"^ *% Total +% Received|^[ \d.kMG]{20,60}(?:[\d:-]{7,8} +){3}", re.M)


def json_in(text: object) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text) if isinstance(text, str) else None
    return None


def unreadable(problem: RecordingError, dialect: str = "control") -> Capture:
    """A failed turn in the place of a stream, so that the others keep their order and it is not missed."""
    failure = Failure(problem.message, UNREADABLE, problem.advice)
    return Capture(dialect, outcome=Outcome("failed", failure), origin="file")


def saved_by_curl(text: str, name: str) -> list[Capture]:
    if _PROGRESS_METER.search(text):
        advice = "Capture it again with curl -sS -N, which prints no meter."
        raise RecordingError(f"{name} has curl's progress meter mixed into the stream.", advice)
    captures = []
    for status, body in _replies(text):
        try:
            streams = _streams(frames_in(body, name))
            captures += [capture_of(frames, body, name, status=status) for frames in streams]
        except RecordingError as problem:
            captures.append(unreadable(problem))
    return captures


def _replies(text: str) -> Iterator[tuple[str | None, str]]:
    """The status and body of each call."""
    above, *parts = _HTTP_HEAD.split(text)
    if "data:" in above:
        yield from ((None, body) for body in _REFUSAL.split(above) if "data:" in body or _REFUSAL.match(body))
    elif not parts:
        yield None, above
    for number, (status, body) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
        is_hop = "data:" not in body and (status < "400" or status == "407")  # curl -i prints those too
        if not is_hop or number * 2 == len(parts):
            yield status, body


def frames_in(body: str, name: str) -> list[Frame]:
    body = "\n".join(line.rstrip(" \t") for line in body.split("\n"))  # editors pad lines
    splitter = Splitter()
    try:
        frames = splitter.feed(whole_characters(body.lstrip("\n")).encode())
        # An editor may trim the last blank line. A frame that was really cut is not whole JSON.
        return frames + [frame for frame in splitter.feed(b"\n\n") if isinstance(json_in(frame[1]), dict)]
    except StreamTooLargeError as problem:
        raise RecordingError(f"{name}: {problem.message}", problem.advice) from None


def capture_of(
    frames: list[Frame], body: str, name: str, dialect: str | None = None, status: object = None
) -> Capture:
    """Raises a `RecordingError` that says what `body` is instead, if the frames are not a stream of ours."""
    if frames and (dialect := dialect or _dialect_of(frames)):
        return Capture(dialect, frames=frames, outcome=CLOSED, origin="file")

    facts = [f"HTTP {status}" if status and str(status) != "200" else None, *code_and_message(body)]
    if any(facts):
        message = f"{name} holds an error reply, not a stream: {', '.join(filter(None, facts)).rstrip('.')}."
        raise RecordingError(message, "The request was refused: fix that, then capture it again.")
    if frames:
        raise RecordingError(f"{name} is an event stream, but not Kaleidr's or Mapaprop's.", EXPECTED)
    if body.lstrip().startswith(("{", "[")) and json_in(body) is None:
        raise RecordingError(f"{name} looks like JSON, but is damaged or cut short.", EXPECTED)
    raise RecordingError(f"{name} holds no stream events.", EXPECTED)


def _streams(frames: list[Frame]) -> list[list[Frame]]:
    """The frames of each call, where `curl >>` has put several in one file."""
    cuts = _mapaprop_cuts(frames) if _dialect_of(frames) == "mapaprop" else _kaleidr_cuts(frames)
    return [frames[start:stop] for start, stop in pairwise([0, *cuts, len(frames)])]


def _mapaprop_cuts(frames: list[Frame]) -> Iterator[int]:
    """After each `done`, if a whole turn follows. Anything less is a fault of the same stream."""
    dones = [index for index, (name, data, _) in enumerate(frames) if frame_type(name, data) == "done"]
    return (done + 1 for done, following in pairwise(dones) if following > done + 1)


def _kaleidr_cuts(frames: list[Frame]) -> Iterator[int]:
    """Before each new opening. One stray `phase` or `start` is a fault of the same stream."""
    names = [name for name, _, _ in frames]
    marks = [(index, name) for index, name in enumerate(names) if name in ("phase", "start", "end", "error")]
    for (previous, before), (index, name), (_, after) in zip(marks, marks[1:], marks[2:], strict=False):
        opens_again = name == "phase" and after == "start" and before != "phase"
        is_whole = before in ("end", "error") and name in ("phase", "start") and after in ("end", "error")
        if opens_again or is_whole:
            while index - 1 > previous and _may_lead(frames[index - 1], name):
                index -= 1
            yield index


def _may_lead(frame: Frame, opening: str) -> bool:
    """Whether a frame is one that comes just before a stream's `phase`, or a smaller stream's `start`."""
    name, data, _ = frame
    return name == "place" and '"vendor"' in data if opening == "phase" else name in ("place", "address")


def _dialect_of(frames: list[Frame]) -> str | None:
    names = {name for name, _, _ in frames}
    unnamed = [data for name, data, _ in frames if not name][:20]
    if not any(names) and any(
        '"type"' in data and frame_type("", data) in MapapropFold.events for data in unnamed
    ):
        return "mapaprop"
    payloads = [json_in(data) for name, data, _ in frames if name in ("start", "end", "error")][:4]
    keys = {key for payload in payloads if isinstance(payload, dict) for key in payload}
    if "phase" not in names:
        if "query_type" in keys:
            return "button"
        if keys & {"poi_type", "parsed", "address", "ref"} or names & {"address", "url"}:
            return "overview" if "place" in names else "summary"
    is_prose = any(isinstance(payload := json_in(data), dict) and "text" in payload for data in unnamed)
    return "control" if is_prose or (names - {""}) & set(DIALECTS["control"].events) else None
