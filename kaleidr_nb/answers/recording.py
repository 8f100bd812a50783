"""Recordings, and their file format: versioned JSON Lines."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import RecordingError
from ..files import replace_file
from ..protocol.capture import CLOSED, Capture, Outcome
from ..protocol.dialects import DIALECTS
from ..protocol.sse import Frame
from ..protocol.wire import Lat, Lng
from ..units import counted
from .answer import Answer
from .batch import Batch
from .privacy import public_capture
from .reader import answer_of

FORMAT = "kaleidr-nb-recording"
VERSION = 1


class Recording:
    """The raw frames of one or more streams. `answer`, `question` and the like are the last one's.

    >>> answer.recording.save("cafes.jsonl")
    >>> load("cafes.jsonl").answer
    """

    def __init__(self, captures: Sequence[Capture], batch: bool = False) -> None:
        if not captures:
            raise RecordingError("There is nothing to record.", "Ask a question first.")
        self.captures = [capture.so_far() for capture in captures]
        self.batch = batch
        """Whether the streams are separate questions, and not turns of one conversation."""

    @cached_property
    def answers(self) -> list[Answer]:
        answers = [answer_of(capture) for capture in self.captures]
        return Batch(answers) if self.batch else answers

    @property
    def answer(self) -> Answer:
        return self.answers[-1]

    @property
    def question(self) -> str | None:
        return self.captures[-1].question

    @property
    def endpoint(self) -> str | None:
        return self.captures[-1].endpoint

    @property
    def frames(self) -> list[Frame]:
        return self.captures[-1].frames

    def __len__(self) -> int:
        return len(self.captures)

    def __getitem__(self, turn: int | slice) -> Recording:
        return Recording(
            self.captures[turn] if isinstance(turn, slice) else [self.captures[turn]], self.batch
        )

    def __iter__(self) -> Iterator[Recording]:
        return (Recording([capture]) for capture in self.captures)

    def __repr__(self) -> str:
        frames = sum(len(capture.frames) for capture in self.captures)
        return f"<Recording of {counted(len(self), 'stream')}, {counted(frames, 'event')}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file, replacing any that is there. A failure leaves the old one whole."""
        lines = [_dump({"format": FORMAT, "version": VERSION, "streams": len(self), "batch": self.batch})]
        for capture in map(public_capture, self.captures):
            frames = capture.frames
            fields = {key: getattr(capture, key) for key in _Stream.model_fields if key != "frames"}
            fields["outcome"] = None if capture.outcome == CLOSED else capture.outcome
            lines.append(_dump({"stream": _Stream(**fields, frames=len(frames)).model_dump(mode="json")}))
            lines += [
                _dump({"t": t and round(t, 4), "event": name, "data": data}) for name, data, t in frames
            ]
        replace_file(path, "\n".join(lines) + "\n")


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


class _Stream(_Line):
    dialect: Literal[*DIALECTS]  # type: ignore[valid-type]
    question: str | None
    endpoint: str | None
    started_at: datetime | None
    outcome: Outcome | None
    notices: list[str]
    sample: bool
    context: dict[str, Any]
    frames: int


class _Frame(_Line):
    t: Annotated[float, Field(ge=0, le=1e9)] | None
    event: str
    data: str


def parse(text: str, name: str) -> Recording:
    lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())
    number, line = next(lines)
    captures: list[Capture] = []
    promised = 0
    try:
        header = json.loads(line)
        _check_version(header.get("version"), name)
        for number, line in lines:  # noqa: B007
            if promised:
                frame = _Frame.model_validate_json(line)
                captures[-1].frames.append((frame.event, frame.data, frame.t))
                promised -= 1
                continue
            fields = dict(_Stream.model_validate(json.loads(line)["stream"]))
            _Context.model_validate(fields["context"])
            promised = fields.pop("frames")
            fields["outcome"] = fields["outcome"] or CLOSED
            captures.append(Capture(**fields, origin="file"))
    except RecordingError:
        raise
    except (ValidationError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise RecordingError(f"{name} is damaged at line {number}.", "Get a whole copy of it.") from None
    if promised or len(captures) != header.get("streams"):
        raise RecordingError(f"{name} is cut short: it ends at line {number}.", "Get a whole copy of it.")
    return Recording(captures, batch=header.get("batch") is True)


def _check_version(version: object, name: str) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(version)
    if version > VERSION:
        message = f"{name} is in a newer format: version {version}, where this release reads up to {VERSION}."
        raise RecordingError(message, "Upgrade kaleidr_nb to open it.")
