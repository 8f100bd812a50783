"""Recordings: the raw frames of some streams, and what is known of their turns."""

from __future__ import annotations

import json
import os
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property
from typing import Any

from ..errors import RecordingError
from ..files import replace_file
from ..protocol.capture import Capture
from ..protocol.sse import Frame
from ..units import counted
from . import fileformat
from .answer import Answer
from .batch import Batch
from .fileformat import Facts
from .labels import Row, for_row, rows_of
from .reader import answer_of
from .turn import Turn, turns_of

_SAVED = ("id", "role", "batch", "picked", "parent", "cell", "about", "request", "trail", "replaces")


class Recording:
    """The raw frames of one or more streams. `answer`, `question` and the like are the last one's.

    >>> answer.recording.save("cafes.jsonl")
    >>> load("cafes.jsonl").answer
    """

    def __init__(self, captures: Sequence[Capture], batch: bool = False, facts: Sequence[Facts] = ()) -> None:
        if not captures:
            raise RecordingError("There is nothing to record.", "Ask a question first.")
        self.captures = [capture.so_far() for capture in captures]
        self.batch = batch
        """Whether the streams are separate questions, and not turns of one conversation."""
        self._facts = list(facts) or [{} for _ in captures]

    @cached_property
    def answers(self) -> list[Answer]:
        """The answer of every stream, in order; a `Batch` if this is a recording of one."""
        answers = [answer_of(capture) for capture in self.captures]
        if not self.batch:
            return answers
        return Batch(
            for_row(answer, Row(_label_in(facts["label"]), facts.get("about", {}).get("coordinates")))
            if "label" in facts
            else answer
            for answer, facts in zip(answers, self._facts, strict=True)
        )

    @property
    def turns(self) -> list[Turn]:
        """The answers with their parts in the conversation. Where none is saved, each follows the last."""
        turns, last = [], None
        for bare, facts in zip(turns_of(self.answers, self.batch), self._facts, strict=True):
            assumed = {"role": "alone"} if bare.is_summary else {"role": "follow-up", "parent": last}
            known = {key: facts[key] for key in (*_SAVED, "fields") if key in facts}
            turns.append(Turn(**{**vars(bare), **({} if "id" in facts else assumed), **known}))
            last = last if bare.is_summary else turns[-1].id
        return turns

    @property
    def answer(self) -> Answer:
        """The last stream's answer."""
        return self.answers[-1]

    @property
    def question(self) -> str | None:
        """The last stream's question, if the file says what that was."""
        return self.captures[-1].question

    @property
    def endpoint(self) -> str | None:
        """The address that the last stream came from, if that is known."""
        return self.captures[-1].endpoint

    @property
    def frames(self) -> list[Frame]:
        """The last stream's frames, each as its event name, raw data and seconds since the request."""
        return self.captures[-1].frames

    def __len__(self) -> int:
        return len(self.captures)

    def __getitem__(self, turn: int | slice) -> Recording:
        if isinstance(turn, slice):
            return Recording(self.captures[turn], self.batch, self._facts[turn])
        return Recording([self.captures[turn]], self.batch, [self._facts[turn]])

    def __iter__(self) -> Iterator[Recording]:
        return (Recording([self.captures[at]], facts=[self._facts[at]]) for at in range(len(self)))

    def __repr__(self) -> str:
        frames = sum(len(capture.frames) for capture in self.captures)
        return f"<Recording of {counted(len(self), 'stream')}, {counted(frames, 'event')}>"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file, replacing any that is there. A failure raises, and leaves the old one whole."""
        lines = [fileformat.header(len(self), self.batch)]
        for capture, facts in zip(self.captures, self._facts, strict=True):
            lines += fileformat.stream_lines(capture, facts)
        replace_file(path, "\n".join(lines) + "\n")


def recording_of_turns(turns: Sequence[Turn]) -> Recording:
    is_batch = bool(turns) and all(turn.batch and turn.batch == turns[0].batch for turn in turns)
    captures = [turn.answer.capture.so_far(turn.answer.events_read) for turn in turns]
    facts = [facts_of(turn, turn.is_summary) for turn in turns]
    if is_batch:
        rows = rows_of([turn.answer for turn in turns])
        facts = [{**known, "label": _label_out(row.label)} for known, row in zip(facts, rows, strict=True)]
    return Recording(captures, is_batch, facts)


def recording_of_batch(answers: Sequence[Answer]) -> Recording:
    facts: list[Facts] = []
    for turn, row in zip(turns_of(answers, True), rows_of(answers), strict=True):
        facts.append({"label": _label_out(row.label), **({"about": turn.about} if turn.about else {})})
    return Recording([answer.capture.so_far(answer.events_read) for answer in answers], True, facts)


def facts_of(turn: Turn, with_fields: bool) -> Facts:
    """A request's fields are saved only where it may be sent again, and never a lead's."""
    facts = {key: value for key in _SAVED if (value := getattr(turn, key))}
    if with_fields and turn.fields:
        fields = plain({key: value for key, value in turn.fields.items() if not key.startswith("lead_")})
        leads = turn.answer.capture.leads
        facts["fields"] = leads.value(fields) if leads else fields
    return facts


def plain(value: object) -> Any:
    """A user's value as JSON values."""

    def listed(odd: Any) -> object:
        if hasattr(odd, "items") and not hasattr(odd, "tolist"):
            return dict(odd.items())
        with suppress(TypeError):
            return odd.tolist() if hasattr(odd, "tolist") else sorted(odd) if type(odd) is set else list(odd)
        return str(odd)

    return json.loads(json.dumps(value, default=listed, skipkeys=True))


def _label_out(label: Hashable) -> Any:
    if isinstance(label, date):
        return {"time" if isinstance(label, datetime) else "date": label.isoformat()}
    return [_label_out(part) for part in label] if isinstance(label, tuple) else plain(label)


def _label_in(saved: Any) -> Any:
    if isinstance(saved, dict):
        with suppress(LookupError, TypeError, ValueError):
            return (
                date.fromisoformat(saved["date"])
                if "date" in saved
                else datetime.fromisoformat(saved["time"])
            )
        return None
    return tuple(map(_label_in, saved)) if isinstance(saved, list) else saved
