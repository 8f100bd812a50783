"""One stream, event by event: what each did, and the answer after any of them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from ..answers.answer import Answer
from ..answers.reader import answer_in
from ..protocol.capture import CLOSED, Capture
from ..protocol.content import Place, Route
from ..protocol.decode import Problem
from ..protocol.dialects import DIALECTS
from ..protocol.events import End, Ending, RouteEvent, Text
from ..protocol.fold import Effect, Fold
from ..protocol.wire import Event

_CHECKPOINTS = 128  # a fixed number keeps memory in step with the stream's size
_MOST_PROBLEMS = 10  # for one event; a garbled line could report every point


class Timeline:
    def __init__(self, capture: Capture) -> None:
        self.capture = capture
        self.events: list[Event] = []
        self.effects: list[list[Effect]] = []
        self._stride = max(len(capture.frames) // _CHECKPOINTS, 16)
        self._checkpoints: list[Fold] = []
        fold = DIALECTS[capture.dialect](capture)
        decoder = fold.decoder()
        for index, (name, data, _) in enumerate(capture.frames):
            if index % self._stride == 0:
                fold.fields()  # joins the text once, so that no seek has to
                self._checkpoints.append(fold.fork())
            event, was_open = decoder.decode(name, data), not fold.ended
            self.events.append(event)
            self.effects.append([*self._take_problems(decoder.problems), *fold.apply(event)])
            if was_open and type(event) is End and event.actions is not None:
                self._mark_superseded()
        fold.close(capture.outcome or CLOSED)
        self.answer = answer_in(fold)
        self.ended = fold.ended

    def __len__(self) -> int:
        return len(self.events)

    def after(self, count: int) -> Answer:
        """The answer once the first `count` events have been applied."""
        if count >= len(self):
            return self.answer
        fold = self._checkpoints[count // self._stride].fork()
        for event in self.events[count - count % self._stride : count]:
            fold.apply(event)
        return answer_in(fold, count)

    @cached_property
    def first_text(self) -> int | None:
        return next((index for index, event in enumerate(self.events) if isinstance(event, Text)), None)

    @cached_property
    def first_pin(self) -> int | None:
        pins = (index for index, subject in self.subjects if isinstance(subject, Place) and subject.point)
        return next(pins, None)

    @cached_property
    def end(self) -> int:
        """The index of `end`, or else of the last event."""
        ends = (index for index, event in enumerate(self.events) if isinstance(event, Ending))
        return next(ends, max(len(self) - 1, 0))

    @cached_property
    def subjects(self) -> list[tuple[int, object]]:
        """All that was put on the map, each with the index of its event."""
        numbered = enumerate(self.effects)
        return [
            (index, effect.subject) for index, effects in numbered for effect in effects if effect.subject
        ]

    @cached_property
    def route_events(self) -> dict[str, int]:
        """By id, the index of the last `route` event."""
        numbered = enumerate(self.events[: self.end + 1])
        return {event.id: index for index, event in numbered if isinstance(event, RouteEvent) and event.id}

    def drawn_at(self, subject: object) -> int:
        """The index of the event that first put this pin, line or fit on the map."""
        return self._first_drawn.get(_identity(subject), self.end)

    @cached_property
    def _first_drawn(self) -> dict[object, int]:
        return {_identity(subject): index for index, subject in reversed(self.subjects)}

    def broke(self, index: int, *codes: str) -> bool:
        """Whether the fold reported one of these codes for an event."""
        return any(effect.code in codes for effect in self.effects[index])

    @staticmethod
    def _take_problems(problems: list[Problem]) -> list[Effect]:
        if not problems:
            return []
        firsts = {problem.code: problem for problem in reversed(problems)}
        shown = dict.fromkeys([*problems[:_MOST_PROBLEMS], *firsts.values()])
        effects = [Effect(problem.text, problem.code) for problem in shown]
        if len(problems) > _MOST_PROBLEMS:
            effects[-1] = replace(effects[-1], text=f"{effects[-1].text}; {len(problems):,} faults in all")
        problems.clear()
        return effects

    def _mark_superseded(self) -> None:
        for effects in self.effects:
            if any(effect.early and not effect.code for effect in effects):
                effects.append(Effect("superseded by end"))


def _identity(subject: object) -> object:
    """Later details make a new `Place` or `Route`, which keeps the name or the line."""
    if isinstance(subject, Place):
        return subject.name
    return id(subject.coordinates if isinstance(subject, Route) else subject)
