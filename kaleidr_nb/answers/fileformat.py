"""The file format of recordings and journals: versioned JSON Lines.

The header promises a number of streams, each a line and then a line for each frame. After those, a journal
appends whole streams, and changes to them, as single lines. A crash can then tear only the last line.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from ..errors import RecordingError
from ..protocol.capture import CLOSED, Capture, Outcome
from ..protocol.dialects import DIALECTS
from ..protocol.wire import Count, Lat, Lng
from .privacy import public_capture

FORMAT = "kaleidr-nb-recording"
VERSION = 2
TORN = '{"torn": true}'
"""Says that the line before it was cut short by a crash, and is not damage."""

_HEADER = re.compile(rf'(?:^|\r)(?:\xef\xbb\xbf)? *\{{.{{0,100}}"format": *"{FORMAT}"'.encode(), re.M)
_HEADER_WITHIN = 4000  # bytes; whatever stands above it is skipped

Facts = dict[str, Any]
"""What is saved of a turn besides its stream: those fields of `_Facts` that it has."""

_dump = json.JSONEncoder(ensure_ascii=False).encode


class _Line(BaseModel):
    model_config = ConfigDict(defer_build=True, allow_inf_nan=False)


class _Listing(_Line):
    model_config = ConfigDict(extra="forbid")
    name: str = ""
    lat: Lat | None = None
    lng: Lng | None = None
    address: str | None = None
    category: str | None = None
    details: dict[str, Any] = Field(default_factory=dict)


class _Context(_Line):
    listings: dict[str, _Listing] = Field(default_factory=dict)


class _Facts(_Line):
    """The fields of `Turn`, and three more: a batch row's label, and what a journal sorts and hides by."""

    id: Annotated[str, Field(pattern=r"^\d{1,16}$")] = "0"
    role: Literal["follow-up", "alone", "shown", "replayed"] = "shown"
    batch: str | None = None
    picked: dict[NonNegativeInt, NonNegativeInt] = Field(default_factory=dict)
    fields: dict[str, Any] = Field(default_factory=dict)
    parent: str | None = None
    cell: str | None = None
    about: dict[str, Any] | None = None
    request: str | None = None
    trail: str | None = None
    replaces: str | None = None
    label: Any = None
    order: int = 0
    cleared: bool = False


_Seconds = Annotated[float, Field(ge=0, le=1e9)] | None


class _Stream(_Line):
    dialect: Literal[*DIALECTS]  # type: ignore[valid-type]
    question: str | None
    endpoint: str | None
    started_at: datetime | None
    outcome: Outcome | None
    notices: list[str]
    sample: bool
    context: dict[str, Any]
    frames: Count | list[tuple[str, str, _Seconds]]


class _Frame(_Line):
    t: _Seconds
    event: str
    data: str


def header(streams: int, batch: bool = False) -> str:
    return _dump({"format": FORMAT, "version": VERSION, "streams": streams, "batch": batch})


def stream_lines(capture: Capture, facts: Facts, as_one: bool = False) -> list[str]:
    capture = public_capture(capture)
    frames = [(name, data, time and round(time, 4)) for name, data, time in capture.frames]
    fields = {key: getattr(capture, key) for key in _Stream.model_fields}
    fields.update(outcome=None if capture.outcome == CLOSED else capture.outcome, frames=len(frames))
    stream = _Stream(**fields).model_dump(mode="json") | ({"frames": frames} if as_one else {})
    first = _dump({"stream": stream, **({"turn": facts} if facts else {})})
    return [first] if as_one else [first, *(_dump({"t": t, "event": n, "data": d}) for n, d, t in frames)]


def change_line(ids: Sequence[str], facts: Facts) -> str:
    return _dump({"change": ids, "turn": facts})


def has_header(content: bytes | bytearray) -> bool:
    return bool(_HEADER.search(content, 0, _HEADER_WITHIN))


def parse(content: bytes, name: str) -> tuple[list[Capture], list[Facts], bool]:
    """The streams in a file that `has_header`, the facts of each, and whether they are a batch."""
    lines = _numbered_lines(content)
    number, line = next(lines)
    captures: list[Capture] = []
    turns: list[Facts] = []
    by_id: dict[str, Facts] = {}
    promised = 0
    try:
        head = json.loads(line)
        _check_version(head["version"], name)
        streams = int(head["streams"])
        for number, line in lines:  # noqa: B007
            if promised:
                frame = _Frame.model_validate_json(line)
                captures[-1].frames.append((frame.event, frame.data, frame.t))
                promised -= 1
                continue
            try:
                entry = json.loads(line)
            except ValueError:
                if len(captures) < streams or not _may_be_torn(content, line):
                    raise
                continue
            facts = _Facts.model_validate(entry.get("turn", {})).model_dump(exclude_unset=True)
            for key in entry.get("change", ()):
                by_id.get(key, {}).update(facts)
            if entry.keys().isdisjoint(("change", "torn", "format")):  # two processes may each write a header
                fields = dict(_Stream.model_validate(entry["stream"]))
                _Context.model_validate(fields["context"])
                promised = fields.pop("frames") if isinstance(fields["frames"], int) else 0
                fields["outcome"] = fields["outcome"] or CLOSED
                captures.append(Capture(**fields, origin="file"))
                turns.append(by_id.setdefault(facts.get("id", str(len(turns))), facts))
    except RecordingError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        if line.decode(errors="ignore").encode() != line:
            raise RecordingError(f"{name} is not UTF-8 text (line {number}).", "Save it as UTF-8.") from None
        raise RecordingError(f"{name} is damaged at line {number}.", "Get a whole copy of it.") from None
    if promised or len(captures) < streams:
        raise RecordingError(f"{name} is cut short: it ends at line {number}.", "Get a whole copy of it.")
    order = sorted(range(len(turns)), key=lambda at: turns[at].get("order", 0))
    return [captures[at] for at in order], [turns[at] for at in order], head.get("batch") is True


def _numbered_lines(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Numbered lines from the header on, without blank ones."""
    begun = False
    for number, line in enumerate(content.splitlines(), 1):
        begun = begun or has_header(line)
        if begun and line.strip():
            yield number, line


def _may_be_torn(content: bytes, line: bytes) -> bool:
    marked = (line + line_end + TORN.encode() for line_end in (b"\n", b"\r\n"))
    return content.endswith(line) or any(mark in content for mark in marked)


def _check_version(version: object, name: str) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(version)
    if version > VERSION:
        message = f"{name} is in a newer format: version {version}, where this release reads up to {VERSION}."
        raise RecordingError(message, "Upgrade kaleidr_nb to open it.")
