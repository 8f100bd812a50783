"""A recording's streams end to end: where each event is, and what is on show at any of them."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, chain
from numbers import Integral
from typing import NamedTuple

from ..answers.recording import Recording
from ..answers.scene import framing_of
from ..answers.turn import Turn
from ..errors import UsageError
from ..protocol.camera import Framing
from .checker import Finding, report_on, shortened, timelines_of

_MOST_NAMED = 5


class Moment(NamedTuple):
    """Unlike a count over all streams, it can stand in a stream that has no events."""

    turn: int
    events: int
    """How many of that stream's events have been applied."""


class Reel:
    def __init__(self, recording: Recording) -> None:
        self.timelines = timelines_of(recording)
        self.report = report_on(self.timelines)
        self.starts = [0, *accumulate(map(len, self.timelines))]
        self.length = self.starts[-1]
        self._is_batch = recording.batch
        self._turns = [Turn(timeline.answer, str(turn)) for turn, timeline in enumerate(self.timelines)]
        self._findings: dict[Moment, list[Finding]] = defaultdict(list)
        for finding in self.report.worst_first:
            self._findings[self.moment_of(finding)].append(finding)

    def moment_at(self, position: int) -> Moment:
        position = max(0, min(int(position), self.length))
        last = len(self.timelines) - 1
        turn = last if position == self.length else max(bisect_left(self.starts, position) - 1, 0)
        return Moment(turn, position - self.starts[turn])

    def moment_of(self, finding: Finding) -> Moment:
        return Moment(finding.turn, min(finding.index + 1, len(self.timelines[finding.turn])))

    def position_of(self, moment: Moment) -> int:
        return self.starts[moment.turn] + moment.events

    def turn_of(self, question: str | int) -> int:
        """The one stream with this number, with this question, or else with these words in its question."""
        count = len(self.timelines)
        if isinstance(question, Integral) and -count <= int(question) < count:
            return int(question) % count
        if not isinstance(question, str):
            raise UsageError(f"There is no stream {question!r}.", f"Pass a question, or 0 to {count - 1}.")
        asked = dict(enumerate(timeline.capture.question or "" for timeline in self.timelines))
        found = [turn for turn in asked if asked[turn] == question]
        found = found or [turn for turn in asked if question.casefold() in asked[turn].casefold()]
        if len(found) == 1:
            return found[0]
        named = ", ".join(
            f"{turn} “{shortened(asked[turn])}”" for turn in (found or list(asked))[:_MOST_NAMED]
        )
        problem = f"{len(found):,} questions match" if found else "No question matches"
        raise UsageError(f"{problem} “{shortened(question)}”.", f"Pass a stream's number, such as {named}.")

    def findings_at(self, moment: Moment) -> list[Finding]:
        return self._findings.get(moment, [])

    def time_at(self, moment: Moment) -> float | None:
        """Seconds since the stream's request, if it has times."""
        frames = self.timelines[moment.turn].capture.frames
        time = frames[max(moment.events - 1, 0)][2] if frames else None
        return time if moment.events or time is None else 0

    def turns_at(self, moment: Moment) -> list[Turn]:
        """A conversation so far. A batch's answers owe each other nothing, so each shows alone."""
        current = Turn(self.timelines[moment.turn].after(moment.events), str(moment.turn))
        return [current] if self._is_batch else [*self._turns[: moment.turn], current]

    def framing_at(self, shown: Sequence[Turn]) -> Framing | None:
        """Where the newest turn that draws put the camera. Before any has, where the next one will."""
        turn = int(shown[-1].id)
        turns = chain(reversed(shown), self._turns[turn:], reversed(self._turns[:turn]))
        return next(filter(None, (framing_of([turn.answer]) for turn in turns)), None)
