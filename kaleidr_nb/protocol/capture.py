"""The raw material of one answer: what was asked, the frames that came, and how it ended."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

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


@dataclass
class Capture:
    dialect: str = "control"
    question: str | None = None
    endpoint: str | None = None
    started_at: datetime | None = None
    frames: list[Frame] = field(default_factory=list, repr=False)
    outcome: Outcome | None = None
    """None while the stream is open."""
    notices: list[str] = field(default_factory=list)
    """What the client must tell the user about this call, such as history left out."""
    sample: bool = False
    """Whether the sandbox sent it."""
    context: dict[str, Any] = field(default_factory=dict, repr=False)
    """JSON that the dialect's fold needs besides the frames."""
    origin: Literal["live", "file", "cache"] = field(default="live", compare=False)
    requests: int = field(default=0, compare=False)
    """How many requests were sent for it."""
    billed: bool = field(default=False, compare=False)
    """Whether a request was sent and not refused. The service bills even one that is stopped at once."""

    def emptied(self) -> Capture:
        """The same call before any frame has come."""
        return replace(self, frames=[], outcome=None, notices=self.notices.copy())

    def so_far(self, events: int | None = None) -> Capture:
        """A capture that will not change, of the first `events`. An open one is taken as stopped there."""
        if self.outcome and events is None:
            return self
        return replace(self, frames=self.frames[:events], outcome=STOPPED)
