"""The raw material of one answer: what was asked, the frames that came, and how it ended."""

from __future__ import annotations

import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from .leads import Leads
from .sse import Frame

Status = Literal["streaming", "complete", "failed", "truncated", "stopped"]


@dataclass(frozen=True)
class Failure:
    message: str
    code: str | None = None
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.message} {self.advice}".strip()


@dataclass(frozen=True)
class Outcome:
    """How the connection ended. It counts only where the frames hold no terminal event."""

    status: Literal["failed", "truncated", "stopped"]
    error: Failure | None = None


BILLED_RETRY = "What came is kept. You can ask again, which is billed again."
STOPPED = Outcome("stopped")
CLOSED = Outcome(
    "truncated", Failure("The stream closed before the answer was complete.", "closed", BILLED_RETRY)
)


class PickledInPublic:
    """A pickle may become a file, so it holds no personal data. A copy stays in memory, and holds it all."""

    def __getstate__(self) -> dict[str, Any]:
        raise NotImplementedError

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = copy.copy(self)
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin


@dataclass(repr=False)
class Capture(PickledInPublic):
    dialect: str = "control"
    question: str | None = None
    endpoint: str | None = None
    started_at: datetime | None = None
    frames: list[Frame] = field(default_factory=list)
    outcome: Outcome | None = None
    """None while the stream is open."""
    notices: list[str] = field(default_factory=list)
    """What the client must tell the user about this call, such as history left out."""
    sample: bool = False
    """Whether the sandbox sent it."""
    context: dict[str, Any] = field(default_factory=dict)
    """JSON that the dialect's fold needs besides the frames."""
    origin: Literal["live", "file", "cache"] = field(default="live", compare=False)
    requests: int = field(default=0, compare=False)
    """How many requests were sent for it."""
    billed: bool = field(default=False, compare=False)
    """Whether a request was sent and not refused. The service bills even one that is stopped at once."""
    leads: Leads | None = field(default=None, compare=False)
    """The people whose details the frames may repeat."""
    private_listings: dict[str, dict[str, Any]] = field(default_factory=dict, compare=False)
    """By id, the listings with every column. `context` has only the columns that may be written out."""

    def public(self) -> Capture:
        """The capture without personal data; the same object if it holds none."""
        if not self.leads:
            return replace(self, private_listings={}) if self.private_listings else self
        leads, outcome = self.leads, self.outcome
        if outcome and (error := outcome.error):
            error = replace(error, message=leads.text(error.message))
            outcome = replace(outcome, error=error)
        return replace(
            self,
            question=leads.value(self.question),
            frames=leads.frames(self.frames.copy()),  # an open stream is still adding to them
            outcome=outcome,
            notices=leads.value(self.notices),
            # This is the user's own data, in which a street may share a word with a lead.
            context=leads.value(self.context, whole_only=True),
            leads=None,
            private_listings={},
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.public())

    def __repr__(self) -> str:
        question = self.leads.value(self.question) if self.leads else self.question
        return f"<Capture of {len(self.frames):,} {self.dialect} frames: {question!r}>"

    def emptied(self) -> Capture:
        """The same call before any frame has come."""
        return replace(self, frames=[], outcome=None, notices=self.notices.copy())

    def so_far(self, events: int | None = None) -> Capture:
        """A capture that will not change, of the first `events`. An open one is taken as stopped there."""
        if self.outcome and events is None:
            return self
        return replace(self, frames=self.frames[:events], outcome=STOPPED)
