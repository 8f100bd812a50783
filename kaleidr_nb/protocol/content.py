"""The things that an answer is made of: places, routes and choices."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from .actions import Spot, Step
from .wire import Attribution, Item, Line


@dataclass(frozen=True, slots=True)
class Place:
    """A named place in an answer. `lat` and `lng` are None if the service did not locate it."""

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
    """A way from origin to destination, with its alternatives and credit. Points are `[lng, lat]`."""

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
        """Its label and its ends, as in "Scenic: Kiasma → Cathedral", or whichever of them it has."""
        label = (self.label or "").strip()
        if not (self.origin and self.destination):
            return label or self.id or "Route"
        if all(
            re.search(rf"(?<!\w){re.escape(end)}(?!\w)", label) for end in (self.origin, self.destination)
        ):
            return label
        return f"{label}{': ' if label else ''}{self.origin} → {self.destination}"


@dataclass(frozen=True)
class Option:
    """A choice on offer. Taking it asks `send_text`, with `fields` as keywords."""

    label: str
    send_text: str
    fields: dict[str, Any] = field(default_factory=dict)
