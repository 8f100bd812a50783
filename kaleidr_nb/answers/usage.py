"""What some calls cost. A client's total, a batch's repr and the widget's footer all count with this."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from ..units import counted
from .answer import Answer


@dataclass(frozen=True)
class Usage:
    """What has been asked of the service, and what it billed.

    >>> client.usage
    Usage(requests=3, tokens=214, unmetered=1, reused=2)
    """

    requests: int = 0
    """Requests that were sent, refused ones included."""
    tokens: int = 0
    """The sum of the counts that the service gave."""
    unmetered: int = 0
    """Streams that were billed with no count, because they were stopped or failed."""
    reused: int = 0
    """Answers that came from a cache or a journal, at no cost."""

    @classmethod
    def of(cls, answers: Iterable[Answer]) -> Usage:
        """The cost of these answers. One that is listed twice counts once."""
        distinct = {id(answer.capture): answer for answer in answers}.values()
        paid = [answer for answer in distinct if answer.capture.billed and not answer.cached]
        return cls(
            requests=sum(answer.capture.requests for answer in distinct if not answer.cached),
            tokens=sum(answer.total_tokens or 0 for answer in paid),
            unmetered=sum(answer.total_tokens is None and answer.status != "streaming" for answer in paid),
            reused=sum(answer.cached for answer in distinct),
        )

    def __add__(self, other: Usage) -> Usage:
        return Usage(**{name: count + getattr(other, name) for name, count in vars(self).items()})

    def __str__(self) -> str:
        parts = [
            counted(self.tokens, "token"),
            self.unmetered and f"{counted(self.unmetered, 'stream')} billed with no count",
            self.reused and f"{counted(self.reused, 'answer')} reused",
        ]
        return ", ".join(part for part in parts if part)
