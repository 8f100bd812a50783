"""The one path from frames to an answer, for live, cached and recorded streams alike."""

from __future__ import annotations

from collections.abc import Callable

from ..protocol.capture import CLOSED, Capture, Outcome
from ..protocol.dialects import DIALECTS
from ..protocol.fold import Fold
from ..protocol.sse import Frame
from ..protocol.wire import Event
from .answer import Answer
from .kinds import ButtonReply, MapapropAnswer, Summary

_KINDS: dict[str, type[Answer]] = {
    "summary": Summary,
    "overview": Summary,
    "button": ButtonReply,
    "mapaprop": MapapropAnswer,
}


def answer_in(fold: Fold, events_read: int | None = None) -> Answer:
    """A snapshot of a fold. `events_read` is for one whose stream has not closed."""
    return _KINDS.get(fold.capture.dialect, Answer)(**fold.fields(), events_read=events_read)


class Reader:
    """Records, types and folds frames. `prepare` sees each event just before the fold does."""

    def __init__(self, capture: Capture, prepare: Callable[[Event], None] | None = None) -> None:
        self.capture = capture
        self.fold = DIALECTS[capture.dialect](capture)
        self._decoder = self.fold.decoder()
        self._prepare = prepare
        self._answer: Answer | None = None

    @property
    def answer(self) -> Answer:
        if self._answer is None:
            self._answer = answer_in(self.fold, None if self.capture.outcome else len(self.capture.frames))
        return self._answer

    def read(self, frame: Frame) -> Event:
        self.capture.frames.append(frame)
        event = self._decoder.decode(frame[0], frame[1])
        if self._prepare:
            self._prepare(event)
        self.fold.apply(event)
        self._answer = None
        return event

    def close(self, outcome: Outcome) -> None:
        self.capture.outcome = outcome
        self.fold.close(outcome)
        self._answer = None


def answer_of(capture: Capture) -> Answer:
    fold = DIALECTS[capture.dialect](capture)
    decode = fold.decoder().decode
    for name, data, _ in capture.frames:
        fold.apply(decode(name, data))
    fold.close(capture.outcome or CLOSED)
    return answer_in(fold)
