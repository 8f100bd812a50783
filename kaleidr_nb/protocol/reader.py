"""The one path from frames to an answer, for live, cached and recorded streams alike."""

from __future__ import annotations

from collections.abc import Callable

from .answer import Answer
from .capture import CLOSED, Capture, Outcome
from .control import ControlFold
from .fold import Fold
from .mapaprop import MapapropFold
from .small import ButtonFold, OverviewFold, SummaryFold
from .sse import Frame
from .wire import Event

DIALECTS: dict[str, type[Fold]] = {
    "control": ControlFold,
    "summary": SummaryFold,
    "overview": OverviewFold,
    "button": ButtonFold,
    "mapaprop": MapapropFold,
}


class Reader:
    """Records, types and folds frames. `prepare` sees each event just before the fold does."""

    def __init__(self, capture: Capture, prepare: Callable[[Event], None] | None = None) -> None:
        self.capture = capture
        self.fold = DIALECTS[capture.dialect](capture)
        self._decoder = self.fold.decoder()
        self._prepare = prepare

    def read(self, frame: Frame) -> Event:
        self.capture.frames.append(frame)
        event = self._decoder.decode(frame[0], frame[1])
        if self._prepare:
            self._prepare(event)
        self.fold.apply(event)
        return event

    def close(self, outcome: Outcome) -> None:
        self.capture.outcome = outcome
        self.fold.close(outcome)


def answer_of(capture: Capture) -> Answer:
    fold = DIALECTS[capture.dialect](capture)
    decode = fold.decoder().decode
    for name, data, _ in capture.frames:
        fold.apply(decode(name, data))
    fold.close(capture.outcome or CLOSED)
    return fold.answer
