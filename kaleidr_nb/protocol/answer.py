"""What a stream amounts to."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..data.exports import Exports
from .actions import Fit, Spot, Step
from .capture import Capture, Failure, Status
from .cards import Card, Layer
from .events import Quota
from .markers import without_markers, without_unfinished_marker
from .wire import Attribution, Item, Line

if TYPE_CHECKING:
    from ..trace.recording import Recording


@dataclass(frozen=True, slots=True)
class Place:
    name: str
    lat: float | None = None
    lng: float | None = None
    address: str | None = None
    category: str | None = None
    icon: str | None = None
    source: str | None = None
    id: str | None = None
    unverified: bool = False
    details: dict[str, Any] = field(default_factory=dict, hash=False)
    """Fields beyond the contract's, or a listing's other columns."""

    @property
    def point(self) -> list[float] | None:
        """`[lng, lat]`, if located."""
        return None if self.lat is None or self.lng is None else [self.lng, self.lat]


@dataclass(frozen=True, kw_only=True)
class Way:
    """One line from origin to destination."""

    id: str | None = None
    coordinates: Line = field(repr=False)
    distance_m: float | None = None
    duration_s: float | None = None
    steps: list[Step] = field(default_factory=list, repr=False)
    delta_duration_s: float | None = field(default=None, repr=False)
    """For an alternative: how much longer it takes than the route."""


@dataclass(frozen=True, kw_only=True)
class Route(Way):
    label: str | None = None
    profile: str | None = None
    origin: str | None = None
    destination: str | None = None
    color: str | None = field(default=None, repr=False)
    alternatives: list[Way] = field(default_factory=list, repr=False)
    stops: list[Spot] = field(default_factory=list, repr=False)
    connectors: list[Line] = field(default_factory=list, repr=False)
    transit: Item | None = field(default=None, repr=False)
    attribution: Attribution | None = field(default=None, repr=False)
    """The route's own credit, or else the one inside `transit`."""

    @property
    def title(self) -> str:
        ends = f"{self.origin} → {self.destination}" if self.origin and self.destination else None
        return ends or self.label or self.id or "Route"


@dataclass(frozen=True)
class Option:
    """A choice on offer. Taking it asks `send_text`, with `fields` as keywords."""

    label: str
    send_text: str
    fields: dict[str, Any] = field(default_factory=dict)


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

    @cached_property
    def text(self) -> str:
        text = without_markers(self.raw_text)
        return text if self.status == "complete" else without_unfinished_marker(text)

    @property
    def question(self) -> str | None:
        return self.capture.question

    @property
    def cached(self) -> bool:
        return self.capture.origin == "cache"

    @property
    def cached_at(self) -> datetime | None:
        """When the service gave this answer, if it now came from the cache."""
        return self.capture.started_at if self.cached else None

    @property
    def recording(self) -> Recording:
        from ..trace.recording import Recording

        return Recording([self.capture])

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

    def _repr_html_(self) -> str:
        from ..render.static import static_html

        return static_html([self])
