"""What a stream amounts to."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ..protocol.actions import Fit, Spot
from ..protocol.capture import Capture, Failure, Status
from ..protocol.cards import Card, Layer
from ..protocol.content import Option, Place, Route
from ..protocol.events import Quota
from ..protocol.markers import without_markers, without_unfinished_marker
from .exports import Exports

if TYPE_CHECKING:
    from .recording import Recording


@dataclass(frozen=True, kw_only=True, repr=False)
class Answer(Exports):
    """A stream's text and map content, so far or in the end. Treat its lists as read-only.

    >>> answer = client.ask("cafés near the Ateneum")
    >>> [place.name for place in answer.places]
    """

    status: Status = "streaming"
    phase: str | None = None
    raw_text: str = ""
    places: list[Place] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    clears_routes: bool = False
    """Whether the answer cleared every route, earlier answers' too."""
    cleared_route_ids: frozenset[str] = frozenset()
    highlights: list[Spot] = field(default_factory=list)
    fit: Fit | None = None
    cards: list[Card] = field(default_factory=list)
    layers: dict[str, Layer] = field(default_factory=dict)
    prompt: str | None = None
    """The question or offer that `options` answer."""
    options: list[Option] = field(default_factory=list)
    allow_free_text: bool = True
    notices: list[str] = field(default_factory=list)
    quota: Quota | None = None
    error: Failure | None = None
    total_tokens: int | None = None
    capture: Capture = field(default_factory=Capture, compare=False)
    events_read: int | None = field(default=None, compare=False)
    """How many events had come when this snapshot was taken, if the stream was still open."""

    @cached_property
    def text(self) -> str:
        text = without_markers(self.raw_text)
        return text if self.status == "complete" else without_unfinished_marker(text)

    @property
    def question(self) -> str | None:
        """The text that was sent, or None if a captured file does not say."""
        return self.capture.question

    @property
    def cached(self) -> bool:
        """Whether it came from a cache or a journal, and so was not billed again."""
        return self.capture.origin == "cache"

    @property
    def cached_at(self) -> datetime | None:
        """When the service gave this answer, if it now came from the cache."""
        return self.capture.started_at if self.cached else None

    @property
    def recording(self) -> Recording:
        """The raw frames that it was made from, to save, check or replay."""
        from .recording import Recording

        return Recording([self.capture.so_far(self.events_read)])

    def _answers(self) -> list[Answer]:
        return [self]

    def __repr__(self) -> str:
        counts = {"place": len(self.places), "route": len(self.routes), "card": len(self.cards)}
        facts = [self.status, *(f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in counts.items() if n)]
        if self.cached_at:
            facts.append(f"cached {self.cached_at:%Y-%m-%d}")
        said = self.text or self.prompt or ""
        opening = said if len(said) <= 50 else said[:49] + "…"
        return f"<{type(self).__name__} {', '.join(facts)}: {opening!r}>"
